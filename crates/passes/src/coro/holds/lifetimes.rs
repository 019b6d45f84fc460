//! Where an alloca holds something that will be read, before the optimiser has run.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::analysis::crossing::Point;
use crate::analysis::flow::Flow;
use crate::analysis::graph::Graph;
use crate::coro::keep;
use crate::coro::watch::lost_stores;
use wasmlower_ir::{Function, Instruction, Opcode, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// Its lifetime starts or ends.
    Marker,
    /// All of it is overwritten.
    Assignment,
    /// Anything else, which may both read and write.
    Use,
}

pub(super) struct Lifetimes {
    flow: Flow,
    predecessors: Graph,
    points: HashMap<Instruction, Point>,
}

impl Lifetimes {
    pub(super) fn of(coroutine: Function) -> Self {
        let flow = Flow::of(coroutine);
        Self { predecessors: flow.graph.reversed(), points: flow.points(), flow }
    }

    /// For each of `places`, whether `object` may have been written before, and be read after.
    pub(super) fn is_live(&self, object: Value, places: &[Instruction]) -> Vec<bool> {
        let accesses = self.accesses_to(object);
        let (start, end) = (|block| Point { block, index: 0 }, |block| Point { block, index: !0 });
        let last = |at: Point| accesses.range(start(at.block)..at).next_back().map(|(_, &a)| a);
        let next = |at: Point| accesses.range(at..end(at.block)).next().map(|(_, &a)| a);
        let blocks: HashSet<usize> = accesses.keys().map(|point| point.block).collect();
        let spread = |graph: &Graph, is_source: &dyn Fn(usize) -> bool| -> HashSet<usize> {
            let sources = blocks.iter().copied().filter(|&block| is_source(block));
            let roots = sources.flat_map(|block| graph.successors(block)).collect();
            graph.spread(roots, |block| !blocks.contains(&block)).collect()
        };
        let written_on_entry = spread(&self.flow.graph, &|b| last(end(b)) != Some(Access::Marker));
        let read_on_exit = spread(&self.predecessors, &|b| next(start(b)) == Some(Access::Use));

        let is_live_at = |at: Point| {
            last(at).map_or(written_on_entry.contains(&at.block), |a| a != Access::Marker)
                && next(at).map_or(read_on_exit.contains(&at.block), |a| a == Access::Use)
        };
        places.iter().map(|place| is_live_at(self.points[place])).collect()
    }

    fn accesses_to(&self, object: Value) -> BTreeMap<Point, Access> {
        let size = object.as_instruction().and_then(Instruction::allocated_size);
        let mut accesses: BTreeMap<Point, Access> = BTreeMap::new();
        for (user, operand) in lost_stores::uses_through_offsets(object) {
            let (module, point) = (user.function().module(), self.points[&user]);
            let is_whole = |value: Value| {
                !value.ty().is_scalable() && Some(module.stored_size_of(value.ty())) == size
            };
            if user.as_call().is_some_and(|call| call.marked_object().is_some()) {
                accesses.insert(point, Access::Marker);
            } else if (user.opcode(), operand) == (Opcode::Store, 1) && is_whole(user.operand(0)) {
                accesses.insert(point, Access::Assignment);
            } else if !keep::is_escape(user) {
                accesses.insert(point, Access::Use);
            }
            // clang loads `this` just once, at the start.
            if user.is_plain_load() && point.block == 0 {
                let later = user.value().uses().into_iter().map(|(user, _)| self.points[&user]);
                accesses.extend(later.map(|point| (point, Access::Use)));
            }
        }
        accesses
    }
}
