//! Names for memory locations, by which two accesses in unoptimised code can be seen to be the same.

use std::collections::HashMap;
use std::iter::once;

use wasmlower_ir::{Function, Instruction, Module, Opcode, Value};

/// The most offsets in a [`Place`]. Each pointer that is followed takes one, and
/// `task->context->cache` follows two.
const MOST_OFFSETS: usize = 4;
/// The most loads that are looked through, those of [`Places::copies`] included.
const MOST_LOADS: usize = 16;

/// A memory location, named by a chain of offsets from `root` with a load between each two.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) root: Value,
    pub(super) path: Path,
}

/// Never empty.
pub(super) type Path = Vec<i64>;

impl Place {
    /// The way to this place from the address of `start`, if it lies at or after that.
    pub(super) fn path_from(&self, start: &Self) -> Option<Path> {
        let (last, leading) = start.path.split_last()?;
        let (first, rest) = self.path.strip_prefix(leading)?.split_first()?;
        (self.root == start.root && first >= last)
            .then(|| once(first - last).chain(rest.iter().copied()).collect())
    }

    /// The reverse of [`Self::path_from`].
    pub(super) fn follow(&self, path: &[i64]) -> Option<Self> {
        let ((last, leading), (first, rest)) = (self.path.split_last()?, path.split_first()?);
        let path: Path = [leading, &[last.checked_add(*first)?], rest].concat();
        (path.len() <= MOST_OFFSETS).then_some(Self { root: self.root, path })
    }
}

pub(super) struct Places {
    module: Module,
    /// The allocas that only ever hold one pointer, such as a parameter, with that pointer.
    copies: HashMap<Value, Value>,
}

impl Places {
    pub(super) fn of(function: Function) -> Self {
        let objects =
            function.entry().instructions().map(Instruction::value).filter(|v| v.is_alloca());
        let copies = objects.filter_map(|object| Some((object, only_value_of(object)?))).collect();
        Self { module: function.module(), copies }
    }

    /// `None` unless `address` is a pointer.
    pub(super) fn at(&self, mut address: Value) -> Option<Place> {
        (address.ty() == self.module.pointer()).then_some(())?;
        let (mut path, mut offset) = (Path::new(), 0_i64);
        for _ in 0..MOST_LOADS {
            let (base, step) = address.base_and_offset(self.module);
            (address, offset) = (base, offset.wrapping_add(step));
            let Some(load) = base.as_instruction().filter(|i| i.opcode() == Opcode::Load) else {
                break;
            };
            match self.copies.get(&load.operand(0)).filter(|copy| copy.ty() == base.ty()) {
                Some(&original) => address = original,
                None if path.len() + 1 == MOST_OFFSETS || load.operand(0).ty() != base.ty() => {
                    break;
                }
                None => {
                    path.insert(0, offset);
                    (address, offset) = (load.operand(0), 0);
                }
            }
        }
        path.insert(0, offset);
        Some(Place { root: address, path })
    }
}

fn only_value_of(object: Value) -> Option<Value> {
    let is_harmless = |user: Instruction| {
        user.opcode() == Opcode::Load
            || user.as_call().is_some_and(|call| call.marked_object().is_some())
    };
    let mut others = object.uses().into_iter().filter(|&(user, _)| !is_harmless(user));
    match (others.next()?, others.next()) {
        ((store, 1), None) if store.opcode() == Opcode::Store => Some(store.operand(0)),
        _ => None,
    }
}
