//! Records on their way through the splitter and the optimiser.
//!
//! Both rewrite a record by its first operand, and both get it wrong for us: the splitter turns any
//! load into an address, and SROA assigns a variable at every store to a slot that it names. So a
//! record in transit has a list of operands that begins with a constant, its *tag*:
//!
//! ```text
//! pending:  !DIArgList(i64 TAG, ptr %frame, values...)
//! resolved: !DIArgList(i64 TAG, values...)
//! ```

use super::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Record, Selection};
use wasmlower_ir::{Builder, Function, Instruction, Module, Opcode, Value};

/// The module's note that it has such records.
const OPEN: &str = "wasmlower.coro.transit";
/// A coroutine's note of its name, which the functions that are split from it inherit.
const RAMP: &str = "wasmlower.coro.ramp";

/// A function's note that it has come from a coroutine, and is yet to be finished.
const SPLIT: &str = "wasmlower.coro.split";

const PENDING: u64 = 0xC0F1;
const RESOLVED: u64 = 0xC0F2;
const KIND_SHIFT: u32 = 48;
const LINE_SHIFT: u32 = 16;

/// A formula with more values than this is dropped.
pub(super) const MOST_VALUES: usize = LINE_SHIFT as usize;

/// What the splitter is yet to see, or has only just seen.
pub(super) struct Pending {
    pub(super) formula: Formula,
    pub(super) frame: Value,
    /// The values that were defined before some suspend.
    pub(super) crossing: Vec<Value>,
    /// Where the variable got this value, or 0 if it never has another.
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

/// The records that may be in transit.
pub(super) fn records(function: Function) -> Vec<Placed> {
    function.debug_records(Selection::ConstantFirst)
}

/// The formula of a record that reads a frame.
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

/// Puts an instruction that does nothing before `next`, until its function leaves.
pub(super) fn add_padding(next: Instruction) {
    Builder::before(next).freeze(tag(next.function().module(), PENDING, 0));
}

pub(super) fn enter(coroutine: Function) {
    coroutine.set_note(RAMP, Some(&coroutine.name()));
    coroutine.module().set_note(OPEN, true);
}

pub(super) fn has_entered(function: Function) -> bool {
    function.note(RAMP).is_some()
}

/// Whether this was split from a coroutine, and is not where that starts.
pub(super) fn is_resume(function: Function) -> bool {
    function.note(RAMP).is_some_and(|ramp| function.name().trim_end_matches(".noalloc") != ramp)
}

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

/// Tells, once, whether the function has come from a coroutine.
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
