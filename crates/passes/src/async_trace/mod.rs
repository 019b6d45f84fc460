//! `coro-async-trace`: lets a native program list its coroutines and find their awaiters.
//!
//! The pass runs before the optimiser, and only with `async-trace.cfg`. It gives each C++ coroutine a
//! *record*, which follows the promise in its frame, and calls *hooks* that keep the record current:
//!
//! ```text
//! frame = coro.begin      on_begin     enters the frame in a map of the live ones
//! co_await x              on_suspend   notes the site, and where the awaiter is
//!   ...suspended          on_leave     clears its slot, which is on the stack
//!   ...resumed            on_resume    notes in the slot which coroutine is running
//!   ...destroyed          on_destroy   notes that it is no longer suspended
//! coro.free               on_free      takes the frame out of the map
//! ```
//!
//! It records no link between two coroutines. The runtime searches for those when it is asked, from
//! each promise and awaiter. The hooks are C, in `runtime/async_trace/`, and are always inlined.

mod record;
mod runtime;
mod suspend;

use std::path::PathBuf;

use indexmap::IndexSet;
use wasmlower_ir::{Block, Builder, Call, Dominators, Function, Instruction, Module};

use self::record::Record;
use self::runtime::{Hook, Processor};
use self::suspend::{AWAIT_SITE, Suspend};
use crate::analysis::promise;
use crate::diagnostic::Refusal;
use crate::request::Request;

/// The attribute of a coroutine that has its hooks, and of each function that it is split into.
const TRACED: &str = "wasmlower-traced";

#[derive(Default)]
pub struct Options {
    /// The directory of the runtime's bitcode. Without one, the pass does nothing.
    pub runtime: Option<PathBuf>,
}

pub(crate) fn run(module: Module, options: &Options, request: &Request) -> Result<(), Refusal> {
    if let Some(word) = request.parameters().first() {
        return Err(Refusal::new(format!("unknown parameter `{word}`"), "give none"));
    }
    let Some(directory) = &options.runtime else { return Ok(()) };
    let processor = Processor::of(module)?;
    let is_due = |f: &Function| f.is_unsplit_coroutine() && f.text_attribute(TRACED).is_none();
    let plans = module.definitions().filter(is_due).filter_map(|f| Plan::of(f).transpose());
    for plan in plans.collect::<Result<Vec<Plan>, Refusal>>()? {
        plan.apply(processor);
    }
    runtime::add(module, &directory.join(processor.name()))
}

pub(crate) fn may_be_inlined(function: Function) -> bool {
    function.text_attribute(TRACED).is_some()
        && !function.is_unsplit_coroutine()
        && !function.has_flag("noinline")
}

/// A symboliser would print the function that a site was inlined into as if that were an awaiter.
pub(crate) fn keep_apart(function: Function) {
    if function.calls().any(|call| call.has_tag(AWAIT_SITE)) {
        function.forbid_inlining();
    }
}

struct Plan {
    coroutine: Function,
    record: record::Plan,
    suspends: Vec<Suspend>,
    handlers: IndexSet<Block>,
}

impl Plan {
    /// `None` if it is no C++ coroutine.
    fn of(coroutine: Function) -> Result<Option<Self>, Refusal> {
        let Some((begin, promise)) = begin_and_promise(coroutine) else { return Ok(None) };
        // It would move the slot to a second stack, where no trace would find it.
        if coroutine.has_flag("safestack") {
            return Err(Refusal::conflict("-fsanitize=safe-stack", "async-trace.cfg").at(begin));
        }
        let suspends = Suspend::all_in(coroutine)?;
        let resumes_nobody = suspends.iter().any(Suspend::is_final_and_resumes_nobody);
        let record = record::Plan::of(begin, promise, resumes_nobody)?;
        // The one that ends the program may also serve the call that allocates the frame.
        let dominators = Dominators::of(coroutine);
        let has_frame = |handler: &Block| dominators.dominates(begin, handler.terminator());
        let handlers = suspends.iter().filter_map(Suspend::handler).filter(has_frame).collect();
        Ok(Some(Self { coroutine, record, suspends, handlers }))
    }

    fn apply(self, processor: Processor) {
        let Self { coroutine, record, suspends, handlers } = self;
        coroutine.set_text_attribute(TRACED, "");
        let awaiters: IndexSet<Instruction> =
            suspends.iter().filter_map(Suspend::own_awaiter).collect();
        awaiters.into_iter().for_each(|awaiter| record::clear_at_start(awaiter, record.begin));
        let record: Record = record.apply();
        let slot = coroutine.allocate(coroutine.module().int(64).array(2), "running");
        // It then lies within one line of the cache.
        slot.set_alignment(16);
        slot.keep_outside_frame();
        for suspend in suspends {
            suspend.add_hooks(&record, slot.value(), processor);
        }
        handlers.into_iter().for_each(|handler| record.note_running(handler, slot.value()));
        for call in coroutine.calls().collect::<Vec<Call>>() {
            let builder = || Builder::before(call.instruction());
            if call.is_intrinsic("llvm.coro.free") {
                Hook::Free.call(&builder(), &[record.address(&builder())]);
            } else if call.is_intrinsic("llvm.coro.end") && !call.arguments()[1].is_null() {
                // An exception is leaving the coroutine.
                Hook::Leave.call(&builder(), &[slot.value()]);
            }
        }
    }
}

fn begin_and_promise(coroutine: Function) -> Option<(Instruction, Instruction)> {
    let begin = coroutine.coroutine_frame()?;
    Some((begin, promise::of(begin)?))
}
