//! Repairs SSA form after the dispatch block has been connected.
//!
//! The new edges can reach a use without passing its definition. Such a *stranded* value is stored
//! where it is defined, and loaded at those uses. Phis in the dispatch block would instead need an
//! operand for every value and every guarded call.
//!
//! In a loop, the definition may run again between a setjmp and the longjmp to it. That overwrites
//! the slot, although the source variable that holds the old value has not changed. So each setjmp
//! also *saves* a copy of such a value if it is live there, and a longjmp restores the copy.

use std::collections::HashMap;

use crate::analysis::flow::Flow;
use crate::analysis::group::group;
use crate::analysis::liveness;
use crate::diagnostic::Refusal;
use crate::unwind::frame::{Frame, Slot};
use wasmlower_ir::{
    Block, Builder, Call, Dominators, Function, Instruction, Location, Opcode, Value,
};

/// The number of saved copies can reach setjmps × values, and each uses stack. A function may have
/// this many, and one more for each of its instructions.
const SAVED_COPIES: usize = 4096;

pub(super) struct Setjmp {
    /// The first instruction of the lowered setjmp.
    pub(super) first: Instruction,
    /// Where it returns to.
    pub(super) target: Block,
    /// The block that runs between the dispatch block and `target`.
    pub(super) arrival: Block,
}

/// A value with the uses that its definition no longer dominates.
struct Stranded {
    definition: Instruction,
    /// Each user with its operands that are the value.
    uses: Vec<(Instruction, Vec<u32>)>,
}

/// A value that is in memory from its definition to its uses.
pub(in crate::unwind) struct Held {
    pub(super) slot: Slot,
    pub(super) definition: Block,
    pub(super) loads: Vec<Instruction>,
}

/// Moves the stranded values to `frame`, and has the setjmps save them where needed. `flow` is the
/// function's control flow without the dispatch block's edges.
pub(super) fn carry(
    function: Function,
    flow: &Flow,
    setjmps: &[Setjmp],
    frame: &mut Frame,
    mut held: Vec<Held>,
) -> Result<(), Refusal> {
    let stranded = find_stranded(function);
    let slots: Vec<Slot> = stranded.iter().map(|value| frame.slot(value.definition.ty())).collect();
    for (value, &slot) in stranded.iter().zip(&slots) {
        let loads =
            value.uses.iter().flat_map(|(user, operands)| load_for_use(slot, *user, operands));
        held.push(Held { slot, definition: value.definition.block(), loads: loads.collect() });
    }
    let limit = SAVED_COPIES + function.instructions().count();
    let copies = find_copies(&held, flow, setjmps, limit).ok_or_else(|| {
        let cause = format!("the setjmps in this loop would have to save more than {limit} values");
        Refusal::new(cause, "split the function").at(setjmps[0].first)
    })?;
    for (current, setjmp) in copies {
        let saved = frame.slot(current.ty());
        let builder = Builder::before(setjmp.first);
        saved.store(&builder, current.load(&builder, "save"));
        let builder = Builder::at_start(setjmp.arrival);
        current.store(&builder, saved.load(&builder, "saved"));
    }
    // The stores come last, so that each precedes any load that was put right after the definition.
    for (value, slot) in stranded.iter().zip(slots) {
        slot.store(&after(value.definition), value.definition.value());
    }
    Ok(())
}

/// Like [`carry`], for a function whose dispatch block leads to no setjmp.
pub(in crate::unwind) fn carry_stranded(function: Function, frame: &mut Frame) {
    let carried = carry(function, &Flow::of(function), &[], frame, Vec::new());
    assert!(carried.is_ok(), "only a setjmp saves copies");
}

/// Replaces these operands of `user` by loads from `slot`, and returns the loads.
pub(super) fn load_for_use(slot: Slot, user: Instruction, operands: &[u32]) -> Vec<Instruction> {
    // A phi must have one value for all the edges from one block.
    let mut loads: HashMap<Instruction, Value> = HashMap::new();
    let mut redirect = |&operand: &u32| {
        let place = user.place_of_use(operand);
        let load = loads.entry(place).or_insert_with(|| slot.load(&Builder::before(place), "kept"));
        user.set_operand(operand, *load);
        load.as_instruction()
    };
    operands.iter().filter_map(&mut redirect).collect()
}

fn find_stranded(function: Function) -> Vec<Stranded> {
    let dominators = Dominators::of(function);
    let operands = function.instructions().flat_map(|user| {
        user.operands()
            .filter_map(move |(index, value)| Some((value.as_instruction()?, (user, index))))
    });
    let stranded = operands.filter(|&(_, (user, index))| !dominators.is_available(user, index));
    let by_definition = group(stranded).into_iter();
    by_definition.map(|(definition, uses)| Stranded { definition, uses: group(uses) }).collect()
}

/// Which slots each setjmp must save. `None` if that is more than `limit`.
fn find_copies<'a>(
    held: &[Held],
    flow: &Flow,
    setjmps: &'a [Setjmp],
    limit: usize,
) -> Option<Vec<(Slot, &'a Setjmp)>> {
    let after_setjmp = flow.reachable(setjmps.iter().map(|setjmp| setjmp.target));
    let predecessors = flow.graph.reversed();
    let returning_to: HashMap<usize, &Setjmp> =
        setjmps.iter().map(|setjmp| (flow.node(setjmp.target), setjmp)).collect();
    if !setjmps.iter().any(|setjmp| after_setjmp[flow.node(setjmp.first.block())]) {
        return Some(Vec::new());
    }

    let mut copies = Vec::new();
    for value in held {
        let definition = flow.node(value.definition);
        if !after_setjmp[definition] {
            continue;
        }
        let uses = value.loads.iter().map(|load| flow.node(load.block()));
        let range = liveness::value_range(&predecessors, definition, uses);
        copies.extend(range.filter_map(|block| Some((value.slot, *returning_to.get(&block)?))));
        if copies.len() > limit {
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
        None if definition.opcode() == Opcode::Phi => Builder::at_start(block),
        None => {
            Builder::before(definition.next().expect("only an invoke ends a block with a value"))
        }
    };
    builder.at(Location::of(definition))
}
