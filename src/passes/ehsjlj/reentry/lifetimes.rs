//! Stack objects that are alive at a point.
//!
//! Their markers would let the backend give their memory to another object between the end of
//! their scope and a longjmp back into it.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use crate::ir::{Block, Call, Function, Value};

/// Past this many objects times blocks, all markers go unexamined. That only costs stack.
const MOST_STEPS: usize = 1 << 20;

#[derive(Default)]
struct Markers {
    calls: Vec<Call>,
    /// For each block with a marker, whether its last is a start.
    last: HashMap<usize, bool>,
}

/// Erases the lifetime markers of each object that may be alive on entry to one of `points`.
pub(super) fn drop_spanning(function: Function, flow: &Flow, points: impl Iterator<Item = Block>) {
    let points: HashSet<usize> = points.map(|point| flow.node(point)).collect();
    let mut objects: HashMap<Value, Markers> = HashMap::new();
    for (call, object) in function.calls().filter_map(|call| Some((call, call.marked_object()?))) {
        let markers = objects.entry(object).or_default();
        markers.calls.push(call);
        markers.last.insert(flow.node(call.block()), call.is_intrinsic("llvm.lifetime.start"));
    }

    // A marker on anything else may stand for any object, so then we can tell nothing.
    let is_static = |object: &Value| object.as_instruction().is_some_and(|i| i.is_static_alloca());
    let examines = objects.keys().all(is_static) && objects.len() * flow.blocks.len() <= MOST_STEPS;
    for markers in objects.values() {
        let mut range = liveness::object_range(&flow.graph, &markers.last);
        if !examines || range.any(|block| points.contains(&block)) {
            markers.calls.iter().for_each(|call| call.instruction().erase());
        }
    }
}
