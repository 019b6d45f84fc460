//! A function's saved frame: the site's number, the locals that are live at any landing, and then the
//! runtime's trailer.
//!
//! The first of its `i32`s go through a pair of *helpers*, which all functions with as many share. Restored
//! values come back in globals, as a function may not have several results.

use std::collections::HashMap;

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::{Body, Module, Op, Plain};

use super::protocol::Protocol;
use crate::suspend::references::References;
use crate::suspend::results::Results;
use crate::suspend::stored::Stored;
use crate::suspend::{Prepared, Steps};

const MOST_IN_HELPER: usize = 12;

/// A local, and its offset.
type Field = (u32, Stored, u32);

pub(super) struct Frames<'a> {
    protocol: &'a Protocol,
    references: References,
    /// The one that saves and the one that restores, by how many locals they move.
    helpers: HashMap<usize, (Option<u32>, u32)>,
}

impl<'a> Frames<'a> {
    pub(super) fn new(protocol: &'a Protocol) -> Self {
        Self { protocol, references: References::default(), helpers: HashMap::new() }
    }

    /// `number` is that by which the scheduler will resume the function. Without helpers the code is larger
    /// and faster.
    pub(super) fn steps(
        &mut self,
        module: &mut Module,
        results: &mut Results,
        prepared: &mut Prepared,
        number: u32,
        has_helpers: bool,
    ) -> Steps {
        use Plain::*;
        let mut live = prepared.live.clone();
        live.sort_by_key(|&(_, ty)| ty != ValType::I32);
        let words = live.partition_point(|&(_, ty)| ty == ValType::I32);
        let (fields, size) = self.lay_out(module, &live);
        let (shared, own) =
            fields.split_at(if has_helpers { words.min(MOST_IN_HELPER) } else { 0 });
        let helpers = has_helpers.then(|| self.helpers(module, results, shared));

        // As the values outlast this call, an engine leaves them where they are at the sites. Otherwise it would
        // move them to the helper's registers at each.
        let mut save: Vec<Op> = vec![I32Const(size as i32).into(), I32Const(number as i32).into()];
        save.push(Op::call(self.protocol.save_frame));
        save.extend(shared.iter().map(|&(local, ..)| LocalGet(local).into()));
        save.extend(helpers.and_then(|(save, _)| save).map(Op::call));
        let address_type = module.address_type(self.protocol.memory);
        if own.is_empty() {
            save.push(Drop.into());
        } else {
            save.extend(store(own, prepared.body().add_local(address_type)));
        }

        let mut restore: Vec<Op> =
            own.iter().flat_map(|field| self.load(field, LocalSet(field.0))).collect();
        match helpers {
            Some((_, helper)) => restore.push(Op::call(helper)),
            None => restore.extend(self.take_site(module)),
        }
        for (at, &(local, ..)) in shared.iter().enumerate() {
            let carrier = results.carrier(module, (ValType::I32, at));
            restore.extend([GlobalGet(carrier), LocalSet(local)].map(Op::from));
        }

        let mut test: Vec<Op> = vec![GlobalGet(self.protocol.frame).into()];
        if address_type == ValType::I64 {
            test.extend([I64Const(0), I64Ne].map(Op::from));
        }
        Steps { test, save, restore, resume_callee: None, exceptions: None }
    }

    /// Also returns the frame's size.
    fn lay_out(&mut self, module: &mut Module, locals: &[(u32, ValType)]) -> (Vec<Field>, u32) {
        let (mut fields, mut size) = (Vec::new(), Stored::word(self.protocol.memory).size());
        for &(local, ty) in locals {
            let stored = Stored::new(module, &mut self.references, self.protocol.memory, ty);
            fields.push((local, stored, size));
            size += stored.size();
        }
        (fields, size + self.protocol.trailer_size)
    }

    fn helpers(
        &mut self,
        module: &mut Module,
        results: &mut Results,
        fields: &[Field],
    ) -> (Option<u32>, u32) {
        if let Some(&known) = self.helpers.get(&fields.len()) {
            return known;
        }
        let helpers = (
            (!fields.is_empty()).then(|| self.add_save(module, fields)),
            self.add_restore(module, results, fields),
        );
        *self.helpers.entry(fields.len()).or_insert(helpers)
    }

    /// It takes the frame's address and the values, and returns that address.
    fn add_save(&self, module: &mut Module, fields: &[Field]) -> u32 {
        let address_type = module.address_type(self.protocol.memory);
        let mut body = Body::new(&[vec![address_type], vec![ValType::I32; fields.len()]].concat());
        for (&(_, stored, offset), parameter) in fields.iter().zip(1..) {
            body.extend([0, parameter].map(Plain::LocalGet)).extend(stored.store(offset));
        }
        module.add_body("wasmlower.save", &[address_type], body.push(Plain::LocalGet(0)).end())
    }

    fn add_restore(&self, module: &mut Module, results: &mut Results, fields: &[Field]) -> u32 {
        let mut body = Body::new(&[]);
        for (at, field) in fields.iter().enumerate() {
            body.extend(
                self.load(field, Plain::GlobalSet(results.carrier(module, (ValType::I32, at)))),
            );
        }
        body.extend(self.take_site(module)).end();
        module.add_body("wasmlower.restore", &[ValType::I32], &body)
    }

    fn load(&self, &(_, stored, offset): &Field, set: Plain<'static>) -> impl Iterator<Item = Op> {
        [Plain::GlobalGet(self.protocol.frame).into()]
            .into_iter()
            .chain(stored.load(offset))
            .chain([set.into()])
    }

    /// Pushes the site's number, and ends the resume.
    fn take_site(&self, module: &Module) -> Vec<Op> {
        let &Protocol { frame, memory, .. } = self.protocol;
        let mut code: Vec<Op> = vec![Plain::GlobalGet(frame).into()];
        code.extend(Stored::word(memory).load(0));
        code.extend([zero(module.address_type(memory)), Plain::GlobalSet(frame)].map(Op::from));
        code
    }
}

/// Takes the frame's address, and keeps that in the local `address`.
fn store(fields: &[Field], address: u32) -> Vec<Op> {
    let mut code: Vec<Op> = vec![Plain::LocalSet(address).into()];
    for &(local, stored, offset) in fields {
        code.extend([Plain::LocalGet(address), Plain::LocalGet(local)].map(Op::from));
        code.extend(stored.store(offset));
    }
    code
}
