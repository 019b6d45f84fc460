//! Reads a coroutine's debug records, of every kind, as assignments of formulas to variables.

use std::collections::{HashMap, HashSet};

use super::coverage::Coverage;
use super::storage::{self, Storage};
use crate::analysis::crossing::Point;
use crate::coro::formula::Formula;
use crate::coro::watch::lost_stores::Outdated;
use wasmlower_ir::debug::{Fragment, Kind, Placed, Record, Selection, Variable};
use wasmlower_ir::{Call, Function, Instruction, Location, Value};

/// A variable, or a fragment of one, with all that is assigned to it.
pub(super) struct Piece {
    /// The first record that described this piece.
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
    /// The line on which the piece got `formula` as its value. It is 0 if the piece never has
    /// another value, or if the formula is more than a single IR value.
    pub(super) fn line_of(&self, formula: &Formula) -> u32 {
        let definition = formula.lone_value().and_then(Value::as_instruction);
        // A phi has no line, so we take that of an instruction shortly after it.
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

/// The records that `coverage` includes, and what they say.
pub(super) fn read(
    coroutine: Function,
    coverage: Coverage,
    points: &HashMap<Instruction, Point>,
    outdated: &Outdated,
    unreliable: &HashSet<Value>,
) -> (Vec<Placed>, Vec<Piece>) {
    let is_covered = |placed: &Placed| {
        let is_own = !placed.record.variable.is_inlined();
        placed.record.kind == Kind::Value || (coverage == Coverage::All && is_own)
    };
    let mut taken: Vec<Placed> = coroutine.debug_records(Selection::All);
    taken.retain(is_covered);
    let storage = Storage::of(&taken, points);
    let value_of = |record: &Record| {
        let is_right = !outdated.has_variable(record.variable)
            && !record.expression.operands.iter().any(|value| unreliable.contains(value));
        Formula::of_value(&record.expression).filter(|_| is_right).unwrap_or_default()
    };
    let mut pieces = Pieces::default();
    let mut unread = taken.iter().peekable();
    for instruction in coroutine.instructions() {
        while let Some(placed) = unread.next_if(|placed| placed.position() == instruction) {
            pieces.read(placed, &storage, storage::is_in_memory(placed, points), value_of);
        }
        for (part, formula) in storage.changed_by(instruction) {
            if let Some(next) = after(instruction) {
                pieces.assign(part, formula.clone(), next);
            }
        }
    }

    for piece in &mut pieces.list {
        let formulas = piece.assignments.iter().map(|assignment| &assignment.formula);
        let distinct: HashSet<&Formula> =
            formulas.filter(|formula| !formula.is_nowhere()).collect();
        piece.has_one_value = distinct.len() == 1;
    }
    (taken, pieces.list)
}

/// What runs next, unless other paths lead there too.
fn after(instruction: Instruction) -> Option<Instruction> {
    match instruction.as_call().and_then(Call::normal_destination) {
        Some(block) => block.first_insertion_point().filter(|_| block.predecessors().len() == 1),
        None => instruction.next().map(|_| instruction.next_real()),
    }
}

#[derive(Default)]
struct Pieces {
    list: Vec<Piece>,
    of_variable: HashMap<Variable, Vec<usize>>,
    count: usize,
}

impl Pieces {
    fn read(
        &mut self,
        placed: &Placed,
        storage: &Storage,
        is_in_memory: bool,
        value_of: impl Fn(&Record) -> Formula,
    ) {
        let (record, next) = (&placed.record, placed.position());
        let Some(object) = storage::object_of(record) else {
            return self.assign(record, value_of(record), next);
        };
        for (part, in_memory) in storage.parts(object, Some(record)) {
            let formula = if is_in_memory {
                in_memory.clone()
            } else if part.fragment == record.fragment {
                value_of(record)
            } else {
                Formula::default()
            };
            self.assign(part, formula, next);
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
            if Fragment::overlap(piece.record.fragment, record.fragment) {
                let is_implied = piece.record.fragment != record.fragment;
                let formula = if is_implied { Formula::default() } else { formula.clone() };
                piece.assignments.push(Assignment { formula, next, order: self.count, is_implied });
            }
        }
    }
}
