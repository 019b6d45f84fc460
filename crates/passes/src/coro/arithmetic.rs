//! Formulas for the values that the splitter rematerialises after a resume, and so gives no slot.
//!
//! Each step leaves its result zero-extended on DWARF's stack, whose entries are as wide as a
//! pointer.

use std::collections::HashMap;

use crate::coro::formula::Formula;
use crate::coro::table::Float;
use wasmlower_ir::debug::op;
use wasmlower_ir::{Instruction, Module, Opcode, Predicate, TypeKind, Value};

/// The most instructions in one formula.
const MOST_STEPS: usize = 12;

/// The *pin* of a value that no formula can give: a copy of it, which the splitter does spill.
pub(super) type Pins = HashMap<Value, Value>;

/// Expresses `value` in terms of values that the splitter would spill, as far as DWARF can.
pub(super) fn expand(value: Value, module: Module, pins: &Pins) -> Formula {
    let machine = Machine::of(module);
    expand_by(value, |value| pinned(value, pins).or_else(|| machine.step(value.as_instruction()?)))
}

/// Like [`expand`], for the table of suspends, whose formulas can also compute with floats.
pub(super) fn expand_for_table(value: Value, module: Module, pins: &Pins) -> Formula {
    let machine = Machine::of(module);
    let step = |i: Instruction| machine.step(i).or_else(|| machine.float_step(i));
    expand_by(value, |value| pinned(value, pins).or_else(|| step(value.as_instruction()?)))
}

/// Like [`expand_for_table`], but it goes no further than the values for which `is_leaf` holds.
pub(super) fn expand_until(
    value: Value,
    module: Module,
    is_leaf: impl Fn(Value) -> bool,
) -> Formula {
    let machine = Machine::of(module);
    let step = |i: Instruction| machine.step(i).or_else(|| machine.float_step(i));
    expand_by(value, |value| step(value.as_instruction().filter(|_| !is_leaf(value))?))
}

fn pinned(value: Value, pins: &Pins) -> Option<Formula> {
    pins.get(&value).copied().map(Formula::of)
}

fn expand_by(value: Value, step: impl Fn(Value) -> Option<Formula>) -> Formula {
    let mut formula = Formula::of(value);
    let mut steps = 0;
    loop {
        let before = steps;
        formula = formula.substitute(|value| {
            let step = Some(value).filter(|_| steps < MOST_STEPS).and_then(&step);
            steps += usize::from(step.is_some());
            step.unwrap_or_else(|| Formula::of(value))
        });
        if steps == before {
            return formula;
        }
    }
}

/// Removes a final mask to `bits`, because a debugger ignores the bytes beyond a variable's size
/// anyway.
pub(super) fn without_last_mask(mut formula: Formula, bits: Option<u64>) -> Formula {
    if let Some(bits @ (8 | 16 | 32)) = bits {
        let mask = Formula::mask(bits);
        while formula.0.ends_with(&mask) {
            formula.0.truncate(formula.0.len() - mask.len());
        }
    }
    formula
}

/// DWARF's stack machine for one target.
pub(super) struct Machine {
    module: Module,
    pub(super) width: u64,
}

impl Machine {
    pub(super) fn of(module: Module) -> Self {
        Self { module, width: 8 * module.size_of(module.pointer()) }
    }

    fn step(&self, instruction: Instruction) -> Option<Formula> {
        use Opcode::*;
        let bits = self.bits(instruction.value())?;
        let operand = |index: u32| self.unsigned(instruction.operand(index));
        let signed = |index: u32| self.signed(instruction.operand(index));
        let binary = |code: u64| Some(apply(operand(0)?, operand(1)?, code));
        // DWARF divides and compares as signed, which is right for any narrower unsigned value.
        let is_narrow = bits < self.width;
        let result = match instruction.opcode() {
            ZExt | BitCast => return operand(0),
            And => return binary(op::AND),
            Or => return binary(op::OR),
            Xor => return binary(op::XOR),
            LShr => return binary(op::SHR),
            UDiv if is_narrow => return binary(op::DIV),
            URem if is_narrow => return binary(op::MOD),
            ICmp => return self.compare(instruction),
            Select => {
                let otherwise = operand(0)?.then(&[op::CONSTU, 1, op::XOR]);
                let chosen = [
                    apply(operand(0)?, operand(1)?, op::MUL),
                    apply(otherwise, operand(2)?, op::MUL),
                ];
                return chosen.into_iter().reduce(|one, other| apply(one, other, op::OR));
            }
            GetElementPtr => return self.address(instruction),
            Trunc | PtrToInt | IntToPtr => operand(0)?,
            SExt => signed(0)?,
            Add => binary(op::PLUS)?,
            Sub => binary(op::MINUS)?,
            Mul => binary(op::MUL)?,
            Shl => binary(op::SHL)?,
            AShr => apply(signed(0)?, operand(1)?, op::SHRA),
            SDiv => apply(signed(0)?, signed(1)?, op::DIV),
            SRem => signed_remainder(signed(0)?, signed(1)?),
            _ => return None,
        };
        Some(self.truncate(result, bits))
    }

    fn float_step(&self, instruction: Instruction) -> Option<Formula> {
        use Opcode::*;
        let bits = self.bits(instruction.value())?;
        let operand = |index: u32| {
            let value = instruction.operand(index);
            Some(self.unsigned(value)?.then(&Float::Unpack.words(value.ty().ieee_bits()?)))
        };
        let binary = |code: u64| Some(apply(operand(0)?, operand(1)?, code));
        let number = match instruction.opcode() {
            FPToSI | FPToUI => {
                return Some(self.truncate(operand(0)?.then(&Float::Truncate.words(bits)), bits));
            }
            FAdd => binary(op::PLUS)?,
            FSub => binary(op::MINUS)?,
            FMul => binary(op::MUL)?,
            FDiv => binary(op::DIV)?,
            FPExt | FPTrunc => operand(0)?,
            FNeg => {
                return Some(self.unsigned(instruction.operand(0))?.then(&[
                    op::CONSTU,
                    1 << (bits - 1),
                    op::XOR,
                ]));
            }
            SIToFP => self.signed(instruction.operand(0))?.then(&Float::FromSigned.words(bits)),
            UIToFP => self.unsigned(instruction.operand(0))?,
            _ => return None,
        };
        Some(number.then(&Float::Pack.words(instruction.ty().ieee_bits()?)))
    }

    fn compare(&self, comparison: Instruction) -> Option<Formula> {
        use Predicate::*;
        let (code, is_signed) = match comparison.predicate() {
            Eq => (op::EQ, None),
            Ne => (op::NE, None),
            Ugt => (op::GT, Some(false)),
            Uge => (op::GE, Some(false)),
            Ult => (op::LT, Some(false)),
            Ule => (op::LE, Some(false)),
            Sgt => (op::GT, Some(true)),
            Sge => (op::GE, Some(true)),
            Slt => (op::LT, Some(true)),
            Sle => (op::LE, Some(true)),
        };
        let side = |value: Value| match is_signed {
            Some(true) => self.signed(value),
            Some(false) if self.bits(value)? == self.width => {
                Some(self.unsigned(value)?.then(&[op::CONSTU, 1 << (self.width - 1), op::XOR]))
            }
            _ => self.unsigned(value),
        };
        Some(apply(side(comparison.operand(0))?, side(comparison.operand(1))?, code))
    }

    fn address(&self, offset: Instruction) -> Option<Formula> {
        let (base, bytes) = offset.value().base_and_offset(self.module);
        if base != offset.value() {
            return Some(self.unsigned(base)?.plus(bytes));
        }
        let (index, stride) = offset.scaled_index()?;
        let scaled = self.signed(index)?.then(&[op::CONSTU, stride, op::MUL]);
        Some(apply(self.unsigned(offset.operand(0))?, scaled, op::PLUS))
    }

    /// The width of `value`, if it fits on DWARF's stack. A float counts as its bit pattern.
    pub(super) fn bits(&self, value: Value) -> Option<u64> {
        let bits = match value.ty().kind() {
            TypeKind::Integer { bits } => bits.into(),
            TypeKind::Pointer => self.width,
            _ if value.ty().is_float() => 8 * self.module.size_of(value.ty()),
            _ => return None,
        };
        (bits <= self.width).then_some(bits)
    }

    fn unsigned(&self, value: Value) -> Option<Formula> {
        let bits = self.bits(value)?;
        if !value.is_constant() {
            // The rest of its register may hold anything.
            return Some(self.truncate(Formula::of(value), bits));
        }
        // The backend would extend a constant operand by the variable's sign.
        value.as_bits().map(Formula::constant)
    }

    fn signed(&self, value: Value) -> Option<Formula> {
        Some(self.extend_sign(self.unsigned(value)?, self.bits(value)?))
    }

    pub(super) fn truncate(&self, formula: Formula, bits: u64) -> Formula {
        if bits < self.width { formula.masked(bits) } else { formula }
    }

    pub(super) fn extend_sign(&self, formula: Formula, bits: u64) -> Formula {
        match self.width - bits {
            0 => formula,
            spare => formula.then(&[op::CONSTU, spare, op::SHL, op::CONSTU, spare, op::SHRA]),
        }
    }
}

/// DWARF's own `mod` is unsigned.
pub(super) fn signed_remainder(left: Formula, right: Formula) -> Formula {
    let quotient = apply(left.clone(), right.clone(), op::DIV);
    apply(left, apply(quotient, right, op::MUL), op::MINUS)
}

pub(super) fn apply(mut left: Formula, right: Formula, code: u64) -> Formula {
    left.0.extend(right.0);
    left.then(&[code])
}
