//! What the table says of a coroutine and its suspends that can be seen only before the split.

use crate::analysis::promise;
use crate::analysis::suspend::{self, Kind};
use wasmlower_ir::debug::SourceType;
use wasmlower_ir::{Call, Function, Instruction, Opcode, Value};

/// The note that carries a [`Header`] through the splitter.
const HEADER: &str = "wasmlower.coro.header";
/// The note on a coroutine that clears the second word of its frame when it is destroyed.
const CLEARED: &str = "wasmlower.coro.cleared";
/// `operator new`, in all its forms, and `malloc`.
const HEAP_FUNCTIONS: [&str; 3] = ["_Znwm", "_Znwj", "malloc"];

pub(in crate::coro) struct Header {
    promise_offset: u64,
    /// Whether a frame that is not elided comes straight from one of [`HEAP_FUNCTIONS`].
    is_on_heap: bool,
    pub(in crate::coro) is_cleared: bool,
}

impl Header {
    /// `None` unless `begin`, a call of `llvm.coro.begin`, belongs to the ABI of C++ coroutines and
    /// the debug format is DWARF.
    pub(in crate::coro) fn of(begin: Instruction) -> Option<Self> {
        let (coroutine, module) = (begin.function(), begin.function().module());
        let alignment = promise::of(begin).map_or(1, Instruction::alignment);
        (promise::has_switch_abi(begin) && module.flag("CodeView").is_none()).then(|| Self {
            promise_offset: promise::offset(module, alignment),
            is_on_heap: is_heap_block(begin.operand(1)),
            is_cleared: coroutine.note(CLEARED).is_some(),
        })
    }

    pub(in crate::coro) fn note_clearing(coroutine: Function) {
        coroutine.set_note(CLEARED, Some(""));
    }

    pub(in crate::coro) fn leave_on(&self, coroutine: Function) {
        let memory = match (self.is_cleared, self.is_on_heap) {
            (true, true) => "heap-cleared",
            (true, false) => "cleared",
            (false, true) => "heap",
            (false, false) => "custom",
        };
        coroutine.set_note(HEADER, Some(&format!("{} {memory}", self.promise_offset)));
        coroutine.set_note(CLEARED, None);
    }

    /// Removes what [`Self::leave_on`] left, and returns it as the table spells it.
    pub(super) fn take_from(function: Function) -> Option<String> {
        function.note(HEADER).inspect(|_| function.set_note(HEADER, None))
    }
}

/// Whether `memory` is null or comes straight from the heap, with the size of the frame.
fn is_heap_block(memory: Value) -> bool {
    let is_allocation = |call: Call| {
        let name = call.called_function().map(Function::name).unwrap_or_default();
        let size = call.arguments().first().and_then(|size| size.as_call());
        HEAP_FUNCTIONS.iter().any(|prefix| name.starts_with(prefix))
            && size.is_some_and(|size| size.is_intrinsic("llvm.coro.size"))
    };
    let is_block = |value: Value| value.is_null() || value.as_call().is_some_and(is_allocation);
    match memory.as_instruction().filter(|phi| phi.opcode() == Opcode::Phi) {
        Some(phi) => phi.incoming().all(|(value, _)| is_block(value)),
        None => is_block(memory),
    }
}

/// How the table spells each [`Kind`].
const KINDS: [&str; 3] = ["await", "init", "yield"];

pub(in crate::coro) struct Suspend {
    pub(in crate::coro) instruction: Instruction,
    /// The address of the object whose `await_suspend` is called. Unknown before LLVM 19.
    pub(in crate::coro) awaiter: Option<Value>,
    pub(in crate::coro) awaiter_type: Option<SourceType>,
    kind: Kind,
}

impl Suspend {
    /// Whether it is a suspend that the table lists. Those of the other ABIs have longer names.
    pub(in crate::coro) fn is_one(instruction: Instruction) -> bool {
        let callee = instruction.as_call().and_then(Call::called_function);
        callee.is_some_and(|callee| callee.is_intrinsic() && callee.name() == "llvm.coro.suspend")
            && instruction.operand(1).is_null()
    }

    /// `None` for the final suspend, at which a coroutine has finished.
    pub(in crate::coro) fn read(instruction: Instruction) -> Option<Self> {
        instruction.operand(1).is_null().then_some(())?;
        let call = instruction.operand(0).as_instruction().and_then(suspend::await_suspend_after);
        let kind = call.map_or(Kind::Await, Kind::of);
        let awaiter_type = call.and_then(|call| call.arguments()[2].as_function()?.carried_type());
        Some(Self {
            instruction,
            awaiter: call.map(|call| call.arguments()[0]),
            awaiter_type,
            kind,
        })
    }

    /// What the suspend's mark is to hold.
    pub(in crate::coro) fn details(&self, number: u16) -> u32 {
        (self.kind as u32) << 16 | u32::from(number)
    }

    pub(super) fn number_and_kind(details: u32) -> Option<(u16, &'static str)> {
        Some((details as u16, KINDS.get((details >> 16) as usize)?))
    }
}
