//! The hooks around one `co_await`, in the form in which clang emits it:
//!
//! ```text
//! save = llvm.coro.save
//! llvm.coro.await.suspend.*(awaiter, frame, wrapper)
//! switch llvm.coro.suspend(save, is_final), 0: ready, 1: cleanup
//! ```

use std::collections::HashSet;

use wasmlower_ir::debug::Selection;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Location, Opcode, Value};

use super::record::Record;
use super::runtime::{Hook, Processor};
use crate::analysis::suspend::{self, Kind};
use crate::diagnostic::Refusal;

/// The tag of the assembly that gives the address of a `co_await`.
pub(super) const AWAIT_SITE: &str = "wasmlower-await-site";

/// Added to the kind of a suspend whose awaiter is not a temporary.
const IS_NAMED: u64 = 4;

pub(super) struct Suspend {
    instruction: Instruction,
    save: Instruction,
    await_suspend: Call,
    kind: Kind,
    is_temporary: bool,
    ready: Block,
    cleanup: Block,
}

impl Suspend {
    pub(super) fn all_in(coroutine: Function) -> Result<Vec<Self>, Refusal> {
        // Without debug information, any object may be a variable.
        let records = coroutine.debug_records(Selection::All);
        let objects = records.iter().filter_map(|placed| placed.record.address().operands.first());
        let variables: HashSet<Value> = objects.map(|at| at.underlying_object()).collect();
        let is_temporary = |object: Value| {
            object.is_static_alloca() && !variables.is_empty() && !variables.contains(&object)
        };
        let saves = coroutine.calls().filter(|call| call.is_intrinsic("llvm.coro.save"));
        let refusal = |save: Call| {
            let cause = "this suspend is not as clang 19 or later emits one";
            Refusal::new(cause, "compile the source with async-trace.cfg").at(save.instruction())
        };
        saves
            .map(|save| Self::read(save.instruction(), is_temporary).ok_or_else(|| refusal(save)))
            .collect()
    }

    fn read(save: Instruction, is_temporary: impl Fn(Value) -> bool) -> Option<Self> {
        let instruction = save.value().each_user().next()?.as_instruction()?;
        let await_suspend = suspend::await_suspend_after(save)?;
        let switch = instruction.value().each_user().next()?.as_instruction()?;
        let cases = (switch.opcode() == Opcode::Switch).then(|| switch.cases())?;
        let case = |number| cases.iter().find(|(value, _)| value.as_number() == Some(number));
        let (ready, cleanup) = (case(0)?.1, case(1)?.1);
        Some(Self {
            instruction,
            save,
            await_suspend,
            kind: Kind::of(await_suspend),
            is_temporary: is_temporary(await_suspend.arguments()[0]),
            ready,
            cleanup,
        })
    }

    /// Where the coroutine goes on if `await_suspend` throws.
    pub(super) fn handler(&self) -> Option<Block> {
        self.await_suspend.handler()
    }

    fn awaiter(&self) -> Value {
        self.await_suspend.arguments()[0]
    }

    /// The awaiter, if it is a temporary or a variable of the coroutine.
    pub(super) fn own_awaiter(&self) -> Option<Instruction> {
        self.awaiter()
            .as_instruction()
            .filter(|object| object.is_static_alloca() && self.kind != Kind::Final)
    }

    fn wrapper(&self) -> Option<Function> {
        self.await_suspend.arguments()[2].as_function()
    }

    pub(super) fn is_final_and_resumes_nobody(&self) -> bool {
        let is_standard = |callee: Function| {
            let name = callee.name();
            ["13suspend_never", "14suspend_always"].iter().any(|class| name.contains(class))
        };
        let mut callees = self.wrapper().into_iter().flat_map(Function::calls);
        self.kind == Kind::Final
            && callees.any(|call| call.called_function().is_some_and(is_standard))
    }

    /// That of the object, or else of the class whose methods are called on it.
    fn awaiter_size(&self) -> u64 {
        let calls = self.awaiter().each_user().filter_map(Value::as_call);
        let methods = calls.filter(|call| call.arguments().first() == Some(&self.awaiter()));
        let declared = || methods.filter_map(|call| call.dereferenceable_bytes(0)).max();
        self.own_awaiter().and_then(Instruction::allocated_size).or_else(declared).unwrap_or(0)
    }

    pub(super) fn add_hooks(&self, record: &Record, slot: Value, processor: Processor) {
        // Until its initial suspend is over, a coroutine has no awaiter and so needs no slot.
        if self.kind != Kind::Initial {
            if self.await_suspend.is_intrinsic("llvm.coro.await.suspend.handle") {
                self.leave_in_wrapper(record);
            } else {
                Hook::Leave.call(&Builder::before(self.instruction), &[slot]);
            }
        }
        // A coroutine that has finished awaits nothing, so it keeps the record of one that is running.
        if self.kind == Kind::Final {
            Hook::Leave.call(&Builder::at_start(self.ready), &[slot]);
            return;
        }
        self.note_site(record, processor);
        record.note_running(self.ready, slot);
        let builder = Builder::at_start(self.cleanup);
        Hook::Destroy.call(&builder, &[record.address(&builder)]);
    }

    fn note_site(&self, record: &Record, processor: Processor) {
        let builder = Builder::before(self.save).at(Location::of(self.instruction));
        let module = builder.module();
        let site = builder.volatile_asm(module.pointer(), processor.next_address(), "=r", &[]);
        site.add_flag("nounwind");
        if self.kind == Kind::Await {
            site.add_tag(AWAIT_SITE);
        }
        let words = self.awaiter_size() / module.size_of(module.pointer());
        // To take an empty awaiter's address would only move it into the frame.
        let awaiter = if words == 0 { record.frame } else { self.awaiter() };
        let [words, kind] =
            [words, self.kind as u64 + if self.is_temporary { 0 } else { IS_NAMED }]
                .map(|n| module.int(64).constant(n as i64));
        let address = record.address(&builder);
        Hook::Suspend.call(&builder, &[record.frame, address, site.value(), awaiter, words, kind]);
    }

    /// LLVM resumes the handle that the wrapper returns by a tail call, so no code of the coroutine
    /// runs after it. By then the frame may be gone, so the slot's address is read first.
    fn leave_in_wrapper(&self, record: &Record) {
        let Some(wrapper) = self.wrapper() else { return };
        let frame = wrapper.parameters().nth(1).expect("a wrapper takes an awaiter and a frame");
        let builder = Builder::before(wrapper.hoist_allocas());
        let slot = Hook::Transfer.call(&builder, &[record.address_in(frame, &builder)]).value();
        let returns = wrapper.blocks().map(Block::terminator).filter(|i| i.opcode() == Opcode::Ret);
        for exit in returns {
            Hook::Leave.call(&Builder::before(exit), &[slot]);
        }
    }
}
