//! Reads and removes the holds, just before the splitter.

use std::iter::successors;

use indexmap::{IndexMap, IndexSet};

use super::marks::{Label, is_hold, label_of, may_change_code};
use crate::coro::arithmetic::{self, Pins};
use crate::coro::formula::Formula;
use crate::coro::table::Suspend;
use wasmlower_ir::debug::{Expression, Fragment, Kind, Record, Variable, op};
use wasmlower_ir::{Block, Builder, Dominators, Function, Instruction, Location, Opcode, Value};

/// How many blocks may lie between a suspend and its holds.
const MOST_BLOCKS: usize = 4;

/// What a variable, or a fragment of one, holds at a suspend.
pub(in crate::coro) struct Held {
    pub(in crate::coro) suspend: Instruction,
    pub(in crate::coro) record: Record,
    pub(in crate::coro) formula: Formula,
}

#[derive(Default)]
pub(in crate::coro) struct Released {
    pub(in crate::coro) values: Vec<Held>,
    pub(in crate::coro) pins: Pins,
    /// For each suspend, the values that must have a slot.
    needed: IndexMap<Instruction, IndexSet<Value>>,
}

impl Released {
    /// `frame` is the call of `llvm.coro.begin`.
    pub(in crate::coro) fn from(frame: Instruction) -> Self {
        let (coroutine, mut released) = (frame.function(), Self::default());
        if !may_change_code(coroutine) {
            return released;
        }
        let (dominators, variables) = (Dominators::of(coroutine), coroutine.retained_variables());
        let mut feeders: Vec<Instruction> = Vec::new();
        for block in coroutine.blocks() {
            let holds: Vec<Instruction> = block.instructions().filter(|&i| is_hold(i)).collect();
            let suspend = holds.first().and_then(|_| suspend_before(block));
            if let Some(resume) = suspend.map(|suspend| Resume::at(suspend, block, &dominators)) {
                let read = |&hold: &Instruction| resume.read(hold, &variables);
                released.values.extend(holds.iter().filter_map(read));
                feeders.extend(resume.reads.keys().filter_map(|value| value.as_instruction()));
            }
            holds.into_iter().for_each(Instruction::erase);
        }
        // A record before an unused load would be lost with it.
        feeders.into_iter().for_each(erase_if_unused);

        let values = released.values.iter();
        let mut wanted: Vec<(Instruction, Value)> =
            values.flat_map(|held| held.formula.values().map(|v| (held.suspend, v))).collect();
        wanted.extend(awaiters_in(coroutine));
        for (suspend, value) in wanted {
            released.need(value, suspend, frame);
        }
        released
    }

    fn need(&mut self, value: Value, suspend: Instruction, frame: Instruction) {
        let module = frame.function().module();
        let leaves = |pins: &Pins| {
            let formula = arithmetic::expand(value, module, pins);
            Vec::from_iter(formula.values().filter(|leaf| leaf.as_bits().is_none()))
        };
        if !leaves(&self.pins).into_iter().all(is_always_spilled) {
            let place = value.as_instruction().unwrap_or(frame).next_real();
            self.pins.insert(value, Builder::before(place).freeze(value));
        }
        // The splitter does not follow a pointer through its pin, and might leave the target behind.
        let is_pointer = value.ty() == module.pointer();
        let target =
            is_pointer.then(|| value.underlying_object()).filter(|object| object.is_alloca());
        self.needed
            .entry(suspend)
            .or_default()
            .extend(leaves(&self.pins).into_iter().chain(target));
    }

    /// Uses each value after its suspend, so that the splitter spills it. Nothing uses those
    /// instructions in turn, so the optimiser removes them once the coroutine has been split.
    pub(in crate::coro) fn claim_slots(&self) {
        for (suspend, values) in &self.needed {
            let builder = Builder::before(suspend.block().terminator());
            values.iter().for_each(|&value| _ = builder.freeze(value));
        }
    }
}

/// The code that follows a suspend at once.
struct Resume<'a> {
    suspend: Instruction,
    dominators: &'a Dominators,
    /// The loads that come before anything has been written, with what they read.
    reads: IndexMap<Value, Formula>,
}

impl<'a> Resume<'a> {
    fn at(suspend: Instruction, block: Block, dominators: &'a Dominators) -> Self {
        let module = suspend.function().module();
        let mut resume = Self { suspend, dominators, reads: IndexMap::new() };
        let may_write = |i: &Instruction| match i.as_call() {
            Some(call) => call.marked_object().is_none(),
            None => i.opcode() == Opcode::Store,
        };
        let is_first = block.predecessors() == [suspend.block()];
        let first = block.instructions().take_while(|i| is_first && !may_write(i));
        for load in first.filter(|load| load.is_plain_load() && !load.ty().is_scalable()) {
            let (base, offset) = load.operand(0).base_and_offset(module);
            if base.is_static_alloca() {
                let read = [op::DEREF_SIZE, module.stored_size_of(load.ty())];
                resume.reads.insert(load.value(), Formula::of(base).plus(offset).then(&read));
            }
        }
        resume
    }

    fn read(&self, hold: Instruction, variables: &[Variable]) -> Option<Held> {
        let (Label { variable, offset }, value) = (label_of(hold)?, hold.operand(0));
        let (variable, module) = (*variables.get(variable)?, hold.function().module());
        let size = 8 * module.stored_size_of(value.ty());
        let fragment = offset.map(|offset| Fragment { offset: 8 * offset, size });
        let fragment = fragment.filter(|_| variable.bits() != Some(size));
        let formula = match offset {
            Some(_) => self.formula_of(value),
            None => self.formula_of(value).then(&[op::DEREF]),
        };
        let record = Record {
            kind: Kind::Value,
            variable,
            fragment,
            bits: fragment.map(|part| part.size).or(variable.bits()),
            location: Location::of(self.suspend).outermost(),
            expression: Expression::default(),
            memory: Expression::default(),
            stores: Vec::new(),
        };
        (!formula.is_nowhere()).then_some(Held { suspend: self.suspend, record, formula })
    }

    /// In terms of what exists while the coroutine is suspended.
    fn formula_of(&self, value: Value) -> Formula {
        let exists = |value: Value| match value.as_instruction() {
            Some(definition) => self.dominators.dominates(definition, self.suspend),
            None => !value.is_constant() || value.as_bits().is_some() || is_symbol(value),
        };
        if exists(value) {
            return Formula::of(value);
        }
        let module = self.suspend.function().module();
        arithmetic::expand_until(value, module, exists).substitute(|leaf| {
            let existing = || exists(leaf).then(|| Formula::of(leaf));
            self.reads.get(&leaf).cloned().or_else(existing).unwrap_or_default()
        })
    }
}

/// The suspend that every path to `block` has just passed.
fn suspend_before(block: Block) -> Option<Instruction> {
    let only_predecessor = |block: &Block| match block.predecessors()[..] {
        [only] => Some(only),
        _ => None,
    };
    let mut earlier = successors(Some(block), only_predecessor).skip(1).take(MOST_BLOCKS);
    earlier.find_map(|block| {
        let choice = block.terminator().operands().find_map(|(_, v)| v.as_instruction())?;
        let compared = (choice.opcode() == Opcode::ICmp).then(|| choice.operand(0));
        compared.map_or(Some(choice), Value::as_instruction).filter(|&i| Suspend::is_one(i))
    })
}

/// A coroutine may never use its awaiter again, but a debugger is to show it.
fn awaiters_in(coroutine: Function) -> impl Iterator<Item = (Instruction, Value)> {
    let suspends = coroutine.instructions().filter(|&i| Suspend::is_one(i));
    let pairs = suspends.filter_map(|suspend| Some((suspend, Suspend::read(suspend)?.awaiter?)));
    pairs.filter(|&(_, awaiter)| !awaiter.is_constant() || is_symbol(awaiter))
}

/// Whether it is an address in a global, which the table cannot spell.
fn is_symbol(value: Value) -> bool {
    value.is_constant() && value.underlying_object().global_type().is_some()
}

/// The splitter computes other values again after the resume, and which those are depends on the
/// release of LLVM.
fn is_always_spilled(value: Value) -> bool {
    use Opcode::{Alloca, ExtractValue, Freeze, Load, Phi};
    let Some(instruction) = value.as_instruction() else { return !value.is_constant() };
    match instruction.as_call() {
        Some(call) => !call.is_intrinsic("") || call.is_intrinsic("llvm.coro."),
        None => matches!(instruction.opcode(), Alloca | ExtractValue | Freeze | Load | Phi),
    }
}

fn erase_if_unused(load: Instruction) {
    if !load.value().is_used() {
        let address = load.operand(0).as_instruction().filter(|a| a.block() == load.block());
        load.erase();
        address.filter(|a| !a.value().is_used()).into_iter().for_each(Instruction::erase);
    }
}
