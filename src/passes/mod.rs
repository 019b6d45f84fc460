//! The table of passes. No pass imports another.

mod coro;
mod ehsjlj;
mod fiber;

use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Function, Module};
use crate::options::{Request, Stage};

pub(crate) struct Pass {
    /// Its name in `-passes=` and in remarks.
    pub(crate) name: &'static str,
    /// Where it runs when it is not named.
    pub(crate) stages: &'static [Stage],
    pub(crate) register_options: fn(),
    /// After a refusal the module is discarded.
    pub(crate) run: fn(Module, &Request, &Reporter) -> Result<Changed, Refusal>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Changed {
    No,
    Yes,
}

impl From<bool> for Changed {
    fn from(changed: bool) -> Self {
        if changed { Self::Yes } else { Self::No }
    }
}

/// Where a function is in an optimising pipeline, which splits coroutines as it inlines.
#[derive(Clone, Copy)]
pub(crate) enum Split {
    /// The splitter is next.
    Before,
    /// The inliner has just run, and nothing has simplified what it or the splitter made.
    After,
}

const CORO: &str = "coro-frame-entry-fixup";
const FIBER: &str = "fiber-suspend-split";

/// In the order in which they run at one stage.
pub(crate) static PASSES: [Pass; 3] = [
    Pass {
        name: CORO,
        stages: &[Stage::Start, Stage::LinkStart, Stage::OptimizerLast],
        register_options: coro::register_options,
        run: coro::run,
    },
    Pass {
        name: FIBER,
        stages: &[Stage::Start, Stage::LinkStart],
        register_options: fiber::register_options,
        run: fiber::run,
    },
    Pass {
        name: "wasm-lower-em-ehsjlj",
        stages: &[Stage::OptimizerLast, Stage::CodeGenerator],
        register_options: ehsjlj::register_options,
        run: ehsjlj::run,
    },
];

/// To be called before a code generator that will run `Stage::CodeGenerator` is put together.
#[cfg_attr(feature = "llvm18", allow(dead_code))]
pub(crate) fn prepare_code_generator() {
    ehsjlj::prepare_code_generator();
}

/// The name of the pass that works on single functions around the splitter, and that work.
pub(crate) static AROUND_SPLIT: (&str, AroundSplit) = (CORO, coro::around_split);
type AroundSplit = fn(Function, Split) -> Result<(), Refusal>;

/// The same for the passes that tidy single functions between LLVM's own simplifications.
pub(crate) static PEEPHOLES: [(&str, Peephole); 2] =
    [(FIBER, fiber::peephole), (CORO, coro::peephole)];
type Peephole = fn(Function) -> Changed;
