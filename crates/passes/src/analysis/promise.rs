//! The promise of a C++ coroutine, before the split.

use wasmlower_ir::{Instruction, Module};

/// Whether `begin`, a call of `llvm.coro.begin`, belongs to the ABI of C++ coroutines.
pub(crate) fn has_switch_abi(begin: Instruction) -> bool {
    let callee = begin.operand(0).as_call().and_then(|id| id.called_function());
    callee.is_some_and(|callee| callee.name() == "llvm.coro.id")
}

pub(crate) fn of(begin: Instruction) -> Option<Instruction> {
    let id = begin.operand(0).as_call().filter(|_| has_switch_abi(begin))?;
    // Before release 22, clang passes it through a cast that does nothing.
    let object = id.arguments()[1].underlying_object();
    object.as_instruction().filter(|promise| promise.is_static_alloca())
}

/// In the frame, it follows the pointers to the resume and destroy functions.
pub(crate) fn offset(module: Module, alignment: u32) -> u64 {
    (2 * module.size_of(module.pointer())).next_multiple_of(alignment.into())
}
