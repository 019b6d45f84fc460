//! Shielded records: debug records in a form that the splitter and the optimiser do not
//! reinterpret.
//!
//! Both choose how to rewrite a record by looking at its first operand, and both would break ours.
//! The splitter replaces any load by its address, and SROA treats every store to a slot that a
//! record names as an assignment to the variable. So the first operand of a shielded record is a
//! constant, its *tag*. LLVM still updates the other operands when it replaces a value.
//!
//! There are two forms:
//!
//! ```text
//! pending:  !DIArgList(i64 TAG, ptr %frame, values...)
//! resolved: !DIArgList(i64 TAG, values...)
//! ```
//!
//! `before` writes *pending* records for the splitter. `after` turns those that refer to the frame
//! into *resolved* records, and the others into ordinary ones. `finish` makes the resolved ones
//! ordinary too.

use super::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Record, Selection};
use wasmlower_ir::{Builder, Function, Instruction, Module, Opcode, Value};

/// The note on a module that may contain shielded records.
const OPEN: &str = "wasmlower.coro.transit";
/// The note on a coroutine that has pending records. It holds the coroutine's name, and the
/// functions that are split from the coroutine inherit it.
const RAMP: &str = "wasmlower.coro.ramp";

/// The note on a function that came from a coroutine and that `finish` has not seen yet.
const SPLIT: &str = "wasmlower.coro.split";

const PENDING: u64 = 0xC0F1;
const RESOLVED: u64 = 0xC0F2;
const KIND_SHIFT: u32 = 48;
const LINE_SHIFT: u32 = 16;

/// A formula with more values than this is dropped, because the tag has one bit for each.
pub(super) const MOST_VALUES: usize = LINE_SHIFT as usize;

/// The contents of a pending record.
pub(super) struct Pending {
    pub(super) formula: Formula,
    pub(super) frame: Value,
    /// The values that were defined before some suspend.
    pub(super) crossing: Vec<Value>,
    /// The line on which the variable got this value, or 0 if it never has another.
    pub(super) line: u32,
}

impl Pending {
    pub(super) fn is_in(record: &Record) -> bool {
        tag_of(record, PENDING).is_some()
    }

    pub(super) fn read(record: &Record) -> Option<Self> {
        let tag = tag_of(record, PENDING)?;
        let [_, frame, ref values @ ..] = record.expression.operands[..] else { return None };
        let bits = (0..MOST_VALUES).map(|bit| tag >> bit & 1 != 0);
        let crossing = values.iter().zip(bits).filter_map(|(&v, is_set)| is_set.then_some(v));
        let formula = Formula::of_value(&record.expression)?;
        Some(Self {
            formula,
            frame,
            crossing: crossing.collect(),
            line: (tag >> LINE_SHIFT) as u32,
        })
    }

    pub(super) fn write(&self, record: &Record, next: Instruction) {
        let mut expression = self.formula.to_list(&[self.frame, self.frame]);
        let values = &expression.operands[2..];
        if values.is_empty() || values.len() > MOST_VALUES {
            return Formula::default().state(record, next);
        }
        let bits =
            values.iter().zip(0..).map(|(v, bit)| u64::from(self.crossing.contains(v)) << bit);
        let details = bits.sum::<u64>() | u64::from(self.line) << LINE_SHIFT;
        expression.operands[0] = tag(next.function().module(), PENDING, details);
        Record { kind: Kind::Value, expression, ..record.clone() }.insert_before(next);
    }
}

/// The records that may be shielded, because their first operand is a constant.
pub(super) fn records(function: Function) -> Vec<Placed> {
    function.debug_records(Selection::ConstantFirst)
}

/// The formula of `record`, if it is a resolved record.
pub(super) fn read_resolved(record: &Record) -> Option<Formula> {
    tag_of(record, RESOLVED).and_then(|_| Formula::of_value(&record.expression))
}

pub(super) fn write_resolved(formula: &Formula, record: &Record, module: Module) -> Record {
    let expression = formula.to_list(&[tag(module, RESOLVED, 0)]);
    Record { kind: Kind::Value, expression, ..record.clone() }
}

fn tag(module: Module, kind: u64, details: u64) -> Value {
    module.int(64).constant((kind << KIND_SHIFT | details) as i64)
}

fn tag_of(record: &Record, kind: u64) -> Option<u64> {
    let [first, _, ..] = record.expression.operands[..] else { return None };
    first.as_number().filter(|tag| tag >> KIND_SHIFT == kind)
}

/// Inserts an instruction that does nothing before `next`. [`leave`] removes it.
pub(super) fn add_padding(next: Instruction) {
    Builder::before(next).freeze(tag(next.function().module(), PENDING, 0));
}

/// Notes that `coroutine` has pending records.
pub(super) fn enter(coroutine: Function) {
    coroutine.set_note(RAMP, Some(&coroutine.name()));
    coroutine.module().set_note(OPEN, true);
}

pub(super) fn has_entered(function: Function) -> bool {
    function.note(RAMP).is_some()
}

/// Whether `function` was split from a coroutine and is not its ramp.
pub(super) fn is_resume(function: Function) -> bool {
    function.note(RAMP).is_some_and(|ramp| function.name().trim_end_matches(".noalloc") != ramp)
}

/// Undoes [`enter`] and [`add_padding`], once the function's pending records have been resolved.
pub(super) fn leave(function: Function) {
    let padding = tag(function.module(), PENDING, 0);
    let is_padding = |i: &Instruction| i.opcode() == Opcode::Freeze && i.operand(0) == padding;
    function
        .instructions()
        .filter(is_padding)
        .collect::<Vec<Instruction>>()
        .into_iter()
        .for_each(Instruction::erase);
    if has_entered(function) {
        function.set_note(SPLIT, Some(""));
    }
    function.set_note(RAMP, None);
}

/// Whether the function came from a coroutine. This removes the note, so a second call returns
/// false.
pub(super) fn take_split_note(function: Function) -> bool {
    let has_note = function.note(SPLIT).is_some();
    function.set_note(SPLIT, None);
    has_note
}

pub(super) fn may_be_in(module: Module) -> bool {
    module.has_note(OPEN)
}

/// Removes the module's note once no function needs it.
pub(super) fn close(module: Module) {
    if may_be_in(module) && !module.definitions().any(has_entered) {
        module.set_note(OPEN, false);
    }
}
