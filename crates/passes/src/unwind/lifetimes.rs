//! Where stack objects are alive, as their lifetime markers tell.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use wasmlower_ir::{Block, Call, Function, Value};

/// Past this many objects times blocks and markers, the markers go unexamined.
const MOST_STEPS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Markers {
    calls: Vec<Call>,
    /// For each block with a marker, whether its last is a start.
    last: HashMap<usize, bool>,
}

pub(super) struct Lifetimes {
    pub(super) objects: HashMap<Value, Markers>,
    /// Whether the markers may be examined.
    pub(super) are_known: bool,
    /// For each block, its markers in order.
    by_block: Vec<Vec<Marker>>,
}

#[derive(Clone, Copy)]
struct Marker {
    call: Call,
    object: Value,
    is_start: bool,
}

impl Lifetimes {
    pub(super) fn of(function: Function, flow: &Flow) -> Self {
        let mut objects: HashMap<Value, Markers> = HashMap::new();
        let mut by_block: Vec<Vec<Marker>> = vec![Vec::new(); flow.blocks.len()];
        for (call, object) in
            function.calls().filter_map(|call| Some((call, call.marked_object()?)))
        {
            let (block, is_start) =
                (flow.node(call.block()), call.is_intrinsic("llvm.lifetime.start"));
            by_block[block].push(Marker { call, object, is_start });
            let markers = objects.entry(object).or_default();
            markers.calls.push(call);
            markers.last.insert(block, is_start);
        }
        // A marker on anything else may stand for any object, so then we can tell nothing.
        let is_static = |object: &Value| object.is_static_alloca();
        let steps = objects.len() * by_block.iter().map(|markers| markers.len() + 1).sum::<usize>();
        Self { are_known: objects.keys().all(is_static) && steps <= MOST_STEPS, objects, by_block }
    }

    /// The starts of lifetimes, its own included, at which `object` may be alive. Two objects are
    /// alive at once only if they have one in common. `None` if it is alive throughout.
    pub(super) fn starts_within(&self, object: Value, flow: &Flow) -> Option<HashSet<Call>> {
        let last = &self.objects.get(&object)?.last;
        let entered: HashSet<usize> = liveness::object_range(&flow.graph, last).collect();
        let mut starts: HashSet<Call> = HashSet::new();
        for &block in entered.iter().chain(last.keys()) {
            let mut is_alive = entered.contains(&block);
            for marker in &self.by_block[block] {
                is_alive = if marker.object == object { marker.is_start } else { is_alive };
                starts.extend((is_alive && marker.is_start).then_some(marker.call));
            }
        }
        (!starts.is_empty()).then_some(starts)
    }
}

impl Markers {
    pub(super) fn erase(&self) {
        self.calls.iter().for_each(|call| call.instruction().erase());
    }
}

/// Erases the markers of each object that may be alive on entry to one of `points`. They would let
/// the backend give its memory to another object between the end of its scope and a longjmp back
/// into it. To erase too many only costs stack.
pub(super) fn drop_spanning(function: Function, flow: &Flow, points: impl Iterator<Item = Block>) {
    let points: HashSet<usize> = points.map(|point| flow.node(point)).collect();
    let lifetimes = Lifetimes::of(function, flow);
    for markers in lifetimes.objects.values() {
        let mut range = liveness::object_range(&flow.graph, &markers.last);
        if !lifetimes.are_known || range.any(|block| points.contains(&block)) {
            markers.erase();
        }
    }
}
