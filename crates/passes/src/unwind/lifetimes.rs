//! Works out from the `llvm.lifetime` markers where each stack object is alive.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use wasmlower_ir::{Block, Call, Function, Value};

/// The analysis costs about objects × (blocks + markers) steps. Above this limit it is skipped.
const MOST_STEPS: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Markers {
    calls: Vec<Call>,
    /// For each block that has a marker of the object, whether the last one is a `lifetime.start`.
    last: HashMap<usize, bool>,
}

pub(super) struct Lifetimes {
    pub(super) objects: HashMap<Value, Markers>,
    /// False if the function is too large to analyse, or if a marker's object is not a static
    /// `alloca`.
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
        // A marker on anything but a static `alloca` may refer to any object.
        let is_static = |object: &Value| object.is_static_alloca();
        let steps = objects.len() * by_block.iter().map(|markers| markers.len() + 1).sum::<usize>();
        Self { are_known: objects.keys().all(is_static) && steps <= MOST_STEPS, objects, by_block }
    }

    /// The `lifetime.start` calls, of any object, at which `object` may be alive. Two objects can
    /// be alive at the same time only if their sets intersect. Returns `None` if `object` is alive
    /// throughout the function.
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

/// Erases the lifetime markers of each object that may be alive at one of the re-entry `points`.
///
/// The markers would let the backend reuse the object's memory between the end of its scope and a
/// longjmp back into that scope. Erasing too many is safe, and only makes the frame larger.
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
