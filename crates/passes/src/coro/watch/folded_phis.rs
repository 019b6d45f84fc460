//! Notices a record whose phi has been replaced by one with another value.
//!
//! If the only use of `n = phi(a, b)` is `n % 7`, InstCombine makes that `phi(a % 7, b % 7)`, and gives
//! the new phi the records of `n`. So each phi that a record names gets a note. Other passes replace
//! phis too, but rightly, and then the new one computes no value that the variable never had.

use std::collections::{HashMap, HashSet};

use super::roster::Roster;
use crate::coro::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Record, Variable};
use wasmlower_ir::{Block, Function, Instruction, Opcode, Value};

/// On a phi that a record names. On the coroutine, it lists a variable for each of its phis.
const NAMED: &str = "wasmlower.coro.named";

/// Marks a variable as unavailable where one of `records` names such a phi. Returns the others.
pub(super) fn hide(coroutine: Function, mut records: Vec<Placed>) -> Vec<Placed> {
    let before = Roster::read(coroutine, NAMED);
    let is_new = |phi: &Instruction| phi.note(NAMED).is_none();
    let surviving = roster_of(&records, |phi| !is_new(phi));
    let mut known: HashMap<Variable, HashSet<Known>> = HashMap::new();
    for Placed { record, .. } in &records {
        let values = record.expression.operands.iter().copied().map(Known::of);
        known.entry(record.variable).or_default().extend(values);
    }
    let is_wrong = |placed: &mut Placed| {
        let variable = placed.record.variable;
        phis_of(&placed.record).filter(is_new).any(|phi| {
            surviving.count(variable) < before.count(variable)
                && may_be_folded(phi, &known[&variable])
        })
    };
    for placed in Vec::from_iter(records.extract_if(.., is_wrong)) {
        placed.replace(|record, next| Formula::default().state(record, next));
    }

    let named = records.iter().flat_map(|placed| phis_of(&placed.record));
    named.filter(is_new).for_each(|phi| phi.set_note(NAMED, Some("")));
    roster_of(&records, |_| true).write(coroutine, NAMED);
    records
}

pub(super) fn forget(coroutine: Function) {
    coroutine.set_note(NAMED, None);
    coroutine.blocks().flat_map(Block::phis).for_each(|phi| phi.set_note(NAMED, None));
}

/// A value, such that an integer constant stays the same when a loop's counter is widened.
#[derive(PartialEq, Eq, Hash)]
enum Known {
    Number(u64),
    Value(Value),
}

impl Known {
    fn of(value: Value) -> Self {
        value.as_number().map_or(Self::Value(value), Self::Number)
    }
}

fn as_phi(value: Value) -> Option<Instruction> {
    value.as_instruction().filter(|instruction| instruction.opcode() == Opcode::Phi)
}

fn phis_of(record: &Record) -> impl Iterator<Item = Instruction> {
    let operands = record.expression.operands.iter().filter(|_| record.kind == Kind::Value);
    operands.copied().filter_map(as_phi)
}

/// Lists a variable once for each of its phis that `counts`.
fn roster_of(records: &[Placed], counts: impl Fn(&Instruction) -> bool) -> Roster {
    let mut pairs: HashSet<(Variable, Instruction)> = HashSet::new();
    for Placed { record, .. } in records {
        pairs.extend(phis_of(record).filter(&counts).map(|phi| (record.variable, phi)));
    }
    let mut roster = Roster::default();
    pairs.into_iter().for_each(|(variable, _)| roster.add(variable));
    roster
}

/// Whether a computed value that is not `known` reaches `phi`, through any phis that no record names.
fn may_be_folded(phi: Instruction, known: &HashSet<Known>) -> bool {
    let (mut pending, mut seen) = (vec![phi], HashSet::from([phi]));
    while let Some(phi) = pending.pop() {
        for value in phi.value().operands().filter(|&value| !known.contains(&Known::of(value))) {
            match as_phi(value) {
                Some(inner) => pending.extend(seen.insert(inner).then_some(inner)),
                None if is_computed(value) => return true,
                None => {}
            }
        }
    }
    false
}

fn is_computed(value: Value) -> bool {
    let Some(instruction) = value.as_instruction() else {
        return value.as_bits().is_some();
    };
    let is_arithmetic = instruction.opcode() != Opcode::Load;
    instruction.as_call().map_or(is_arithmetic, |call| call.is_intrinsic(""))
}
