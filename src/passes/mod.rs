//! The table of passes. No pass imports another.

mod ehsjlj;

use crate::diagnostic::{Refusal, Reporter};
use crate::ir::Module;
use crate::options::Request;

pub(crate) struct Pass {
    /// Its name in `-passes=` and in remarks.
    pub(crate) name: &'static str,
    pub(crate) register_options: fn(),
    /// After a refusal the module is discarded.
    pub(crate) run: fn(Module, &Request, &Reporter) -> Result<Changed, Refusal>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Changed {
    No,
    Yes,
}

pub(crate) static PASSES: [Pass; 1] = [Pass {
    name: "wasm-lower-em-ehsjlj",
    register_options: ehsjlj::register_options,
    run: ehsjlj::run,
}];
