//! Which variables we describe ourselves, and which we leave to the splitter.

use wasmlower_ir::Function;
use wasmlower_ir::debug::{Kind, Selection};

use crate::coro::markers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::coro) enum Coverage {
    /// Only `#dbg_value` records. The splitter handles variables in memory well, as long as no
    /// optimiser runs after it.
    Values,
    /// Also the records of the coroutine's own variables that are in memory.
    All,
}

impl Coverage {
    pub(in crate::coro) fn in_pipeline(coroutine: Function) -> Self {
        if coroutine.has_flag("optnone") { Self::Values } else { Self::All }
    }

    /// For a run that is not part of an optimising pipeline, such as one that `-passes=` names. The
    /// records tell whether the coroutine has been optimised.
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
