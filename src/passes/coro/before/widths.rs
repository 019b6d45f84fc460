//! Mending the formulas that the optimiser left for values that it deleted.
//!
//! LLVM writes an `ashr` of 32 bits as DWARF's, which has 64, and a conversion as one that debuggers
//! cannot do from one bit. That often goes unseen while the operand dies with its register, but we
//! keep the operand alive. So we work out the width of each step, and say it with plain arithmetic.

use super::arithmetic::{Machine, apply, signed_remainder};
use crate::ir::Module;
use crate::ir::debug::op;
use crate::passes::coro::formula::{Formula, Term};

/// `DW_ATE_signed`
const SIGNED: u64 = 5;
/// A remainder names its operands twice, so a chain of them doubles at each step.
const MOST_TERMS: usize = 256;

/// An entry of DWARF's stack.
struct Entry {
    formula: Formula,
    /// `None` for a constant, which is as wide as what it meets.
    bits: Option<u64>,
    /// Whether the bits above those are 0.
    is_clean: bool,
}

/// A formula that we cannot follow stays as it is.
pub(super) fn make_exact(formula: &Formula, module: Module) -> Formula {
    let machine = Machine::of(module);
    let mut stack: Vec<Entry> = Vec::new();
    for term in &formula.0 {
        match step(&machine, term, &mut stack) {
            None => return formula.clone(),
            Some(entry) if entry.formula.is_nowhere() || entry.formula.0.len() > MOST_TERMS => {
                return Formula::default();
            }
            Some(entry) => stack.push(entry),
        }
    }
    match stack.pop() {
        // A debugger drops the bytes that the variable has no room for.
        Some(Entry { formula, bits: Some(bits), is_clean: false }) if bits % 8 != 0 => {
            machine.truncate(formula, bits)
        }
        top => top.map(|entry| entry.formula).unwrap_or_default(),
    }
}

fn step(machine: &Machine, term: &Term, stack: &mut Vec<Entry>) -> Option<Entry> {
    let dirty = |formula: Formula, bits: Option<u64>| Entry { formula, bits, is_clean: false };
    let clean = |formula: Formula, bits: u64| Entry { formula, bits: Some(bits), is_clean: true };
    let unsigned = |entry: Entry, bits: u64| {
        if entry.is_clean { entry.formula } else { machine.truncate(entry.formula, bits) }
    };
    let signed = |entry: Entry, bits: u64| machine.extend_sign(entry.formula, bits);
    let words = match term {
        Term::Push(value) => return Some(clean(Formula::of(*value), machine.bits(*value)?)),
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
                Entry { bits: Some(to), is_clean: right.is_clean && to == from, ..right }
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
    // Signed and unsigned comparisons are spelled alike, but for the kind of their constant.
    let is_signed = matches!(&right.formula.0[..], [Term::Apply(words)] if words[0] == op::CONSTS);
    let is_unsigned =
        matches!(&right.formula.0[..], [Term::Apply(words)] if words[0] == op::CONSTU);
    Some(match code {
        op::PLUS | op::MINUS | op::MUL | op::AND | op::OR | op::XOR | op::SHL => {
            dirty(apply(left.formula, right.formula, code), Some(bits))
        }
        op::SHR => clean(apply(unsigned(left, bits), right.formula, code), bits),
        op::SHRA => dirty(apply(signed(left, bits), right.formula, code), Some(bits)),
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
