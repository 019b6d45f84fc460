//! What the steps after the splitter pass to each other.

use crate::coro::formula::Formula;
use wasmlower_ir::Value;
use wasmlower_ir::debug::Placed;

/// A record, and what is to take its place.
pub(super) struct Statement {
    pub(super) placed: Placed,
    pub(super) formula: Formula,
    pub(super) frame: Option<Value>,
}
