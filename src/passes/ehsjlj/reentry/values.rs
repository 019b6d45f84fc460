//! Carrying SSA values to the uses that the gate can reach without passing their definitions.
//!
//! Such a value is stored where it is defined, and loaded at those uses. Phis in the gate would
//! cost an operand for every value and every guarded call.
//!
//! A definition may run again between a setjmp and the longjmp to it, though the variable that the
//! program copied it to is unchanged. So such a value is also *saved* by each setjmp at which it is
//! live, and put back on arrival.

use std::collections::HashMap;

use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use crate::diagnostic::Reporter;
use crate::ir::{Block, Builder, Call, Dominators, Function, Instruction, Location, Opcode};
use crate::passes::ehsjlj::frame::{Frame, Slot};

/// Saved copies grow as setjmps times values, and take stack.
const MOST_SAVED_COPIES: usize = 1024;

pub(super) struct Setjmp {
    pub(super) call: Call,
    /// Where it returns to.
    pub(super) target: Block,
    /// What runs between the gate and `target`.
    pub(super) arrival: Block,
}

/// A value with the uses that its definition no longer dominates.
struct Stranded {
    definition: Instruction,
    /// Each user with its operands that are the value.
    uses: Vec<(Instruction, Vec<u32>)>,
}

/// `flow` is the function without the gate's edges.
pub(super) fn carry(
    function: Function,
    flow: &Flow,
    setjmps: &[Setjmp],
    frame: &mut Frame,
    reporter: &Reporter,
) {
    let stranded = find_stranded(function);
    let copies = find_copies(&stranded, flow, setjmps).unwrap_or_else(|| {
        let message = format!(
            "this function would need more than {MOST_SAVED_COPIES} copies of values for its \
             setjmps, so after a longjmp a local may hold a value computed since the setjmp; \
             make the locals that are read after a longjmp `volatile`, or split the function"
        );
        reporter.warn(setjmps[0].call.instruction(), &message);
        Vec::new()
    });

    let slots: Vec<Slot> = stranded.iter().map(|value| frame.slot(value.definition.ty())).collect();
    for (value, &slot) in stranded.iter().zip(&slots) {
        value.uses.iter().for_each(|(user, operands)| load_for_use(slot, *user, operands));
    }
    for (value, setjmp) in copies {
        let (current, saved) = (slots[value], frame.slot(slots[value].ty()));
        let builder = Builder::before(setjmp.call.instruction());
        saved.store(&builder, current.load(&builder, "save"));
        let builder = Builder::at_start(setjmp.arrival);
        current.store(&builder, saved.load(&builder, "saved"));
    }
    // Last, so that each store lands ahead of any load that was put right after its definition.
    for (value, slot) in stranded.iter().zip(slots) {
        slot.store(&after(value.definition), value.definition.value());
    }
}

/// Has `user` take these operands from `slot`.
pub(super) fn load_for_use(slot: Slot, user: Instruction, operands: &[u32]) {
    // A phi must have one value for all the edges from one block.
    let mut loads = HashMap::new();
    for &operand in operands {
        let place = place_of_use(user, operand);
        let load = loads.entry(place).or_insert_with(|| slot.load(&Builder::before(place), "kept"));
        user.set_operand(operand, *load);
    }
}

fn place_of_use(user: Instruction, operand: u32) -> Instruction {
    if user.opcode() == Opcode::LLVMPHI { user.incoming_block(operand).terminator() } else { user }
}

fn find_stranded(function: Function) -> Vec<Stranded> {
    let dominators = Dominators::of(function);
    let mut stranded: Vec<Stranded> = Vec::new();
    let mut index_of: HashMap<Instruction, usize> = HashMap::new();
    for user in function.instructions() {
        for (operand, value) in (0..).zip(user.value().operands()) {
            let Some(definition) = value.as_instruction() else { continue };
            if dominators.is_available(user, operand) {
                continue;
            }
            let index = *index_of.entry(definition).or_insert(stranded.len());
            if index == stranded.len() {
                stranded.push(Stranded { definition, uses: Vec::new() });
            }
            match stranded[index].uses.last_mut() {
                Some((last, operands)) if *last == user => operands.push(operand),
                _ => stranded[index].uses.push((user, vec![operand])),
            }
        }
    }
    stranded
}

/// Which setjmp must save which value, by its index. `None` if that is too many.
fn find_copies<'a>(
    stranded: &[Stranded],
    flow: &Flow,
    setjmps: &'a [Setjmp],
) -> Option<Vec<(usize, &'a Setjmp)>> {
    let after_setjmp = flow.reachable(setjmps.iter().map(|setjmp| setjmp.target));
    let predecessors = flow.graph.reversed();
    let returning_to: HashMap<usize, &Setjmp> =
        setjmps.iter().map(|setjmp| (flow.node(setjmp.target), setjmp)).collect();
    if !setjmps.iter().any(|setjmp| after_setjmp[flow.node(setjmp.call.block())]) {
        return Some(Vec::new());
    }

    let mut copies = Vec::new();
    for (index, value) in stranded.iter().enumerate() {
        let definition = flow.node(value.definition.block());
        if !after_setjmp[definition] {
            continue;
        }
        let uses = value.uses.iter().flat_map(|(user, operands)| {
            operands.iter().map(|&operand| flow.node(place_of_use(*user, operand).block()))
        });
        let range = liveness::value_range(&predecessors, definition, uses);
        copies.extend(range.filter_map(|block| Some((index, *returning_to.get(&block)?))));
        if copies.len() > MOST_SAVED_COPIES {
            return None;
        }
    }
    Some(copies)
}

/// A builder at the first place where `definition` has its value.
fn after(definition: Instruction) -> Builder {
    let block = definition.block();
    let builder = match definition.as_call().and_then(Call::normal_destination) {
        Some(normal) if normal.predecessors().len() == 1 => Builder::at_start(normal),
        Some(normal) => Builder::at_start(normal.split_predecessors(&[block], ".returned")),
        None if definition.opcode() == Opcode::LLVMPHI => Builder::at_start(block),
        None => {
            Builder::before(definition.next().expect("only an invoke ends a block with a value"))
        }
    };
    builder.at(Location::of(definition))
}
