//! Where stack objects are alive, as their lifetime markers tell.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use crate::ir::{Block, Call, Function, Value};

/// Past this many objects times blocks, the markers go unexamined.
const MOST_STEPS: usize = 1 << 20;

#[derive(Default)]
pub(in crate::passes::ehsjlj) struct Markers {
    calls: Vec<Call>,
    /// For each block with a marker, whether its last is a start.
    last: HashMap<usize, bool>,
}

pub(in crate::passes::ehsjlj) struct Lifetimes {
    pub(in crate::passes::ehsjlj) objects: HashMap<Value, Markers>,
    /// Whether the markers may be examined.
    pub(in crate::passes::ehsjlj) are_known: bool,
}

impl Lifetimes {
    pub(in crate::passes::ehsjlj) fn of(function: Function, flow: &Flow) -> Self {
        let mut objects: HashMap<Value, Markers> = HashMap::new();
        for (call, object) in
            function.calls().filter_map(|call| Some((call, call.marked_object()?)))
        {
            let markers = objects.entry(object).or_default();
            markers.calls.push(call);
            markers.last.insert(flow.node(call.block()), call.is_intrinsic("llvm.lifetime.start"));
        }
        // A marker on anything else may stand for any object, so then we can tell nothing.
        let is_static =
            |object: &Value| object.as_instruction().is_some_and(|i| i.is_static_alloca());
        let are_known =
            objects.keys().all(is_static) && objects.len() * flow.blocks.len() <= MOST_STEPS;
        Self { objects, are_known }
    }
}

impl Markers {
    /// Without a start, the object is alive from the function's.
    pub(in crate::passes::ehsjlj) fn have_start(&self) -> bool {
        self.calls.iter().any(|call| call.is_intrinsic("llvm.lifetime.start"))
    }

    /// The blocks in any part of which the object may be alive.
    pub(in crate::passes::ehsjlj) fn blocks(&self, flow: &Flow) -> impl Iterator<Item = usize> {
        self.last.keys().copied().chain(liveness::object_range(&flow.graph, &self.last))
    }

    pub(in crate::passes::ehsjlj) fn erase(&self) {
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
