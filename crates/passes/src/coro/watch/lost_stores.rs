//! Notices the allocas and variables that the optimiser may have left out of date.
//!
//! If the program never reads what a store or a call writes, the optimiser deletes that write. Debug
//! info says so for an assignment to the variable itself, but not for an *untracked* write: one
//! through a pointer, at a computed index, or by a callee. The optimiser may also let a copy of an
//! object take the place of the original. Neither leaves a trace, so each alloca gets a note of how
//! many untracked writes it has, which is compared as the optimiser goes on. Merging two allocas
//! drops the note.
//!
//! An alloca may be deleted with its writes, while its variable's records still give the earlier
//! values. So the coroutine has notes too, which list variables.

use std::collections::{HashMap, HashSet};

use super::roster::Roster;
use wasmlower_ir::debug::{Kind, Placed, Selection, Variable};
use wasmlower_ir::{Call, Function, Instruction, Opcode, Position, Value};

/// On an alloca: the number of its untracked writes, or [`LOST`].
const WRITES: &str = "wasmlower.coro.writes";
const LOST: &str = "lost";
/// On a coroutine that is watched: the variables that would lose a write with their alloca.
const AT_RISK: &str = "wasmlower.coro.at_risk";
/// On a coroutine: the variables that have lost a write.
const OUTDATED: &str = "wasmlower.coro.outdated";

/// What may have lost a write.
#[derive(Default)]
pub(in crate::coro) struct Outdated {
    objects: HashSet<Value>,
    variables: Roster,
}

impl Outdated {
    pub(in crate::coro) fn has_object(&self, object: Value) -> bool {
        self.objects.contains(&object)
    }

    pub(in crate::coro) fn has_variable(&self, variable: Variable) -> bool {
        !variable.is_inlined() && self.variables.count(variable) > 0
    }
}

pub(super) fn watch(coroutine: Function, records: &[Placed]) {
    let is_watched = coroutine.note(AT_RISK).is_some();
    let mut suspects: HashMap<Value, Option<Writes>> = HashMap::new();
    for object in allocas(coroutine) {
        let (before, now) = (object.note(WRITES), Writes::to(object.value()));
        let is_lost = match &before {
            Some(count) => !count.parse().is_ok_and(|count: usize| count <= now.count()),
            None => is_watched,
        };
        let note = if is_lost { LOST.to_owned() } else { now.count().to_string() };
        if before.as_ref() != Some(&note) {
            object.set_note(WRITES, Some(&note));
        }
        if is_lost || now.count() > 0 {
            suspects.insert(object.value(), (!is_lost).then_some(now));
        }
    }
    watch_variables(coroutine, records, &suspects);
}

/// `suspects` has the untracked writes to each alloca that has any, and `None` if it has lost one.
fn watch_variables(
    coroutine: Function,
    records: &[Placed],
    suspects: &HashMap<Value, Option<Writes>>,
) {
    let (mut outdated, mut at_risk) = (Roster::read(coroutine, OUTDATED), Roster::default());
    for record in records.iter().map(|placed| &placed.record) {
        if record.kind == Kind::Value {
            continue;
        }
        let object = record.address().operands.first().map(|address| address.underlying_object());
        match object.and_then(|object| suspects.get(&object)) {
            Some(None) => outdated.include(record.variable),
            // LLVM keeps a declared variable right when it removes the alloca with its stores.
            Some(Some(writes)) if record.kind == Kind::Assign || writes.calls > 0 => {
                at_risk.include(record.variable);
            }
            _ => {}
        }
    }
    outdated.add_departed(Roster::read(coroutine, AT_RISK), &at_risk);
    outdated.write(coroutine, OUTDATED);
    at_risk.write(coroutine, AT_RISK);
}

/// Ends the watch.
pub(super) fn take(coroutine: Function) -> Outdated {
    if coroutine.note(AT_RISK).is_none() {
        return Outdated::default();
    }
    watch(coroutine, &coroutine.debug_records(Selection::NotInlined));
    let variables = Roster::read(coroutine, OUTDATED);
    coroutine.set_note(AT_RISK, None);
    coroutine.set_note(OUTDATED, None);
    let has_lost = |object: &Instruction| {
        let note = object.note(WRITES);
        object.set_note(WRITES, None);
        note.as_deref() == Some(LOST)
    };
    let objects = allocas(coroutine).filter(has_lost).map(Instruction::value).collect();
    Outdated { objects, variables }
}

fn allocas(coroutine: Function) -> impl Iterator<Item = Instruction> {
    coroutine.entry().instructions().filter(|object| object.opcode() == Opcode::Alloca)
}

/// The untracked writes to an alloca that the optimiser is free to delete.
#[derive(Clone, Copy, Default)]
struct Writes {
    stores: usize,
    calls: usize,
}

impl Writes {
    fn to(object: Value) -> Self {
        let mut writes = Self::default();
        for (user, operand) in uses_through_offsets(object) {
            let is_store = match user.as_call() {
                None => user.opcode() == Opcode::Store && operand == 1,
                Some(call) if call.is_intrinsic("") => {
                    call.is_intrinsic("llvm.mem") && operand == 0
                }
                Some(call) => {
                    writes.calls += usize::from(is_deletable_write(call, operand));
                    false
                }
            };
            writes.stores += usize::from(is_store && !user.is_tracked_assignment());
        }
        writes
    }

    fn count(self) -> usize {
        self.stores + self.calls
    }
}

fn is_deletable_write(call: Call, operand: u32) -> bool {
    let has = |name: &str| call.abi_attribute(Position::Param(operand), name).is_some();
    call.has_flag("willreturn") && call.has_flag("nounwind") && !has("readonly") && !has("readnone")
}

/// The uses of `object`, and of the addresses within it, other than to compute those.
pub(in crate::coro) fn uses_through_offsets(object: Value) -> Vec<(Instruction, u32)> {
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
