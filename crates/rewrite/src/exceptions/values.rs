//! Rewrites the instructions that move or test a reference to an exception, for its parts.

use std::collections::HashMap;

use anyhow::{Result, bail};
use wasm_encoder::{AbstractHeapType, HeapType, ValType};
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::types::{is_exception, is_exception_heap};
use wasmlower_wasm::{Body, Op, Plain, ReferenceTest};

use super::state::State;

pub(super) struct Values {
    /// The new index of each local of the input. Only a parameter that is an exception moves any.
    indices: Vec<u32>,
    /// For those that are exceptions, a local for each part.
    parts: HashMap<u32, Vec<u32>>,
    /// Locals that hold an operand for a moment.
    spares: Vec<Vec<u32>>,
}

impl Values {
    /// Also returns an empty body with the new locals.
    pub(super) fn new(old: &Body, state: &State) -> (Self, Body) {
        let (mut new, mut indices, mut parts) = (old.blank(), Vec::new(), HashMap::new());
        new.locals.clear();
        for (local, &ty) in (0..).zip(&old.locals) {
            indices.push(new.locals.len() as u32);
            if is_exception(ty) {
                let count = if (local as usize) < old.parameters { state.types().len() } else { 1 };
                parts.insert(
                    local,
                    Vec::from_iter(state.types()[..count].iter().map(|&ty| new.add_local(ty))),
                );
            } else {
                new.add_local(ty);
            }
        }
        new.parameters = state.expanded(&old.locals[..old.parameters]).len();
        for local in old.parameters as u32..old.locals.len() as u32 {
            if let Some(parts) = parts.get_mut(&local) {
                parts.extend(state.types()[1..].iter().map(|&ty| new.add_local(ty)));
            }
        }
        (Self { indices, parts, spares: Vec::new() }, new)
    }

    /// Adds what takes the place of `op`, whose last operand may be an exception.
    pub(super) fn lower(
        &mut self,
        op: Op,
        takes_exception: bool,
        state: &State,
        code: &mut Body,
    ) -> Result<()> {
        use Plain::*;
        let drops = |count: usize| std::iter::repeat_n(Drop, count);
        let width = state.types().len();
        match op {
            Op::Plain(LocalGet(local)) => code.extend(get(self.locals(&local), LocalGet)),
            Op::Plain(LocalSet(local)) => code.extend(set(self.locals(&local), LocalSet)),
            Op::Plain(LocalTee(local)) => {
                let (&first, rest) = self.locals(&local).split_first().expect("it has a tag");
                code.extend(set(rest, LocalSet)).push(LocalTee(first)).extend(get(rest, LocalGet))
            }
            Op::Plain(GlobalGet(global)) if state.split_globals.contains_key(&global) => {
                code.extend(get(&state.split_globals[&global], GlobalGet))
            }
            Op::Plain(GlobalSet(global)) if takes_exception => {
                code.extend(set(&state.split_globals[&global], GlobalSet))
            }
            Op::Plain(RefNull(heap)) if is_exception_heap(heap) => {
                code.extend(state.types().iter().copied().map(zero))
            }
            Op::Plain(TypedSelect(ty)) if is_exception(ty) => {
                let [first, second, condition] = [0, 1, 2].map(|at| self.spare(at, state, code));
                code.push(LocalSet(condition[0]))
                    .extend(set(&second, LocalSet))
                    .extend(set(&first, LocalSet));
                for (at, &ty) in state.types().iter().enumerate() {
                    code.extend([first[at], second[at], condition[0]].map(LocalGet));
                    code.push(if let ValType::Ref(_) = ty { TypedSelect(ty) } else { Select });
                }
                code
            }
            op if !takes_exception => code.push(op),
            Op::Plain(Drop) => code.extend(drops(width)),
            Op::Plain(RefIsNull) => code.extend(drops(width - 1)).push(I32Eqz),
            Op::Br(_) | Op::Plain(Return | Unreachable | Nop) | Op::TailCall(_) => code.push(op),
            _ => return test(op, &self.spare(0, state, code), code),
        };
        Ok(())
    }

    fn locals(&self, old: &u32) -> &[u32] {
        self.parts
            .get(old)
            .map_or(std::slice::from_ref(&self.indices[*old as usize]), Vec::as_slice)
    }

    fn spare(&mut self, at: usize, state: &State, code: &mut Body) -> Vec<u32> {
        while self.spares.len() <= at {
            self.spares.push(state.types().iter().map(|&ty| code.add_local(ty)).collect());
        }
        self.spares[at].clone()
    }
}

/// Adds what takes the place of a test or a cast. The exception is moved to `spare` meanwhile.
fn test(op: Op, spare: &[u32], code: &mut Body) -> Result<()> {
    use Plain::*;
    let (parts, tag) = (get(spare, LocalGet), LocalGet(spare[0]));
    // There are only two such heap types. Every exception is an `exn`, and none is a `noexn`.
    let is = |nullable: bool, heap: HeapType| {
        let is_exn = matches!(heap, HeapType::Abstract { ty: AbstractHeapType::Exn, .. });
        [I32Const(is_exn.into()), I32Const(nullable.into()), LocalGet(spare[0]), Select]
    };
    code.extend(set(spare, LocalSet));
    match op {
        Op::Plain(RefTestNonNull(heap)) => code.extend(is(false, heap)),
        Op::Plain(RefTestNullable(heap)) => code.extend(is(true, heap)),
        Op::Plain(RefAsNonNull) => code.extend([tag, I32Eqz]).push_if([Unreachable]).extend(parts),
        Op::Plain(ref cast @ (RefCastNonNull(heap) | RefCastNullable(heap))) => {
            code.extend(is(matches!(cast, RefCastNullable(_)), heap));
            code.push(I32Eqz).push_if([Unreachable]).extend(parts)
        }
        Op::BrOn(label, ReferenceTest::Null) => {
            code.extend([tag, I32Eqz]).push(Op::BrIf(label)).extend(parts)
        }
        Op::BrOn(label, ReferenceTest::NonNull) => {
            code.extend(parts).push(tag).push(Op::BrIf(label)).extend(spare.iter().map(|_| Drop))
        }
        Op::BrOn(label, ReferenceTest::Cast { to, .. }) => {
            code.extend(parts).extend(is(to.nullable, to.heap_type)).push(Op::BrIf(label))
        }
        Op::BrOn(label, ReferenceTest::CastFail { to, .. }) => code
            .extend(parts)
            .extend(is(to.nullable, to.heap_type))
            .push(I32Eqz)
            .push(Op::BrIf(label)),
        _ => bail!(
            "an `exnref` is the operand of {op:?}, which cannot be lowered; keep it in a local"
        ),
    };
    Ok(())
}

pub(super) fn get(
    places: &[u32],
    op: fn(u32) -> Plain<'static>,
) -> impl Iterator<Item = Plain<'static>> {
    places.iter().copied().map(op)
}

pub(super) fn set(
    places: &[u32],
    op: fn(u32) -> Plain<'static>,
) -> impl Iterator<Item = Plain<'static>> {
    places.iter().rev().copied().map(op)
}
