//! Selects the regions that save enough trips through JavaScript to be worth their code size.
//!
//! A region lies within the blocks that its first block dominates. So one walk up the dominator
//! tree finds the best set. At each block it compares one region that starts there with the best
//! regions in the subtrees below.

use std::collections::HashSet;

use super::outlining::{MOST_ARGUMENTS, Region, inputs_of};
use crate::analysis::effects::Effects;
use crate::analysis::flow::Flow;
use crate::analysis::graph::Graph;
use crate::unwind::config::Config;
use crate::unwind::lifetimes::Lifetimes;
use crate::unwind::mechanism::js::host::Host;
use crate::unwind::mechanism::js::price;
use wasmlower_ir::{Block, Call, Dominators, Function, Instruction, Value, outline};

pub(in super::super) const WOULD_NOT_PAY: &str =
    "outlining would save too few calls through JavaScript for the code that it adds";
const INTERRUPTED: &str = "calls between its guarded calls may reach JavaScript, \
                           and so cannot safely move behind a wrapper";

/// Limits compile time, because outlining each region takes time in proportion to the whole
/// function.
const MOST_REGIONS: usize = 8;
/// Entering a region counts as more than one trip, because it also fills and reads the frame.
const ENTRY_TRIPS: f64 = 1.2;

/// A block as the cost model sees it. Frequencies are per activation.
#[derive(Clone, Copy, Default)]
struct Node {
    /// Its immediate dominator, which comes before it. The entry has none.
    parent: Option<usize>,
    /// How often it is entered from blocks that it does not dominate.
    entries: f64,
    /// How often its invoke runs. `None` if it has none, or if only an exception can reach it.
    trips: Option<f64>,
    /// Whether it can be part of a region.
    is_useful: bool,
    /// How often control enters a region again from this block, which must itself stay outside.
    reentries: f64,
}

/// A function's control flow without unwind edges, and which of its blocks can be part of a region.
struct Candidates {
    flow: Flow,
    /// For each block, whether it leads to an invoke with no pinned call on the way.
    is_useful: Vec<bool>,
}

impl Candidates {
    fn of(function: Function, host: &Host) -> Self {
        let flow = Flow::ordinary(function);
        let is_free: Vec<bool> =
            flow.blocks.iter().map(|&b| last_pinned(b, host).is_none()).collect();
        let is_invoke = |&node: &usize| flow.blocks[node].terminator().as_call().is_some();
        let invokes = (0..flow.blocks.len()).filter(is_invoke).collect();
        let mut is_useful = vec![false; flow.blocks.len()];
        for node in flow.graph.reversed().spread(invokes, |node| is_free[node]) {
            is_useful[node] = is_free[node];
        }
        Self { flow, is_useful }
    }
}

fn last_pinned(block: Block, host: &Host) -> Option<Call> {
    block.instructions().filter_map(Instruction::as_call).filter(|&call| host.pins(call)).last()
}

/// Why nothing at all may be outlined from `function`.
pub(in super::super) fn obstacle(
    function: Function,
    config: &Config,
    host: &Host,
) -> Option<&'static str> {
    if !config.may_outline(function) {
        Some("it is not being optimised")
    } else if host.suspends {
        Some("this file suspends, and Asyncify's list of functions would not name an outlined one")
    } else {
        None
    }
}

/// Selects the regions of one function, which must have no [`obstacle`]. `calls` are all its
/// invokes, and `trip` is the price of a trip. The error says why it gets no region.
pub(in super::super) fn choose(
    calls: &[Call],
    config: &Config,
    effects: &Effects,
    host: &Host,
    trip: f64,
) -> Result<Vec<Region>, &'static str> {
    let function = calls[0].instruction().function();
    if config.precedes_lto(function.module()) {
        return Err("link-time optimisation is still to come");
    }
    if function.has_flag("sanitize_address") {
        return Err("AddressSanitizer needs a separate alloca for each of its stack objects");
    }
    // The entry block must stay, for its `alloca`s.
    let mut cuts = HashSet::from([function.hoist_allocas().split_before("body")]);
    for invoke in calls {
        let pinned = last_pinned(invoke.block(), host);
        cuts.extend(pinned.map(|pinned| pinned.next().split_before("unpinned")));
    }
    let regions = find(function, effects, host, trip);
    regions.inspect_err(|_| function.merge_blocks(|block| cuts.contains(&block)))
}

fn find(
    function: Function,
    effects: &Effects,
    host: &Host,
    trip: f64,
) -> Result<Vec<Region>, &'static str> {
    let candidates = Candidates::of(function, host);
    let (order, nodes) = measure(function, &candidates);

    let dominated =
        Graph::new(nodes.len(), (0..nodes.len()).filter_map(|n| Some((nodes[n].parent?, n))));
    let is_interrupted = nodes.iter().any(|node| node.reentries > 0.0);
    let mut reason = if is_interrupted { INTERRUPTED } else { WOULD_NOT_PAY };
    let mut regions: Vec<Region> = Vec::new();
    for (head, gain) in best_heads(&nodes, trip).into_iter().take(MOST_REGIONS) {
        let below = dominated.reachable([head]);
        let blocks =
            order.iter().zip(below).filter_map(|(&node, is_below)| is_below.then_some(node));
        let Some(region) = trim(&candidates, blocks.collect(), effects) else { continue };
        let part: Vec<Instruction> = region.blocks.iter().flat_map(|b| b.instructions()).collect();
        match outline::obstacle(function, &part) {
            Some(obstacle) => reason = obstacle,
            None if gain > handovers(&region) as f64 * price::HANDOVER => regions.push(region),
            None => {}
        }
    }
    if regions.is_empty() {
        return Err(reason);
    }
    let has_known_objects = Lifetimes::of(function, &candidates.flow).are_known;
    if has_known_objects {
        Ok(regions)
    } else {
        Err("its stack objects could no longer share memory")
    }
}

/// The blocks that the entry leads to, in reverse post-order, and a node for each.
fn measure(function: Function, candidates: &Candidates) -> (Vec<usize>, Vec<Node>) {
    let Candidates { flow: ordinary, is_useful } = candidates;
    let (dominators, frequencies) = (Dominators::of(function), function.frequencies());
    let graph = Flow::of(function).graph;
    let order = graph.reverse_post_order(Flow::ENTRY);
    let mut position = vec![usize::MAX; ordinary.blocks.len()];
    order.iter().zip(0..).for_each(|(&node, index)| position[node] = index);
    let is_ordinary = ordinary.graph.reachable([Flow::ENTRY]);
    let mut entries = vec![0.0; ordinary.blocks.len()];
    for &from in &order {
        let edges = graph.successors(from).zip(&frequencies[from].edges);
        edges
            .filter(|&(to, _)| position[from] < position[to])
            .for_each(|(to, runs)| entries[to] += runs);
    }

    let node = |&node: &usize| {
        let block = ordinary.blocks[node];
        let is_invoke = block.terminator().as_call().is_some();
        let edges = graph.successors(node).zip(&frequencies[node].edges);
        let reentries = edges.filter(|&(to, _)| {
            is_ordinary[node] && !is_useful[node] && is_useful[to] && is_ordinary[to]
        });
        Node {
            parent: dominators.parent(block).map(|parent| position[ordinary.node(parent)]),
            entries: entries[node],
            trips: (is_invoke && is_ordinary[node]).then_some(frequencies[node].runs),
            is_useful: is_useful[node],
            reentries: reentries.map(|(_, runs)| runs).sum(),
        }
    };
    let nodes = order.iter().map(node).collect();
    (order, nodes)
}

/// The first block of each of the best regions, with the region's gain in bytes. The best comes
/// first.
fn best_heads(nodes: &[Node], trip: f64) -> Vec<(usize, f64)> {
    let (mut trips, mut calls) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
    let (mut below, mut gains) = (vec![0.0; nodes.len()], vec![None; nodes.len()]);
    let mut reentries = vec![0.0; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        let Some(parent) = node.parent else { continue };
        trips[index] += node.trips.unwrap_or(0.0);
        calls[index] += f64::from(node.trips.is_some());
        reentries[index] += node.reentries;
        // A block that must stay outside is not an entry itself, but may lead to entries.
        let entries = reentries[index] + if node.is_useful { node.entries } else { 0.0 };
        let saved: f64 = trips[index] - entries * ENTRY_TRIPS;
        let gain = saved * trip + calls[index] * price::WRAPPED_CALL - price::REGION;
        // Even when optimising for size, a region must not add trips. That would happen if the
        // common path entered a region whose invokes are all on rare error paths.
        let adds_trips = trips[index] < entries * 0.9;
        gains[index] = (gain > below[index] && !adds_trips).then_some(gain);
        below[parent] += gains[index].unwrap_or(below[index]);
        trips[parent] += trips[index];
        calls[parent] += calls[index];
        reentries[parent] += reentries[index];
    }

    let mut is_covered = vec![false; nodes.len()];
    let mut heads: Vec<(usize, f64)> = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let is_inside = node.parent.is_some_and(|parent| is_covered[parent]);
        heads.extend(gains[index].filter(|_| !is_inside).map(|gain| (index, gain)));
        is_covered[index] = is_inside || gains[index].is_some();
    }
    heads.sort_by(|one, other| other.1.total_cmp(&one.1));
    heads
}

/// Makes a region from those `dominated` blocks that lie on a non-exceptional path from the first
/// of them to an invoke among them, after the last pinned call on that path.
fn trim(candidates: &Candidates, dominated: Vec<usize>, effects: &Effects) -> Option<Region> {
    let Candidates { flow: ordinary, is_useful } = candidates;
    let within: HashSet<usize> = dominated.iter().copied().collect();
    let after = ordinary.graph.spread(vec![dominated[0]], |node| within.contains(&node));
    let after: HashSet<usize> = after.filter(|&n| within.contains(&n) && is_useful[n]).collect();
    let invoke_in = |&node: &usize| ordinary.blocks[node].terminator().as_call();
    let ends = after.iter().copied().filter(|node| invoke_in(node).is_some()).collect();
    let backwards = ordinary.graph.reversed();
    let before: HashSet<usize> = backwards.spread(ends, |node| after.contains(&node)).collect();

    let kept: Vec<usize> =
        dominated.into_iter().filter(|n| after.contains(n) && before.contains(n)).collect();
    let blocks: Vec<Block> = kept.iter().map(|&node| ordinary.blocks[node]).collect();
    let calls =
        blocks.iter().flat_map(|block| block.instructions()).filter_map(Instruction::as_call);
    let unhandled =
        calls.filter(|&call| call.handler().is_none() && effects.of(call).throws()).collect();
    let calls = kept.iter().filter_map(invoke_in).collect();
    (!blocks.is_empty()).then(|| Region {
        members: blocks.iter().copied().collect(),
        blocks,
        calls,
        unhandled,
    })
}

/// Estimates how many labels and values must cross the region's boundary.
fn handovers(region: &Region) -> usize {
    let is_outside =
        |user: Value| user.as_instruction().is_some_and(|i| !region.contains(i.block()));
    let definitions = region.blocks.iter().flat_map(|block| block.instructions());
    let outputs = definitions.filter(|definition| definition.value().each_user().any(is_outside));
    let is_object = |input: &Value| input.is_static_alloca();
    let inputs = inputs_of(&region.blocks).into_iter().filter(|input| !is_object(input));
    let targets: HashSet<Block> =
        region.blocks.iter().flat_map(|block| block.successors()).collect();
    let ways_out =
        targets.into_iter().filter(|&target| !region.contains(target) && !target.is_dead_end());
    outputs.count() + inputs.count().saturating_sub(MOST_ARGUMENTS) + ways_out.count()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FOR_SPEED: f64 = 200.0;

    fn node(parent: usize, entries: f64, trips: Option<f64>) -> Node {
        Node { parent: Some(parent), entries, trips, is_useful: true, reentries: 0.0 }
    }

    fn pinned(parent: usize, runs: f64) -> Node {
        Node { is_useful: false, reentries: runs, ..node(parent, runs, None) }
    }

    fn heads(nodes: &[Node], trip: f64) -> Vec<usize> {
        let nodes = [&[Node::default()], nodes].concat();
        best_heads(&nodes, trip).into_iter().map(|(head, _)| head).collect()
    }

    fn in_a_row(calls: usize) -> Vec<Node> {
        (0..calls).map(|parent| node(parent, 1.0, Some(1.0))).collect()
    }

    #[test]
    fn one_call_is_left_alone_and_two_share_a_wrapper() {
        assert_eq!(heads(&in_a_row(1), FOR_SPEED), []);
        assert_eq!(heads(&in_a_row(2), FOR_SPEED), [1]);
    }

    #[test]
    fn for_size_it_takes_enough_calls_to_pay_for_the_function() {
        assert_eq!(heads(&in_a_row(3), 0.0), []);
        assert_eq!(heads(&in_a_row(8), 0.0), [1]);
    }

    #[test]
    fn a_loop_on_one_path_does_not_slow_the_other() {
        let nodes = [node(0, 1.0, None), node(1, 0.5, Some(16.0)), node(1, 0.5, None)];
        assert_eq!(heads(&nodes, FOR_SPEED), [2]);
    }

    #[test]
    fn a_pinned_call_costs_a_trip_each_time_that_it_runs() {
        let around = |runs| [node(0, 1.0, Some(1.0)), pinned(1, runs), node(1, 1.0, Some(1.0))];
        assert_eq!(heads(&around(0.01), FOR_SPEED), [1]);
        assert_eq!(heads(&around(1.0), FOR_SPEED), []);
    }

    #[test]
    fn error_paths_do_not_draw_in_the_path_that_leads_to_them() {
        let mut nodes = vec![node(0, 1.0, None)];
        nodes.extend([node(1, 0.001, Some(0.001)); 20]);
        assert_eq!(heads(&nodes, 0.0), []);
    }
}
