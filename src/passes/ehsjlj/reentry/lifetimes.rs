//! Stack objects that are alive at a point.
//!
//! Their markers would let the backend give their memory to another object between the end of
//! their scope and a longjmp back into it, and let the outliner move them to the inner frame.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::analysis::liveness;
use crate::ir::{Block, Call, Function, Value};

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
    for call in function.calls().filter(|call| call.is_intrinsic("llvm.lifetime.")) {
        let object = *call.arguments().last().expect("a marker names its object");
        let markers = objects.entry(object).or_default();
        markers.calls.push(call);
        markers.last.insert(flow.node(call.block()), call.is_intrinsic("llvm.lifetime.start"));
    }

    // A marker on anything else may stand for any object, so then we can tell nothing.
    let is_static = |object: &Value| object.as_instruction().is_some_and(|i| i.is_static_alloca());
    let all_static = objects.keys().all(is_static);
    for markers in objects.values() {
        let mut range = liveness::object_range(&flow.graph, &markers.last);
        if !all_static || range.any(|block| points.contains(&block)) {
            markers.calls.iter().for_each(|call| call.instruction().erase());
        }
    }
}
