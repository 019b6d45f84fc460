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

#[derive(Clone, PartialEq, Eq, Hash)]
struct Part {
    /// The places in payloads that lead to a nested exception. Empty for the outermost.
    path: Vec<usize>,
    /// One of its plain values, or `None` for its tag.
    field: Option<Slot>,
}

/// Where a value of a payload goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Plain(Slot),
    /// It is an exception, and so many come before it.
    Nested(usize),
}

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

fn places(module: &Module, tag: u32) -> Vec<Place> {
    let plain = |ty: &ValType| if is_exception(*ty) { ValType::EXNREF } else { nullable(*ty) };
    let types: Vec<ValType> = module.payload_of(tag).iter().map(plain).collect();
    let place =
        |slot: Slot| if is_exception(slot.0) { Place::Nested(slot.1) } else { Place::Plain(slot) };
    slots(&types).into_iter().map(place).collect()
}

/// The first is the outermost tag.
fn parts(module: &Module) -> Vec<Part> {
    let (mut fields, mut nested): (Vec<Option<Slot>>, Vec<usize>) = (vec![None], Vec::new());
    for place in BTreeSet::from_iter(module.tags().flat_map(|tag| places(module, tag))) {
        match place {
            Place::Plain(slot) => fields.push(Some(slot)),
            Place::Nested(place) => nested.push(place),
        }
    }
    let (mut parts, mut paths): (Vec<Part>, Vec<Vec<usize>>) = (Vec::new(), vec![Vec::new()]);
    while let Some(first) = paths.first()
        && (first.len() <= 1 || parts.len() + paths.len() * fields.len() <= MOST_PARTS)
    {
        for path in std::mem::take(&mut paths) {
            parts.extend(fields.iter().map(|&field| Part { path: path.clone(), field }));
            paths.extend(nested.iter().map(|&place| [&path[..], &[place]].concat()));
        }
    }
    parts
}

impl State {
    pub(super) fn new(module: &mut Module) -> Self {
        let parts = parts(module);
        let types: Vec<ValType> =
            parts.iter().map(|part| part.field.map_or(ValType::I32, |slot| slot.0)).collect();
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

    /// Whether a function or a block now has several results where it had one.
    pub(super) fn needs_multivalue(&self) -> bool {
        self.taker.is_some() && self.types.len() > 1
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
                Place::Plain(slot) => {
                    code.push(Plain::GlobalGet(self.plain_global(slot)));
                    code.extend((!has_zero(ty)).then_some(Plain::RefAsNonNull));
                }
                Place::Nested(place) => {
                    code.extend(self.parts.iter().zip(&self.types).map(|(part, &ty)| {
                        self.nested_global(place, part).map_or(zero(ty), Plain::GlobalGet)
                    }));
                }
            }
        }
        code
    }

    /// For a part of the exception at this place of the payload. `None` if that lies too deep.
    fn nested_global(&self, place: usize, part: &Part) -> Option<u32> {
        self.globals
            .get(&Part { path: [&[place], &part.path[..]].concat(), field: part.field })
            .copied()
    }

    fn plain_global(&self, slot: Slot) -> u32 {
        self.globals[&Part { path: Vec::new(), field: Some(slot) }]
    }

    /// A call that takes the payload, and puts a new exception in flight.
    pub(super) fn throw(&mut self, module: &mut Module, tag: u32) -> Op {
        use Plain::*;
        if let Some(&known) = self.throwers.get(&tag) {
            return Op::call(known);
        }
        let (mut body, mut parameters) =
            (Body::new(&self.expanded(module.payload_of(tag))), (0..).map(LocalGet));
        for part in self.parts.iter().filter(|part| part.field.is_none()) {
            body.extend([
                I32Const(if part.path.is_empty() { tag as i32 + 1 } else { 0 }),
                GlobalSet(self.globals[part]),
            ]);
        }
        for place in places(module, tag) {
            match place {
                Place::Plain(slot) => {
                    _ = body.extend(parameters.next()).push(GlobalSet(self.plain_global(slot)));
                }
                Place::Nested(place) => {
                    for (part, value) in self.parts.iter().zip(&mut parameters) {
                        match self.nested_global(place, part) {
                            Some(global) => _ = body.extend([value, GlobalSet(global)]),
                            None if part.field.is_none() => {
                                _ = body.push(value).push_if([Unreachable]);
                            }
                            None => {}
                        }
                    }
                }
            }
        }
        let thrower = module.add_body("exceptions.throw", &[], body.end());
        self.throwers.insert(tag, thrower);
        Op::call(thrower)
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
