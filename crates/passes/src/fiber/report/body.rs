//! One function, indexed for following values through its registers and its memory.

use std::collections::HashMap;

use super::places::{Path, Place, Places};
use crate::analysis::crossing::{Crossings, Point};
use crate::analysis::flow::Flow;
use crate::fiber::suspends::Suspends;
use wasmlower_ir::{Call, Function, Instruction, Opcode, Value};

/// What an instruction does with the memory at one of its operands.
#[derive(Clone, Copy)]
pub(super) enum Access {
    Load {
        size: u64,
    },
    CopyFrom {
        size: u64,
    },
    Overwrite {
        size: u64,
    },
    /// The address is this argument of a function whose body we can follow.
    Lend {
        parameter: Value,
    },
    Return,
}

/// An access to what a place holds.
pub(super) struct Encounter {
    pub(super) instruction: Instruction,
    pub(super) access: Access,
    /// From the address that is accessed to the place.
    pub(super) path: Path,
    pub(super) suspend: Option<Instruction>,
}

pub(super) struct Body {
    pub(super) places: Places,
    crossings: Crossings,
    points: HashMap<Instruction, Point>,
    suspends: HashMap<Point, Instruction>,
    /// By the root of their place, in function order.
    accesses: HashMap<Value, Vec<(Instruction, Place, Access)>>,
    returns: Vec<Instruction>,
}

impl Body {
    pub(super) fn of(function: Function, suspends: &Suspends) -> Self {
        let (flow, places) = (Flow::of(function), Places::of(function));
        let points = flow.points();
        let mut accesses: HashMap<Value, Vec<(Instruction, Place, Access)>> = HashMap::new();
        for instruction in function.instructions() {
            for (address, access) in accesses_by(instruction, suspends) {
                if let Some(place) = places.at(address) {
                    accesses.entry(place.root).or_default().push((instruction, place, access));
                }
            }
        }
        let suspends: Vec<(Point, Instruction)> =
            function.instructions().filter(|&i| suspends.at(i)).map(|i| (points[&i], i)).collect();
        let crossings =
            Crossings::new(flow.graph, suspends.iter().map(|&(point, _)| point).collect());
        let returns = function.instructions().filter(|i| i.opcode() == Opcode::Ret).collect();
        Self {
            places,
            crossings,
            points,
            suspends: suspends.into_iter().collect(),
            accesses,
            returns,
        }
    }

    /// Each use of an instruction or a parameter, with a suspend that may come before it.
    pub(super) fn uses_of(&self, value: Value) -> Vec<((Instruction, u32), Option<Instruction>)> {
        let definition = self.point_of(value.as_instruction());
        let uses = value.uses();
        let point =
            |&(user, operand): &(Instruction, u32)| self.points[&user.place_of_use(operand)];
        let points: Vec<Point> = uses.iter().map(point).collect();
        let reached = self.crossings.marks_passed(definition, &[definition], &points);
        let fates = uses.into_iter().zip(reached);
        fates
            .filter_map(|(use_, fate)| Some((use_, fate?.map(|mark| self.suspends[&mark]))))
            .collect()
    }

    /// What may happen to the value that `place` holds after `start`, or on entry to the function,
    /// until it is overwritten or lent to a callee.
    pub(super) fn encounters(&self, place: &Place, start: Option<Instruction>) -> Vec<Encounter> {
        let mut found: Vec<(Instruction, Access, Path)> = Vec::new();
        let mut ends: Vec<Point> = Vec::new();
        for (instruction, accessed, access) in self.accesses.get(&place.root).into_iter().flatten()
        {
            let Some(path) = place.path_from(accessed) else { continue };
            match *access {
                Access::Load { size } | Access::CopyFrom { size } | Access::Overwrite { size }
                    if path[0] as u64 >= size => {}
                Access::Overwrite { .. } => ends.push(self.points[instruction]),
                _ => {
                    ends.extend(
                        matches!(access, Access::Lend { .. }).then(|| self.points[instruction]),
                    );
                    found.push((*instruction, *access, path));
                }
            }
        }
        found.extend(self.returns.iter().map(|&end| (end, Access::Return, place.path.clone())));

        let points: Vec<Point> =
            found.iter().map(|(instruction, ..)| self.points[instruction]).collect();
        let reached = self.crossings.marks_passed(self.point_of(start), &ends, &points);
        let encounter = |((instruction, access, path), fate): (_, Option<Option<Point>>)| {
            Some(Encounter {
                instruction,
                access,
                path,
                suspend: fate?.map(|mark| self.suspends[&mark]),
            })
        };
        found.into_iter().zip(reached).filter_map(encounter).collect()
    }

    fn point_of(&self, instruction: Option<Instruction>) -> Point {
        instruction.map_or(Point::ENTRY, |instruction| self.points[&instruction])
    }
}

fn accesses_by(instruction: Instruction, suspends: &Suspends) -> Vec<(Value, Access)> {
    let module = instruction.function().module();
    let size_of =
        |value: Value| if value.ty().is_scalable() { 0 } else { module.stored_size_of(value.ty()) };
    match instruction.opcode() {
        Opcode::Load => {
            vec![(instruction.operand(0), Access::Load { size: size_of(instruction.value()) })]
        }
        Opcode::Store => vec![(
            instruction.operand(1),
            Access::Overwrite { size: size_of(instruction.operand(0)) },
        )],
        _ => instruction.as_call().map(|call| accesses_by_call(call, suspends)).unwrap_or_default(),
    }
}

fn accesses_by_call(call: Call, suspends: &Suspends) -> Vec<(Value, Access)> {
    let arguments = call.arguments();
    if let Some(object) = call.marked_object() {
        return vec![(object, Access::Overwrite { size: u64::MAX })];
    }
    if call.is_intrinsic("llvm.mem")
        && let [to, from, size, ..] = arguments[..]
    {
        let copy = size.as_number().map(|size| (from, Access::CopyFrom { size }));
        let size = size.as_number().unwrap_or(u64::MAX);
        return copy.into_iter().chain([(to, Access::Overwrite { size })]).collect();
    }
    let callee = call.called_function().filter(|&f| !f.is_declaration() && !suspends.is_point(f));
    let mut parameters = callee.into_iter().flat_map(Function::parameters);
    // Code that we cannot see may well assign to a variable whose address it is given.
    let access = |argument: Value| {
        (
            argument,
            parameters
                .next()
                .map_or(Access::Overwrite { size: 1 }, |parameter| Access::Lend { parameter }),
        )
    };
    arguments.into_iter().map(access).collect()
}
