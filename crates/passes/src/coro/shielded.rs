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
//! ordinary too. The pending records that only serve the table of suspends end in `after`.

use super::formula::Formula;
use wasmlower_ir::debug::{Kind, Placed, Record, Selection};
use wasmlower_ir::{Builder, Function, Instruction, Location, Module, Opcode, Value};

/// The note on a module that may contain shielded records.
const OPEN: &str = "wasmlower.coro.transit";
/// The note on a coroutine that has pending records. It holds the coroutine's name, and the
/// functions that are split from the coroutine inherit it.
const RAMP: &str = "wasmlower.coro.ramp";

/// The note on a function that came from a coroutine and that `finish` has not seen yet.
const SPLIT: &str = "wasmlower.coro.split";

const PENDING: u64 = 0xC0F1;
const RESOLVED: u64 = 0xC0F2;
const SNAPSHOT: u64 = 0xC0F3;
const AWAITER: u64 = 0xC0F4;
/// The tag of the instruction that [`mark_suspend`] inserts.
const SUSPEND: u64 = 0xC0F5;
const KIND_SHIFT: u32 = 48;
const PURPOSE_SHIFT: u32 = 16;

/// A formula with more values than this is dropped, because the tag has one bit for each.
pub(super) const MOST_VALUES: usize = PURPOSE_SHIFT as usize;

/// The contents of a pending record.
pub(super) struct Pending {
    pub(super) formula: Formula,
    pub(super) frame: Value,
    /// The values that were defined before some suspend.
    pub(super) crossing: Vec<Value>,
    pub(super) purpose: Purpose,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// The variable has this value from here on. It got it on `line`, which is 0 if it never has
    /// another.
    Statement { line: u32 },
    /// The variable has this value at the suspends with these numbers.
    Snapshot { first: u16, last: u16 },
    /// The formula is the address of a suspend's awaiter, whose size is 0 if it is unknown. The
    /// record's variable means nothing.
    Awaiter { suspend: u16, size: u16 },
}

impl Purpose {
    fn of(record: &Record) -> Option<Self> {
        let [first, _, ..] = record.expression.operands[..] else { return None };
        let tag = first.as_number()?;
        let details = (tag >> PURPOSE_SHIFT) as u32;
        let (high, low) = ((details >> 16) as u16, details as u16);
        match tag >> KIND_SHIFT {
            PENDING => Some(Self::Statement { line: details }),
            SNAPSHOT => Some(Self::Snapshot { first: high, last: low }),
            AWAITER => Some(Self::Awaiter { suspend: high, size: low }),
            _ => None,
        }
    }

    fn kind_and_details(self) -> (u64, u64) {
        let pair = |high: u16, low: u16| u64::from(high) << 16 | u64::from(low);
        match self {
            Self::Statement { line } => (PENDING, line.into()),
            Self::Snapshot { first, last } => (SNAPSHOT, pair(first, last)),
            Self::Awaiter { suspend, size } => (AWAITER, pair(suspend, size)),
        }
    }
}

impl Pending {
    pub(super) fn is_in(record: &Record) -> bool {
        Purpose::of(record).is_some()
    }

    pub(super) fn read(record: &Record) -> Option<Self> {
        let purpose = Purpose::of(record)?;
        let [tag, frame, ref values @ ..] = record.expression.operands[..] else { return None };
        let tag = tag.as_number()?;
        let bits = (0..MOST_VALUES).map(|bit| tag >> bit & 1 != 0);
        let crossing = values.iter().zip(bits).filter_map(|(&v, is_set)| is_set.then_some(v));
        let formula = Formula::of_value(&record.expression)?;
        Some(Self { formula, frame, crossing: crossing.collect(), purpose })
    }

    pub(super) fn write(&self, record: &Record, next: Instruction) {
        let mut expression = self.formula.to_list(&[self.frame, self.frame]);
        let values = &expression.operands[2..];
        if values.is_empty() || values.len() > MOST_VALUES {
            if matches!(self.purpose, Purpose::Statement { .. }) {
                Formula::default().state(record, next);
            }
            return;
        }
        let bits =
            values.iter().zip(0..).map(|(v, bit)| u64::from(self.crossing.contains(v)) << bit);
        let (kind, details) = self.purpose.kind_and_details();
        let details = bits.sum::<u64>() | details << PURPOSE_SHIFT;
        expression.operands[0] = tag(next.function().module(), kind, details);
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

/// Inserts an instruction after `suspend` that has its location and holds `details`, for
/// [`suspend_marked_by`] to find once the suspend is gone. [`leave`] removes it.
pub(super) fn mark_suspend(suspend: Instruction, details: u32) -> Instruction {
    let tag = tag(suspend.function().module(), SUSPEND, details.into());
    let next = suspend.next().expect("a call does not end a block");
    let mark = Builder::before(next).at(Location::of(suspend)).freeze(tag);
    mark.as_instruction().expect("a freeze is not folded")
}

pub(super) fn suspend_marked_by(instruction: Instruction) -> Option<u32> {
    frozen_tag(instruction).filter(|tag| tag >> KIND_SHIFT == SUSPEND).map(|tag| tag as u32)
}

fn frozen_tag(instruction: Instruction) -> Option<u64> {
    (instruction.opcode() == Opcode::Freeze).then(|| instruction.operand(0).as_number())?
}

/// Notes that `coroutine` has pending records.
pub(super) fn enter(coroutine: Function) {
    coroutine.set_note(RAMP, Some(&coroutine.name()));
    coroutine.module().set_note(OPEN, true);
}

pub(super) fn has_entered(function: Function) -> bool {
    function.note(RAMP).is_some()
}

/// The name of the coroutine that `function` is or was split from.
pub(super) fn ramp_of(function: Function) -> Option<String> {
    function.note(RAMP)
}

/// Whether `function` was split from a coroutine and is not its ramp.
pub(super) fn is_resume(function: Function) -> bool {
    function.note(RAMP).is_some_and(|ramp| function.name().trim_end_matches(".noalloc") != ramp)
}

/// Undoes [`enter`], [`add_padding`] and [`mark_suspend`], once the function's pending records have been resolved.
pub(super) fn leave(function: Function) {
    let is_padding = |&i: &Instruction| {
        frozen_tag(i) == Some(PENDING << KIND_SHIFT) || suspend_marked_by(i).is_some()
    };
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
