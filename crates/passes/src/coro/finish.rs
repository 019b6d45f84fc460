//! The last step: turns the records that are still shielded into ordinary ones for the backend.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use super::formula::Formula;
use super::{elision, holds, markers, shielded};
use wasmlower_ir::debug::{Expression, Kind, Record, Selection, op};
use wasmlower_ir::{Block, Builder, Function, Instruction, Location, Opcode, Value};

pub(super) fn run(function: Function) {
    let (module, had_markers) = (function.module(), markers::had_markers(function));
    let mut is_private: HashMap<Value, bool> = HashMap::new();
    let entry = entry_blocks(function);
    let saved = holds::may_change_code(function).then(|| save_frame_pointer(function)).flatten();
    let (shielded_records, was_split) =
        (shielded::records(function), shielded::take_split_note(function));
    let mut has_our_records = had_markers || was_split;
    // Link-time optimisation may still inline the function and replace a parameter by any value, so
    // under LTO we do not rely on parameters.
    let parameters: Vec<Value> = function.parameters().filter(|_| !module.is_for_lto()).collect();
    for placed in shielded_records {
        let Some(mut formula) = shielded::read_resolved(&placed.record) else { continue };
        // The optimiser may delete stores to a frame that does not escape, so its slots may be out
        // of date.
        let is_unreliable = |pointer: Value| {
            let (frame, _) = pointer.base_and_offset(module);
            *is_private.entry(frame).or_insert_with(|| elision::is_private(frame))
        };
        if formula.reads_memory() && formula.values().any(is_unreliable) {
            formula = Formula::default();
        }
        if let Some((frame, home)) = saved {
            let reloaded = |value: Value| {
                if value == frame {
                    Formula::of(home).then(&[op::DEREF])
                } else {
                    Formula::of(value)
                }
            };
            formula = formula.substitute(reloaded);
        }
        placed.replace(|record, next| {
            // Outside the entry block, the backend defers a record that describes a source
            // parameter by one of the function's IR arguments.
            let is_put_off = record.variable.is_own_parameter() && !entry.contains(&next.block());
            let is_at_hand = |value: Value| parameters.contains(&value) && !is_put_off;
            match formula
                .as_address(record)
                .filter(|_| had_markers && !record.variable.is_inlined())
            {
                Some(address) => {
                    declare(record, address, next, || formula.state_with(record, next, is_at_hand));
                }
                None => formula.state_with(record, next, is_at_hand),
            }
        });
        has_our_records = true;
    }
    if has_our_records && !function.has_flag("optnone") {
        end_lost_values(function);
    }
    markers::forget(function);
    holds::forget(function);
}

/// Has a resume function store its frame's address on the stack, for its records to read. Returns
/// that address and the place.
///
/// In a register, the address is lost after its last use, and the backend drops a record of a source
/// parameter. And if a call overwrites that register, gdb reads the new contents in the caller.
fn save_frame_pointer(function: Function) -> Option<(Value, Value)> {
    let frame = function.parameters().next().filter(|_| function.name().contains(".resume"))?;
    let first = function.hoist_allocas();
    let home = function.allocate(frame.ty(), "frame.home").value();
    // On no line it is part of the prologue, which a breakpoint skips.
    Builder::before(first).at(Location::nowhere_in(function)).store_volatile(frame, home);
    Some((frame, home))
}

/// The entry block, and the blocks that `coro-cleanup` will merge into it if it has not run yet.
fn entry_blocks(function: Function) -> HashSet<Block> {
    let merged = |block: &Block| {
        let next = block.only_successor().filter(|next| next.predecessors().len() == 1);
        next.filter(|_| !function.has_flag("optnone"))
    };
    successors(Some(function.entry()), merged).collect()
}

/// Marks a variable as unavailable at each record whose value the backend will not find. The
/// backend does that too, but only at the end of the block, and until then the debugger would show
/// the variable's previous value.
fn end_lost_values(function: Function) {
    let mut is_exported: HashMap<Value, bool> = HashMap::new();
    for placed in function.debug_records(Selection::All) {
        let block = placed.position().block();
        let is_lost = |&value: &Value| match value.as_instruction() {
            Some(definition) => {
                definition.block() != block
                    && !*is_exported.entry(value).or_insert_with(|| leaves_its_block(definition))
            }
            None if value.is_constant() => {
                value.ty() == function.module().pointer() && !value.is_null()
            }
            None => block != function.entry() && !value.is_used(),
        };
        let record = &placed.record;
        if record.kind == Kind::Value
            && !record.variable.is_inlined()
            && record.expression.operands.iter().any(is_lost)
        {
            placed.replace(|record, next| Formula::default().state(record, next));
        }
    }
}

/// Whether the backend gives `definition` a register or a stack slot that other blocks can refer
/// to.
fn leaves_its_block(definition: Instruction) -> bool {
    let is_phi = |instruction: Instruction| instruction.opcode() == Opcode::Phi;
    let mut users = definition.value().each_user().filter_map(Value::as_instruction);
    definition.is_static_alloca()
        || users
            .any(|user| is_phi(definition) || is_phi(user) || user.block() != definition.block())
}

/// Writes a `#dbg_declare` that places the variable at `offset` in `frame`. `state` writes the same
/// location as a `#dbg_value`.
fn declare(
    record: &Record,
    (frame, offset): (Value, u64),
    next: Instruction,
    state: impl FnOnce(),
) {
    // When it optimises, the x86 backend hoists a declare of an IR argument to the entry block, and
    // dereferences once too often before it adds the offset. Two value records override that: one
    // makes the variable unavailable at the entry, and the other gives its location here.
    let function = next.function();
    if frame.as_instruction().is_none() && !function.has_flag("optnone") {
        let first = function.entry().instructions().next().expect("a block has a terminator");
        if first != next {
            Formula::default().state(record, first);
        }
        state();
    }
    let words = if offset == 0 { Vec::new() } else { vec![op::PLUS_UCONST, offset] };
    let expression = Expression { operands: vec![frame], words };
    Record { kind: Kind::Declare, expression, ..record.clone() }.insert_before(next);
}
