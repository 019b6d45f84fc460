//! What clang says of a suspend of a C++ coroutine.

use std::iter::successors;

use wasmlower_ir::{Call, Instruction};

/// What the source does at a suspend. Stored objects hold these numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Await,
    Initial,
    Yield,
    Final,
}

impl Kind {
    /// clang names the function that wraps `await_suspend` after it.
    pub(crate) fn of(await_suspend: Call) -> Self {
        let wrapper = await_suspend.arguments()[2].name();
        let suffix = wrapper.rsplit_once("__await_suspend_wrapper_").map_or("", |(_, rest)| rest);
        let word = suffix.rsplit('_').next().unwrap_or_default();
        let named = [("init", Self::Initial), ("yield", Self::Yield), ("final", Self::Final)];
        named
            .into_iter()
            .find(|(name, _)| word.starts_with(name))
            .map_or(Self::Await, |(_, kind)| kind)
    }
}

/// The call of `llvm.coro.await.suspend` between a `llvm.coro.save` and its suspend. There is none
/// before LLVM 19.
pub(crate) fn await_suspend_after(save: Instruction) -> Option<Call> {
    let calls = successors(save.next(), |i| i.next()).filter_map(Instruction::as_call);
    calls
        .take_while(|call| !call.is_intrinsic("llvm.coro.suspend"))
        .find(|call| call.is_intrinsic("llvm.coro.await.suspend"))
}
