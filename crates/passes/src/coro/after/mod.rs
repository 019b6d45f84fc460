//! The step after the splitter: rewrites each pending record for the function that it is now in.
//!
//! Where a record named a value from before a suspend, the splitter has substituted a reload from
//! the frame. We describe the variable by the slot that the reload reads, and erase the reload if
//! the program does not use it.

mod fields;
mod parameters;
mod statement;
mod steady;

use std::collections::{HashMap, HashSet};

use once_cell::unsync::Lazy;

use self::fields::Fields;
use self::statement::Statement;
use super::formula::Formula;
use super::markers;
use super::shielded::{self, Pending, Purpose};
use super::table::{self, Table};
use wasmlower_ir::debug::{Kind, Placed, Record, Selection, Variable, op};
use wasmlower_ir::{Call, Dominators, Function, Instruction, Module, Opcode, Value};

/// This must run before any pass simplifies the splitter's output.
pub(super) fn run(function: Function) {
    let has_entered = shielded::has_entered(function);
    let records = if has_entered {
        function.debug_records(Selection::All)
    } else {
        shielded::records(function)
    };
    if !has_entered && !records.iter().any(|placed| Pending::is_in(&placed.record)) {
        return;
    }

    let dominators = Lazy::new(|| Dominators::of(function));
    let mut resolver = Resolver {
        module: function.module(),
        is_resume: shielded::is_resume(function),
        dominates: &|definition, place| dominators.dominates(definition, place),
        locals: HashMap::new(),
    };
    let mut fields = Fields::default();
    let mut table = Table::start(function, &records);
    let mut frames: HashSet<Value> = HashSet::new();
    let mut statements: Vec<Statement> = Vec::new();
    let mut incomplete: HashSet<(Variable, Instruction)> = HashSet::new();
    let mut frame_record: Option<Placed> = None;
    for placed in records {
        let (record, next) = (&placed.record, placed.position());
        let (formula, frame) = if let Some(pending) = Pending::read(record) {
            frames.insert(pending.frame);
            let Purpose::Statement { line } = pending.purpose else {
                if let Some(table) = &mut table {
                    table.add(record, &pending, resolver.resolve(&pending, next));
                }
                placed.erase();
                continue;
            };
            let formula = resolver.resolve(&pending, next);
            fields.note(record, &formula, pending.frame, line, function.module());
            if formula.is_nowhere() && pending.crossing.iter().any(|value| value.ty().is_float()) {
                incomplete.insert((record.variable, next));
            }
            (formula, Some(pending.frame))
        } else if has_entered && fields::is_frame(record.variable) {
            frame_record = Some(placed);
            continue;
        } else if has_entered && record.kind == Kind::Value && record.expression.operands.is_empty()
        {
            (Formula::default(), None)
        } else {
            continue;
        };
        statements.push(Statement { placed, formula, frame });
    }
    if let Some(table) = table {
        table.write(frame_record.as_ref().map(|placed| placed.record.variable));
    }
    // We lose a floating-point value that the splitter recomputes, though the program still uses it.
    // lldb would show that part of a variable as 0, so we drop the other parts too.
    for Statement { placed, formula, .. } in &mut statements {
        if incomplete.contains(&(placed.record.variable, placed.position())) {
            *formula = Formula::default();
        }
    }
    if resolver.is_resume && !markers::had_markers(function) {
        for Statement { placed, formula, frame } in steady::take(&mut statements) {
            let entry = function.entry().terminator();
            placed.replace(|record, _| resolver.state(&formula, frame, record, entry));
        }
    }
    if resolver.is_resume {
        resolver.locals = parameters::stand_ins(&statements, function);
    }
    for Statement { placed, formula, frame } in statements {
        placed.replace(|record, next| {
            resolver.state(&formula, frame, record, next);
            if let Some(frame) = frame.filter(|_| markers::had_markers(function)) {
                resolver.state_spill(&formula, frame, record);
            }
        });
    }
    if let Some(placed) = frame_record {
        fields.name(placed.record.variable, function);
        table::hide_frame_name(placed.record.variable, function);
        if !function.has_flag("optnone") {
            placed.replace(|record, next| resolver.state_frame(record, next));
        }
    }
    erase_unused_reloads(function, &frames);
    shielded::leave(function);
}

struct Resolver<'a> {
    module: Module,
    is_resume: bool,
    dominates: &'a dyn Fn(Instruction, Instruction) -> bool,
    /// What takes the place of a parameter that cannot stay one.
    locals: HashMap<Variable, Variable>,
}

impl Resolver<'_> {
    fn resolve(&self, pending: &Pending, next: Instruction) -> Formula {
        let (frame, _) = pending.frame.base_and_offset(self.module);
        let module = self.module;
        let in_frame = |pointer: Value| {
            let (base, offset) =
                Some(pointer).filter(|p| p.ty() == frame.ty())?.base_and_offset(module);
            (base == frame).then(|| Formula::of(frame).plus(offset))
        };
        let slot_of = |value: Value| {
            let load = value.as_instruction().filter(|i| i.opcode() == Opcode::Load)?;
            let is_reload = pending.crossing.contains(&value) && load.block() == next.block();
            is_reload.then(|| in_frame(load.operand(0)))?
        };
        pending.formula.without_idle_masks(|value| slot_of(value).is_some()).substitute(|value| {
            let Some(definition) = value.as_instruction() else { return Formula::of(value) };
            if let Some(slot) = slot_of(value) {
                return slot.then(&[op::DEREF_SIZE, module.stored_size_of(value.ty())]);
            }
            let crosses = pending.crossing.contains(&value);
            // An alloca that was not moved to the frame has lost what it held before the suspend.
            let is_lost = crosses && self.is_resume && definition.opcode() == Opcode::Alloca;
            if is_lost || !(self.dominates)(definition, next) {
                return Formula::default();
            }
            in_frame(value).unwrap_or_else(|| Formula::of(value))
        })
    }

    fn state(&self, formula: &Formula, frame: Option<Value>, record: &Record, next: Instruction) {
        let mut record = record.clone();
        record.variable = self.locals.get(&record.variable).copied().unwrap_or(record.variable);
        let base = frame.map(|frame| frame.base_and_offset(self.module).0);
        if formula.values().any(|value| Some(value) == base) {
            shielded::write_resolved(formula, &record, self.module).insert_before(next);
        } else {
            formula.state(&record, next);
        }
    }

    /// Adds a record that locates the variable in its slot, right after the store that spills its
    /// value.
    fn state_spill(&self, formula: &Formula, frame: Value, record: &Record) {
        let Some(value) = formula.lone_value().filter(|value| !value.is_constant()) else { return };
        let is_spill = |&(store, operand): &(Instruction, u32)| {
            (store.opcode(), operand) == (Opcode::Store, 0) && is_spill(store, frame)
        };
        if let Some((store, _)) = value.uses().into_iter().find(is_spill) {
            let (base, offset) = store.operand(1).base_and_offset(self.module);
            let size = self.module.stored_size_of(value.ty());
            let slot = Formula::of(base).plus(offset).then(&[op::DEREF_SIZE, size]);
            self.state(&slot, Some(frame), record, store.next_real());
        }
    }

    /// Rewrites the record of `__coro_frame`. The splitter declares that variable either through a
    /// stack copy of the frame pointer, or on a pointer that is not an alloca. The backend drops
    /// the latter from optimised code.
    fn state_frame(&self, record: &Record, next: Instruction) {
        let mut address = record.expression.clone();
        let copy = address.operands.first().and_then(|value| value.as_instruction());
        let mut next = next;
        if let Some(copy) = copy.filter(|copy| copy.opcode() == Opcode::Alloca)
            && let [(store, 1)] = copy.value().uses()[..]
            && address.words.first() == Some(&op::DEREF)
        {
            (address.operands[0], address.words) = (store.operand(0), address.words[1..].to_vec());
            next = copy.block().terminator();
            store.erase();
            copy.erase();
        }
        if let (Kind::Declare, Some(&frame)) = (record.kind, address.operands.first()) {
            self.state(&Formula::at(&address, 0).unwrap_or_default(), Some(frame), record, next);
        }
    }
}

/// Whether `store` puts a value in a slot of its own, and not in an alloca that moved to the frame.
fn is_spill(store: Instruction, frame: Value) -> bool {
    if store.operand(1) != frame {
        // A spill directly follows the computation of its address. The address of an alloca is
        // computed only once, at the top of the function.
        return store.operand(1).as_instruction().is_some_and(|address| {
            address.next() == Some(store)
                && address.is_field_address()
                && address.operand(0) == frame
        });
    }
    // From LLVM 23 the first field has no such computation. It is as good as a slot if nothing else
    // can write to it.
    let module = store.function().module();
    let size = module.stored_size_of(store.operand(0).ty()) as i64;
    let start = frame.base_and_offset(module).1;
    frame.uses().into_iter().all(|(user, _)| {
        let callee = user.as_call().and_then(Call::called_function);
        user == store
            || user.opcode() == Opcode::Load
            || callee.is_some_and(|callee| callee.name().starts_with("llvm.coro."))
            || (user.is_field_address() && user.value().base_and_offset(module).1 >= start + size)
    })
}

/// Erases the reloads that the splitter made only for debug records, so that the optimiser sees the
/// same code as it would without debug info.
fn erase_unused_reloads(function: Function, frames: &HashSet<Value>) {
    let is_slot =
        |address: &Instruction| address.is_field_address() && frames.contains(&address.operand(0));
    let unused =
        function.instructions().filter(|load| load.is_plain_load() && !load.value().is_used());
    for load in unused.collect::<Vec<Instruction>>() {
        if frames.contains(&load.operand(0)) {
            load.erase();
        } else if let Some(address) = load.operand(0).as_instruction().filter(is_slot) {
            load.erase();
            if !address.value().is_used() {
                address.erase();
            }
        }
    }
}
