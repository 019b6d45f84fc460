//! Has a coroutine clear the pointer to its destroy function as it is destroyed. A debugger can then
//! tell a destroyed frame from a suspended one, whatever the allocator does with the memory.
//!
//! The pointer to the resume function would not do, because null there means "finished".

use super::table::Header;
use wasmlower_ir::{Builder, Call, Function};

/// The processors on which a relaxed atomic store is always an ordinary one, and never a call.
const HAVE_ATOMIC_STORES: [&str; 3] = ["x86_64", "aarch64", "arm64"];

pub(super) fn run(coroutine: Function) {
    let Some(begin) = coroutine.coroutine_frame() else { return };
    if Header::of(begin).is_none_or(|header| header.is_cleared) {
        return;
    }
    let (module, triple) = (coroutine.module(), coroutine.module().triple());
    let frees = coroutine.calls().filter(|call| call.is_intrinsic("llvm.coro.free"));
    for free in frees.collect::<Vec<Call>>() {
        let builder = Builder::before(free.instruction());
        let destroy = builder.offset(begin.value(), module.size_of(module.pointer()));
        // LLVM deletes a plain store to memory that is about to be freed. It keeps both of these, but
        // a volatile one also stops it from dissolving a frame into registers.
        if HAVE_ATOMIC_STORES.iter().any(|processor| triple.starts_with(processor)) {
            builder.store_relaxed(module.pointer().zero(), destroy);
        } else {
            builder.store_volatile(module.pointer().zero(), destroy);
        }
    }
    Header::note_clearing(coroutine);
}
