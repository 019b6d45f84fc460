//! An exception as plain values, and the globals that hold the one in flight.
//!
//! Its *parts* are its tag's index plus one, or 0 for null, and then room for the payload of any tag. Such a
//! value is copied and never shared, so nothing is allocated or freed. Where a payload has an exception in
//! it, the parts have room for that too, down to some depth.

use std::collections::{BTreeSet, HashMap};

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::types::{has_zero, is_exception, nullable};
use wasmlower_wasm::{Body, Module, Op, Plain};

use crate::suspend::results::{Slot, slots};

/// Exceptions nest as deep as fits in this many parts, and at least once.
const MOST_PARTS: usize = 64;

/// The places in the payloads that lead to a nested exception, and one of its values. `None` is its tag.
type Part = (Vec<usize>, Option<Slot>);

pub(super) struct State {
    parts: Vec<Part>,
    types: Vec<ValType>,
    globals: HashMap<Part, u32>,
    /// The global of the first part. It is 0 unless an exception is in flight.
    pub(super) thrown: u32,
    throwers: HashMap<u32, u32>,
    rethrower: Option<u32>,
    taker: Option<u32>,
    /// For each global of the input that holds an exception, one for each part.
    pub(super) split_globals: HashMap<u32, Vec<u32>>,
}

/// Where each value of a tag's payload goes. A nested exception has the number of its place.
fn places(module: &Module, tag: u32) -> Vec<Result<Slot, usize>> {
    let plain = |ty: &ValType| if is_exception(*ty) { ValType::EXNREF } else { nullable(*ty) };
    let types: Vec<ValType> = module.payload_of(tag).iter().map(plain).collect();
    slots(&types)
        .into_iter()
        .map(|slot| if is_exception(slot.0) { Err(slot.1) } else { Ok(slot) })
        .collect()
}

impl State {
    pub(super) fn new(module: &mut Module) -> Self {
        let places: BTreeSet<_> = module.tags().flat_map(|tag| places(module, tag)).collect();
        let fields: Vec<Option<Slot>> =
            [None].into_iter().chain(places.iter().filter_map(|p| p.ok()).map(Some)).collect();
        let nested: Vec<usize> = places.iter().filter_map(|place| place.err()).collect();
        let (mut parts, mut paths): (Vec<Part>, Vec<Vec<usize>>) = (Vec::new(), vec![Vec::new()]);
        while let Some(first) = paths.first()
            && (first.len() <= 1 || parts.len() + paths.len() * fields.len() <= MOST_PARTS)
        {
            parts.extend(
                paths.iter().flat_map(|path| fields.iter().map(|&field| (path.clone(), field))),
            );
            paths = paths
                .iter()
                .flat_map(|path| nested.iter().map(|&at| [&path[..], &[at]].concat()))
                .collect();
        }

        let types: Vec<ValType> =
            parts.iter().map(|part| part.1.map_or(ValType::I32, |slot| slot.0)).collect();
        let mut split_globals: HashMap<u32, Vec<u32>> = HashMap::new();
        for global in 0..module.global_count() {
            if is_exception(module.type_of_global(global)) {
                let rest = types[1..].iter().map(|&ty| module.add_global(ty));
                split_globals.insert(global, [global].into_iter().chain(rest).collect());
            }
        }
        let globals: HashMap<Part, u32> =
            parts.iter().cloned().zip(types.iter().map(|&ty| module.add_global(ty))).collect();
        let (thrown, (throwers, rethrower, taker)) = (globals[&parts[0]], Default::default());
        Self { parts, types, globals, thrown, throwers, rethrower, taker, split_globals }
    }

    /// Of the parts.
    pub(super) fn types(&self) -> &[ValType] {
        &self.types
    }

    /// Has parts in place of each exception.
    pub(super) fn expanded(&self, types: &[ValType]) -> Vec<ValType> {
        types
            .iter()
            .flat_map(|&ty| if is_exception(ty) { self.types.clone() } else { vec![ty] })
            .collect()
    }

    /// Pushes the exception in flight.
    pub(super) fn get(&self) -> impl Iterator<Item = Plain<'static>> {
        self.parts.iter().map(|part| Plain::GlobalGet(self.globals[part]))
    }

    /// Ends its flight.
    pub(super) fn clear(&self) -> [Plain<'static>; 2] {
        [Plain::I32Const(0), Plain::GlobalSet(self.thrown)]
    }

    /// Pushes its payload.
    pub(super) fn payload(&self, module: &Module, tag: u32) -> Vec<Plain<'static>> {
        let mut code: Vec<Plain> = Vec::new();
        for (place, &ty) in places(module, tag).into_iter().zip(module.payload_of(tag)) {
            match place {
                Ok(slot) => {
                    code.push(Plain::GlobalGet(self.globals[&(Vec::new(), Some(slot))]));
                    code.extend((!has_zero(ty)).then_some(Plain::RefAsNonNull));
                }
                Err(place) => code.extend(self.parts.iter().zip(&self.types).map(|(part, &ty)| {
                    self.nested_global(place, part).map_or(zero(ty), Plain::GlobalGet)
                })),
            }
        }
        code
    }

    /// For a part of the exception at this place of the payload. `None` if that lies too deep.
    fn nested_global(&self, place: usize, (path, field): &Part) -> Option<u32> {
        self.globals.get(&([&[place], &path[..]].concat(), *field)).copied()
    }

    /// A call that takes the payload, and puts a new exception in flight.
    pub(super) fn throw(&mut self, module: &mut Module, tag: u32) -> Op {
        use Plain::*;
        if let Some(&known) = self.throwers.get(&tag) {
            return Op::call(known);
        }
        let (mut body, mut parameters) =
            (Body::new(&self.expanded(module.payload_of(tag))), (0..).map(LocalGet));
        for part in self.parts.iter().filter(|(_, field)| field.is_none()) {
            body.extend([
                I32Const(if part.0.is_empty() { tag as i32 + 1 } else { 0 }),
                GlobalSet(self.globals[part]),
            ]);
        }
        for place in places(module, tag) {
            match place {
                Ok(slot) => {
                    _ = body
                        .extend(parameters.next())
                        .push(GlobalSet(self.globals[&(Vec::new(), Some(slot))]))
                }
                Err(place) => {
                    for (part, value) in self.parts.iter().zip(&mut parameters) {
                        match self.nested_global(place, part) {
                            Some(global) => _ = body.extend([value, GlobalSet(global)]),
                            None if part.1.is_none() => _ = body.push(value).push_if([Unreachable]),
                            None => {}
                        }
                    }
                }
            }
        }
        Op::call(*self.throwers.entry(tag).or_insert(module.add_body(
            "exceptions.throw",
            &[],
            body.end(),
        )))
    }

    /// A call that takes an exception, and puts it in flight again.
    pub(super) fn rethrow(&mut self, module: &mut Module) -> Op {
        Op::call(*self.rethrower.get_or_insert_with(|| {
            let mut body = Body::new(&self.types);
            body.extend([Plain::LocalGet(0), Plain::I32Eqz])
                .push_if([Plain::Unreachable])
                .push_parameters();
            body.extend(self.parts.iter().rev().map(|part| Plain::GlobalSet(self.globals[part])));
            module.add_body("exceptions.rethrow", &[], body.end())
        }))
    }

    /// A call that does as [`Self::get`] and [`Self::clear`].
    pub(super) fn take(&mut self, module: &mut Module) -> Op {
        let taker = self.taker.unwrap_or_else(|| {
            module.add_body(
                "exceptions.take",
                &self.types,
                Body::new(&[]).extend(self.get()).extend(self.clear()).end(),
            )
        });
        Op::call(*self.taker.insert(taker))
    }
}
