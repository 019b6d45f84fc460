//! Corrects the integer widths in the expressions that LLVM salvaged from deleted instructions.
//!
//! LLVM describes a 32-bit `ashr` by DWARF's shift, which works on 64 bits. It describes a cast by
//! a DWARF conversion, which debuggers cannot apply to a one-bit value. Such errors often go
//! unseen, because the operand is lost as soon as its register is reused, but we keep the operand
//! available. So we work out the width of each operation, and express it with masks and shifts.
//!
//! Where a program uses only the low bits of a variable, LLVM computes only those, and still
//! describes the variable as their extension. We cannot tell that from a real conversion, so we
//! drop any value that was narrowed and then widened. A `bool` is exempt, as it has only one bit.

use crate::coro::arithmetic::{Machine, apply, signed_remainder};
use crate::coro::formula::{Formula, Term};
use wasmlower_ir::debug::{Record, op};
use wasmlower_ir::{Module, Opcode};

/// `DW_ATE_signed`
const SIGNED: u64 = 5;
/// A remainder names its operands twice, so a chain of them doubles at each step.
const MOST_TERMS: usize = 256;

/// An entry of DWARF's stack.
struct Entry {
    formula: Formula,
    /// The value's width. `None` for a constant, which takes the width of the other operand.
    bits: Option<u64>,
    /// Whether the bits above those are 0.
    is_clean: bool,
    /// Whether it is the low part of a wider value.
    is_truncated: bool,
}

/// Rewrites `formula`, which describes the variable or fragment of `record`, so that each operation
/// works at the right width. Returns `None` for a formula that we do not understand.
pub(super) fn make_exact(formula: &Formula, record: &Record, module: Module) -> Option<Formula> {
    let machine = Machine::of(module);
    if formula
        .lone_value()
        .is_some_and(|value| value.is_constant() || machine.bits(value).is_none())
    {
        // A debugger reads such a value directly. It may be too wide for DWARF's stack.
        return Some(formula.clone());
    }
    let mut stack: Vec<Entry> = Vec::new();
    for term in &formula.0 {
        let mut entry = step(&machine, term, &mut stack)?;
        entry.is_truncated &= !(entry.bits == Some(1) && record.variable.is_boolean());
        if entry.formula.is_nowhere() || entry.formula.0.len() > MOST_TERMS {
            return Some(Formula::default());
        }
        stack.push(entry);
    }
    let is_too_narrow = |bits: u64| {
        let room = bits.next_power_of_two().max(8);
        bits > 1 && !formula.reads_memory() && record.bits.is_some_and(|needed| room < needed)
    };
    Some(match stack.pop() {
        Some(Entry { bits: Some(bits), .. }) if is_too_narrow(bits) => Formula::default(),
        // A debugger drops the bytes that the variable has no room for.
        Some(Entry { formula, bits: Some(bits), is_clean: false, .. }) if bits % 8 != 0 => {
            machine.truncate(formula, bits)
        }
        top => top.map(|entry| entry.formula).unwrap_or_default(),
    })
}

fn step(machine: &Machine, term: &Term, stack: &mut Vec<Entry>) -> Option<Entry> {
    let dirty = |formula: Formula, bits: Option<u64>| Entry {
        formula,
        bits,
        is_clean: false,
        is_truncated: false,
    };
    let clean =
        |formula: Formula, bits: u64| Entry { is_clean: true, ..dirty(formula, Some(bits)) };
    let unsigned = |entry: Entry, bits: u64| {
        if entry.is_clean { entry.formula } else { machine.truncate(entry.formula, bits) }
    };
    let signed = |entry: Entry, bits: u64| machine.extend_sign(entry.formula, bits);
    let words = match term {
        // The rest of a narrow value's register may hold anything.
        Term::Push(value) => {
            let is_truncated = value.as_instruction().is_some_and(|i| i.opcode() == Opcode::Trunc);
            let entry = dirty(Formula::of(*value), Some(machine.bits(*value)?));
            return Some(Entry { is_clean: value.is_constant(), is_truncated, ..entry });
        }
        Term::Apply(words) if matches!(words[0], op::CONSTU | op::CONSTS | op::LIT0) => {
            return Some(dirty(Formula(vec![term.clone()]), None));
        }
        Term::Apply(words) => words,
    };

    let right = stack.pop()?;
    match words[..] {
        [op::PLUS_UCONST, _] | [op::NOT] => {
            return Some(dirty(right.formula.then(words), right.bits));
        }
        [op::DEREF] => return Some(clean(right.formula.then(words), machine.width)),
        [op::DEREF_SIZE, bytes] => {
            return Some(clean(right.formula.then(words), machine.width.min(8 * bytes)));
        }
        [op::CONVERT, to, encoding] => {
            let from = right.bits.filter(|_| (1..=machine.width).contains(&to))?;
            return Some(if to <= from {
                let is_truncated = right.is_truncated || to < from;
                Entry {
                    bits: Some(to),
                    is_clean: right.is_clean && to == from,
                    is_truncated,
                    ..right
                }
            } else if right.is_truncated {
                dirty(Formula::default(), None)
            } else if encoding == SIGNED {
                dirty(signed(right, from), Some(to))
            } else {
                clean(unsigned(right, from), to)
            });
        }
        _ => {}
    }

    let left = stack.pop()?;
    let (code, bits) = (words[0], left.bits.max(right.bits)?);
    let count = |entry: Entry| match entry.bits {
        Some(own) => unsigned(entry, own),
        None => entry.formula,
    };
    // Only a `getelementptr` index can be narrower than the other operand, and it is signed.
    let widened = |entry: Entry| match entry.bits {
        Some(own) if own < bits => signed(entry, own),
        _ => entry.formula,
    };
    // Signed and unsigned comparisons use the same operation. Only the kind of their constant tells
    // them apart.
    let is_signed = matches!(&right.formula.0[..], [Term::Apply(words)] if words[0] == op::CONSTS);
    let is_unsigned =
        matches!(&right.formula.0[..], [Term::Apply(words)] if words[0] == op::CONSTU);
    Some(match code {
        op::PLUS | op::MINUS | op::MUL | op::AND | op::OR | op::XOR => {
            dirty(apply(widened(left), widened(right), code), Some(bits))
        }
        op::SHL => dirty(apply(left.formula, count(right), code), Some(bits)),
        op::SHR => clean(apply(unsigned(left, bits), count(right), code), bits),
        op::SHRA => dirty(apply(signed(left, bits), count(right), code), Some(bits)),
        op::DIV => dirty(apply(signed(left, bits), signed(right, bits), code), Some(bits)),
        op::MOD => dirty(signed_remainder(signed(left, bits), signed(right, bits)), Some(bits)),
        op::EQ | op::NE => clean(apply(unsigned(left, bits), unsigned(right, bits), code), 1),
        op::GE..=op::LT if is_signed => clean(apply(signed(left, bits), right.formula, code), 1),
        op::GE..=op::LT if is_unsigned && bits < machine.width => {
            clean(apply(unsigned(left, bits), unsigned(right, bits), code), 1)
        }
        op::GE..=op::LT => dirty(Formula::default(), None),
        _ => return None,
    })
}
