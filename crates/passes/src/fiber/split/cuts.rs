//! Splits a function's blocks so that whole blocks can be grouped into regions.
//!
//! Grouping works on *units*. A unit is a single block, or a whole loop that has no suspend and no
//! anchored instruction.

use std::collections::{HashMap, HashSet};

use super::regions::{self, Traits};
use crate::analysis::flow::Flow;
use crate::analysis::graph::Graph;
use crate::fiber::suspends::Suspends;
use crate::fiber::thread;
use wasmlower_ir::{Block, Call, Function, Instruction, Loops, Opcode, Value, outline};

/// The size in bytes up to which an alloca's lifetime markers are not anchored. Anchoring those of
/// every scalar would cut each loop into pieces.
const SMALL_OBJECT: u64 = 32;

/// The regions to extract. The first block of each is its only entry, and is entered only from
/// outside.
pub(super) fn into_regions(function: Function, suspends: &Suspends) -> Vec<Vec<Block>> {
    function.blocks().collect::<Vec<Block>>().into_iter().for_each(|block| cut(block, suspends));

    let flow = Flow::of(function);
    let mut traits: Vec<Traits> = flow.blocks.iter().map(|&b| traits_of(b, suspends)).collect();
    let unit_of = units(function, &flow, &traits);
    let mut members: HashMap<usize, Vec<Block>> = HashMap::new();
    for (node, &unit) in unit_of.iter().enumerate().filter(|&(node, &unit)| node != unit) {
        traits[unit].accesses |= traits[node].accesses;
        members.entry(unit).or_default().push(flow.blocks[node]);
    }
    let is_loop = |unit: usize| !traits[unit].suspends && !traits[unit].is_anchored;
    let edges = flow.graph.edges().map(|(from, to)| (unit_of[from], unit_of[to]));
    let graph = Graph::new(traits.len(), edges.filter(|&(a, b)| a != b || !is_loop(a)));

    // If LLVM turns the recursion into a loop, the function's start follows its own suspends.
    let starts_stale = suspends.within(function) && function.calls().any(is_recursive);
    let blocks_of = |unit: usize| {
        let rest = members.get(&unit).into_iter().flatten().copied();
        [flow.blocks[unit]].into_iter().chain(rest).collect::<Vec<Block>>()
    };
    let open = |region: Vec<usize>| {
        let mut blocks = add_entry(blocks_of(region[0]), is_loop(region[0]));
        blocks.extend(region[1..].iter().flat_map(|&unit| blocks_of(unit)));
        blocks
    };
    regions::choose(&graph, &traits, starts_stale).into_iter().map(open).collect()
}

pub(super) fn is_anchored(instruction: Instruction) -> bool {
    let is_wanted =
        |call: Call| is_recursive(call) || inspects_arguments(call) || bounds_large_object(call);
    let feeds_inspection = || {
        let mut users = instruction.value().users().into_iter();
        users.any(|user| user.as_call().is_some_and(inspects_arguments))
    };
    outline::is_bound_to_frame(instruction)
        || instruction.as_call().is_some_and(is_wanted)
        || (thread::is_offset(instruction) && is_on_stack(instruction) && feeds_inspection())
}

/// Whether `call` may need to see the alloca behind an argument. `_FORTIFY_SOURCE` checks the size
/// of a buffer only if the buffer is in the same function.
fn inspects_arguments(call: Call) -> bool {
    call.is_intrinsic("llvm.objectsize") || call.has_flag("alwaysinline")
}

fn is_on_stack(offset: Instruction) -> bool {
    let (base, _) = offset.value().base_and_offset(offset.function().module());
    base.is_static_alloca()
}

/// Whether `call` is a lifetime marker that is worth keeping. Outlining a marker drops all those of
/// its alloca, which then cannot share a stack slot with another.
fn bounds_large_object(call: Call) -> bool {
    let object =
        call.marked_object().and_then(Value::as_instruction).filter(|o| o.is_static_alloca());
    object.is_some_and(|o| {
        o.allocated_size().is_none_or(|size| size > SMALL_OBJECT)
            || o.function().has_flag("sanitize_address")
    })
}

fn is_recursive(call: Call) -> bool {
    call.called_function() == Some(call.instruction().function())
}

/// Splits `block` so that each part is either wholly anchored, or has all its accesses before its
/// suspends.
fn cut(block: Block, suspends: &Suspends) {
    let mut cuts: Vec<Instruction> = Vec::new();
    let mut was_anchored = block == block.function().entry();
    let mut after_suspend: Option<Instruction> = None;
    let body = block.instructions().filter(|i| i.opcode() != Opcode::Phi);
    for (position, instruction) in body.enumerate() {
        let is_anchored = is_anchored(instruction);
        let starts_block = position == 0 && !was_anchored;
        if is_anchored != was_anchored && !starts_block {
            cuts.push(instruction);
            after_suspend = None;
        } else if thread::is_plain_read(instruction) {
            cuts.extend(after_suspend.take());
        }
        if suspends.at(instruction) && !is_anchored {
            after_suspend = instruction.next();
        }
        was_anchored = is_anchored;
    }
    for first in cuts.into_iter().rev() {
        first.split_before("");
    }
}

fn traits_of(block: Block, suspends: &Suspends) -> Traits {
    Traits {
        accesses: block.instructions().any(thread::is_plain_read),
        suspends: block.instructions().any(|instruction| suspends.at(instruction)),
        is_anchored: block == block.function().entry() || block.instructions().any(is_anchored),
    }
}

/// For each node, the header of the outermost loop around it that can move as a whole, or itself.
fn units(function: Function, flow: &Flow, traits: &[Traits]) -> Vec<usize> {
    let loops = Loops::of(function);
    let mut stuck: HashSet<Block> = HashSet::new();
    for (&block, _) in flow.blocks.iter().zip(traits).filter(|(_, t)| t.suspends || t.is_anchored) {
        let _ = loops.around(block).all(|header| stuck.insert(header));
    }
    // A header comes before its loop's other blocks, and after the headers around it.
    let mut unit_of: Vec<usize> = (0..traits.len()).collect();
    for node in flow.graph.reverse_post_order(Flow::ENTRY) {
        let block = flow.blocks[node];
        let outer = loops.around(block).find(|&header| header != block);
        if let Some(header) = outer.filter(|header| !stuck.contains(header)) {
            unit_of[node] = unit_of[flow.node(header)];
        }
    }
    unit_of
}

/// Gives a region's first unit a new entry block. The block that the incoming edges lead to stays
/// outside the region.
fn add_entry(mut unit: Vec<Block>, keeps_back_edges: bool) -> Vec<Block> {
    let header = unit[0];
    let preheader = if keeps_back_edges {
        let inside: HashSet<Block> = unit.iter().copied().collect();
        let mut outside = header.predecessors();
        outside.retain(|from| !inside.contains(from));
        header.split_predecessors(&outside, ".preheader")
    } else {
        unit.remove(0)
    };
    let first = preheader.first_insertion_point().expect("a pad is anchored");
    unit.insert(0, first.split_before("resume"));
    unit
}
