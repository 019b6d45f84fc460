//! Notices the allocas whose contents the optimiser may have left out of date.
//!
//! If a store is overwritten before the program reads it, the optimiser deletes it. Debug info says
//! so for an assignment to the variable itself, but not for one through a pointer or at a computed
//! index. The optimiser may also let a copy of an object take the place of the original. Neither
//! leaves a trace, so each alloca gets a note of how many such stores it has, which is compared as
//! the optimiser goes on. Merging two allocas drops the note.

use std::collections::HashSet;

use wasmlower_ir::{Function, Instruction, Opcode, Value};

/// The note on an alloca, and on a coroutine whose allocas have got theirs.
const STORES: &str = "wasmlower.coro.stores";
/// In place of the number, once a store has been lost.
const LOST: &str = "lost";

pub(super) fn watch(coroutine: Function) {
    let is_watched = coroutine.note(STORES).is_some();
    for object in allocas(coroutine) {
        let (before, now) = (object.note(STORES), untracked_stores(object.value()));
        let is_lost = match &before {
            Some(count) => !count.parse().is_ok_and(|count: usize| count <= now),
            None => is_watched,
        };
        let note = if is_lost { LOST.to_owned() } else { now.to_string() };
        if before.as_ref() != Some(&note) {
            object.set_note(STORES, Some(&note));
        }
    }
    coroutine.set_note(STORES, Some(""));
}

/// Ends the watch, and returns the allocas that may have lost a store.
pub(super) fn take(coroutine: Function) -> HashSet<Value> {
    if coroutine.note(STORES).is_none() {
        return HashSet::new();
    }
    watch(coroutine);
    coroutine.set_note(STORES, None);
    let has_lost = |object: &Instruction| {
        let note = object.note(STORES);
        object.set_note(STORES, None);
        note.as_deref() == Some(LOST)
    };
    allocas(coroutine).filter(has_lost).map(Instruction::value).collect()
}

fn allocas(coroutine: Function) -> impl Iterator<Item = Instruction> {
    coroutine.entry().instructions().filter(|object| object.opcode() == Opcode::Alloca)
}

fn untracked_stores(object: Value) -> usize {
    let writes = |&(user, operand): &(Instruction, u32)| match user.opcode() {
        Opcode::Store => operand == 1,
        _ => operand == 0 && user.as_call().is_some_and(|call| call.is_intrinsic("llvm.mem")),
    };
    let stores = uses_through_offsets(object).into_iter().filter(writes);
    stores.filter(|(store, _)| !store.is_tracked_assignment()).count()
}

/// The uses of `object`, and of the addresses within it, other than to compute those.
pub(super) fn uses_through_offsets(object: Value) -> Vec<(Instruction, u32)> {
    let (mut addresses, mut uses) = (vec![object], Vec::new());
    while let Some(address) = addresses.pop() {
        for (user, operand) in address.uses() {
            if user.opcode() == Opcode::GetElementPtr {
                addresses.push(user.value());
            } else {
                uses.push((user, operand));
            }
        }
    }
    uses
}
