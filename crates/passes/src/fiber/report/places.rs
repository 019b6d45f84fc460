//! Where a function keeps pointers in memory, and when it reads them back.

use std::collections::HashMap;

use crate::analysis::crossing::{Crossings, Point};
use crate::analysis::flow::Flow;
use crate::fiber::suspends::Suspends;
use wasmlower_ir::{Function, Instruction, Module, Opcode, Value};

/// The most offsets in a [`Place`]. Each pointer that is followed takes one, and
/// `task->context->cache` follows two.
const MOST_STEPS: usize = 4;

/// A memory location, named by a chain of offsets from `root` with a load between each two. The
/// offset that is applied last comes first in the list.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) root: Value,
    offsets: Vec<i64>,
}

impl Place {
    pub(super) fn at(address: Value, module: Module) -> Self {
        let (root, offset) = address.base_and_offset(module);
        let mut place = Self { root, offsets: vec![offset] };
        while let Some(load) = place.root.as_instruction().filter(|i| i.opcode() == Opcode::Load)
            && place.offsets.len() < MOST_STEPS
        {
            let (root, offset) = load.operand(0).base_and_offset(module);
            place.root = root;
            place.offsets.push(offset);
        }
        place
    }
}

#[derive(Default)]
struct Traffic {
    loads: Vec<Instruction>,
    /// Stores, and calls that are given the place's address.
    overwrites: Vec<Point>,
}

/// One function, indexed for following values through it.
pub(super) struct Body {
    crossings: Crossings,
    points: HashMap<Instruction, Point>,
    traffic: HashMap<Place, Traffic>,
}

impl Body {
    pub(super) fn of(function: Function, suspends: &Suspends) -> Self {
        let (flow, module) = (Flow::of(function), function.module());
        let pointer = module.pointer();
        let points = flow.points();
        let mut traffic: HashMap<Place, Traffic> = HashMap::new();
        let mut marked: Vec<Point> = Vec::new();
        for instruction in function.instructions() {
            let point = points[&instruction];
            marked.extend(suspends.at(instruction).then_some(point));
            let written = match instruction.opcode() {
                Opcode::Load if instruction.ty() == pointer => {
                    let place = Place::at(instruction.operand(0), module);
                    traffic.entry(place).or_default().loads.push(instruction);
                    continue;
                }
                Opcode::Store => vec![instruction.operand(1)],
                _ => instruction.as_call().map(|call| call.arguments()).unwrap_or_default(),
            };
            for address in written.into_iter().filter(|address| address.ty() == pointer) {
                traffic.entry(Place::at(address, module)).or_default().overwrites.push(point);
            }
        }
        Self { crossings: Crossings::new(flow.graph, marked), points, traffic }
    }

    /// Each use of an instruction or a parameter, with whether a suspend may come before it.
    pub(super) fn uses_of(&self, value: Value) -> Vec<((Instruction, u32), bool)> {
        let definition = value.as_instruction().map_or(Point::ENTRY, |i| self.points[&i]);
        let uses = value.uses();
        let point =
            |&(user, operand): &(Instruction, u32)| self.points[&user.place_of_use(operand)];
        let points: Vec<Point> = uses.iter().map(point).collect();
        let reached = self.crossings.reach(definition, &[definition], &points);
        uses.into_iter().zip(reached).filter_map(|(use_, fate)| Some((use_, fate?))).collect()
    }

    /// Each load that may read what `store` writes to `place`, with whether a suspend may come
    /// between the two.
    pub(super) fn loads_after(&self, store: Instruction, place: &Place) -> Vec<(Value, bool)> {
        let Some(Traffic { loads, overwrites }) = self.traffic.get(place) else {
            return Vec::new();
        };
        let points: Vec<Point> = loads.iter().map(|load| self.points[load]).collect();
        let reached = self.crossings.reach(self.points[&store], overwrites, &points);
        loads.iter().zip(reached).filter_map(|(load, fate)| Some((load.value(), fate?))).collect()
    }
}
