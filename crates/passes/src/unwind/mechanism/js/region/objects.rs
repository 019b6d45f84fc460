//! Moves a function's stack objects into one frame, so that outlined code needs only one pointer.
//!
//! The backend overlaps objects whose lifetime markers show that they are never alive together.
//! Markers cannot follow an object into an outlined function, so this module overlaps the objects
//! itself. Otherwise frames would grow several times over.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::unwind::frame::Frame;
use crate::unwind::lifetimes::{Lifetimes, Markers};
use wasmlower_ir::{Builder, Call, Function, Instruction, Value};

/// Memory for objects of which no two are alive at once.
struct SharedSlot {
    offset: u64,
    alignment: u32,
    starts: HashSet<Call>,
}

/// Replaces the static `alloca`s of `function` by offsets in a new frame. `Lifetimes::are_known`
/// must hold for the function.
pub(in super::super) fn gather_objects(function: Function) -> Frame {
    let flow = Flow::of(function);
    let lifetimes = Lifetimes::of(function, &flow);
    let mut objects: Vec<Instruction> =
        function.entry().instructions().filter(|object| object.is_static_alloca()).collect();
    // Largest first, so that a slot is large enough for every later object that shares it.
    objects.sort_by_key(|&object| Reverse(size_of(object)));

    let mut frame = Frame::new(function, "frame");
    let mut offsets: Vec<(Instruction, u64)> = Vec::new();
    let mut slots: Vec<SharedSlot> = Vec::new();
    for object in objects {
        let (size, alignment) = (size_of(object), object.alignment());
        let offset = match lifetimes.starts_within(object.value(), &flow) {
            None => frame.reserve(size, alignment),
            Some(starts) => {
                let is_free = |slot: &SharedSlot| {
                    slot.alignment >= alignment && slot.starts.is_disjoint(&starts)
                };
                let index = slots.iter().position(is_free).unwrap_or_else(|| {
                    let offset = frame.reserve(size, alignment);
                    slots.push(SharedSlot { offset, alignment, starts: HashSet::new() });
                    slots.len() - 1
                });
                slots[index].starts.extend(starts);
                slots[index].offset
            }
        };
        offsets.push((object, offset));
    }
    lifetimes.objects.values().for_each(Markers::erase);
    for (object, offset) in offsets {
        relocate(object, frame.address(), offset);
    }
    frame
}

/// Never 0, because distinct objects must have distinct addresses.
fn size_of(object: Instruction) -> u64 {
    let count = object.operand(0).as_number().expect("the `alloca` is static");
    (object.allocated_size().expect("Wasm has no scalable vectors") * count).max(1)
}

/// Computes the address anew at each use, so that only `base` has to enter a region.
fn relocate(object: Instruction, base: Value, offset: u64) {
    // A phi must have one value for all the edges from one block.
    let mut addresses: HashMap<Instruction, Value> = HashMap::new();
    for (user, operand) in object.value().uses() {
        let place = user.place_of_use(operand);
        let address =
            addresses.entry(place).or_insert_with(|| Builder::before(place).offset(base, offset));
        user.set_operand(operand, *address);
    }
    let for_records = Builder::before(object).offset(base, offset);
    object.replace_with(for_records);
    if for_records != base {
        for_records.as_instruction().expect("`base` is no constant").erase_but_keep_records();
    }
}
