//! Reading a coroutine's records of every kind as assignments of formulas.

use std::collections::{HashMap, HashSet};

use super::Coverage;
use crate::ir::debug::{Fragment, Kind, Placed, Record, Variable};
use crate::ir::{Function, Instruction, Location, Value};
use crate::passes::coro::formula::Formula;

/// A variable, or a fragment of one, with all that is assigned to it.
pub(super) struct Piece {
    /// The first record that spoke of it.
    pub(super) record: Record,
    /// In function order.
    pub(super) assignments: Vec<Assignment>,
    has_one_value: bool,
}

pub(super) struct Assignment {
    pub(super) formula: Formula,
    pub(super) next: Instruction,
    /// Its place among the assignments to all pieces.
    pub(super) order: usize,
    /// Whether it only follows from an assignment to an overlapping piece, and so needs no record.
    pub(super) is_implied: bool,
}

impl Piece {
    /// Where the piece got `formula` as its value, or 0 if it never has another.
    pub(super) fn line_of(&self, formula: &Formula) -> u32 {
        let definition = formula.lone_value().and_then(Value::as_instruction);
        // A phi has no line, but the code that it heads does.
        let following = std::iter::successors(definition, |instruction| instruction.next());
        let mut lines = following.take(8).map(|instruction| Location::of(instruction).line());
        match formula.lone_value() {
            Some(_) if !self.has_one_value => {
                lines.find(|&line| line != 0).unwrap_or(self.record.variable.line())
            }
            _ => 0,
        }
    }
}

/// Erases the records that `coverage` includes, and returns what they said.
pub(super) fn take(coroutine: Function, coverage: Coverage) -> Vec<Piece> {
    let is_covered = |placed: &Placed| {
        let is_own = !placed.record.variable.is_inlined();
        placed.record.kind == Kind::Value || (coverage == Coverage::All && is_own)
    };
    let mut pieces = Pieces::default();
    let mut taken: Vec<Placed> = Vec::new();
    for instruction in coroutine.instructions() {
        for placed in instruction.debug_records().filter(is_covered) {
            pieces.read(&placed.record, placed.position());
            taken.push(placed);
        }
        // An object's records may all lie before the suspend that its scope begins after.
        let start = instruction.as_call().filter(|call| call.is_intrinsic("llvm.lifetime.start"));
        let homes = start.and_then(|call| pieces.homes.get(&call.marked_object()?)).cloned();
        for (record, formula) in homes.into_iter().flatten() {
            pieces.assign(&record, formula, instruction.next_real());
        }
    }
    taken.into_iter().for_each(Placed::erase);

    for piece in &mut pieces.list {
        let formulas = piece.assignments.iter().map(|assignment| &assignment.formula);
        let distinct: HashSet<&Formula> =
            formulas.filter(|formula| !formula.is_nowhere()).collect();
        piece.has_one_value = distinct.len() == 1;
    }
    pieces.list
}

#[derive(Default)]
struct Pieces {
    list: Vec<Piece>,
    of_variable: HashMap<Variable, Vec<usize>>,
    /// For a stack object, the pieces that lie in it.
    homes: HashMap<Value, Vec<(Record, Formula)>>,
    count: usize,
}

impl Pieces {
    fn read(&mut self, record: &Record, next: Instruction) {
        let value = || Formula::of_value(&record.expression).unwrap_or_default();
        let address =
            if record.kind == Kind::Declare { &record.expression } else { &record.memory };
        let Some(&object) = address.operands.first() else {
            return self.assign(record, value(), next);
        };

        // A store to a part of an object speaks for the whole, which stays one piece.
        let homes = self.homes.entry(object).or_default();
        let is_whole = |home: &Record| {
            home.variable == record.variable && contains(home.fragment, record.fragment)
        };
        let (home, formula) =
            homes.iter().find(|(home, _)| is_whole(home)).cloned().unwrap_or_else(|| {
                homes.push((record.clone(), Formula::at(address).unwrap_or_default()));
                homes[homes.len() - 1].clone()
            });
        match record.kind {
            Kind::Assign if !record.is_stored && home.fragment == record.fragment => {
                self.assign(&home, value(), next)
            }
            Kind::Assign if !record.is_stored => self.assign(&home, Formula::default(), next),
            _ => self.assign(&home, formula, next),
        }
    }

    fn assign(&mut self, record: &Record, formula: Formula, next: Instruction) {
        let siblings = self.of_variable.entry(record.variable).or_default();
        if siblings.iter().all(|&index| self.list[index].record.fragment != record.fragment) {
            siblings.push(self.list.len());
            self.list.push(Piece {
                record: record.clone(),
                assignments: Vec::new(),
                has_one_value: false,
            });
        }
        self.count += 1;
        for &index in siblings.iter() {
            let piece = &mut self.list[index];
            if overlap(piece.record.fragment, record.fragment) {
                let is_implied = piece.record.fragment != record.fragment;
                let formula = if is_implied { Formula::default() } else { formula.clone() };
                piece.assignments.push(Assignment { formula, next, order: self.count, is_implied });
            }
        }
    }
}

fn bits(fragment: Option<Fragment>) -> (u64, u64) {
    fragment.map_or((0, u64::MAX), |part| (part.offset, part.offset + part.size))
}

fn overlap(one: Option<Fragment>, other: Option<Fragment>) -> bool {
    bits(one).0 < bits(other).1 && bits(other).0 < bits(one).1
}

fn contains(outer: Option<Fragment>, inner: Option<Fragment>) -> bool {
    bits(outer).0 <= bits(inner).0 && bits(inner).1 <= bits(outer).1
}
