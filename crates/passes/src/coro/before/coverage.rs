//! Which variables we describe ourselves, and which we leave to the splitter.

use wasmlower_ir::Function;
use wasmlower_ir::debug::{Kind, Selection};

use crate::coro::markers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::coro) enum Coverage {
    /// It does well with those in memory if no optimiser follows.
    Values,
    All,
}

impl Coverage {
    pub(in crate::coro) fn in_pipeline(coroutine: Function) -> Self {
        if coroutine.has_flag("optnone") { Self::Values } else { Self::All }
    }

    pub(in crate::coro) fn by_name(coroutine: Function) -> Self {
        let is_optimized =
            coroutine.debug_records(Selection::All).iter().any(|p| p.record.kind != Kind::Declare);
        if is_optimized && !markers::had_markers(coroutine) {
            Self::in_pipeline(coroutine)
        } else {
            Self::Values
        }
    }
}
