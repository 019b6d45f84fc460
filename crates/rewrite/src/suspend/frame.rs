//! A function's saved frame: the site's number, the locals that are live at any landing, and then the
//! runtime's trailer.

use wasm_encoder::{MemArg, ValType};
use wasmlower_wasm::{Body, Callee, Module, Op, Plain, live_at, snippets};

use super::normalize::Normal;
use super::protocol::Protocol;
use super::references::{Helpers, References};
use super::results::Results;

const NUMBER_SIZE: u32 = 4;

pub(super) struct Frame {
    fields: Vec<Field>,
    /// The local for each result of a site, and the global that a resume finds it in.
    results: Vec<(u32, u32)>,
    pub(super) size: u32,
    pub(super) address_type: ValType,
    memory: u32,

    /// The number of the site that has suspended.
    pub(super) suspended_site: u32,
    /// On the way through loops to a landing, that site's number. Otherwise 0.
    pub(super) resumed_site: u32,
    /// Where the frame is being saved.
    address: u32,
}

struct Field {
    local: u32,
    offset: u32,
    /// A reference is stored as the `i32` that its helpers know it by.
    stored_type: ValType,
    helpers: Option<Helpers>,
}

impl Frame {
    /// Adds the locals that saving and resuming need.
    pub(super) fn new(
        module: &mut Module,
        normal: &mut Normal,
        protocol: &Protocol,
        results: &mut Results,
        references: &mut References,
    ) -> Self {
        let (mut fields, mut size): (Vec<Field>, u32) = (Vec::new(), NUMBER_SIZE);
        let is_result = |local: &u32| normal.results.iter().any(|(_, result)| result == local);
        for local in live_at(&normal.body, normal.sites.keys().copied())
            .into_iter()
            .filter(|l| !is_result(l))
        {
            let (stored_type, helpers) = match normal.body.locals[local as usize] {
                ValType::Ref(ty) => (ValType::I32, Some(references.helpers(module, ty))),
                ty => (ty, None),
            };
            fields.push(Field { local, offset: size, stored_type, helpers });
            size += match stored_type {
                ValType::I64 | ValType::F64 => 8,
                ValType::V128 => 16,
                _ => 4,
            };
        }
        let results =
            normal.results.iter().map(|&(slot, local)| (local, results.global(module, slot)));
        let results: Vec<(u32, u32)> = results.collect();

        let body = &mut normal.body;
        let (memory, address_type) = (protocol.memory, module.address_type(protocol.memory));
        let (suspended_site, resumed_site) =
            (body.add_local(ValType::I32), body.add_local(ValType::I32));
        // The number is no longer needed by then.
        let address = if address_type == ValType::I32 {
            suspended_site
        } else {
            body.add_local(address_type)
        };
        let size = size + protocol.trailer_size;
        Self { fields, results, size, address_type, memory, suspended_site, resumed_site, address }
    }

    /// Stores the locals at the address that is on the stack.
    pub(super) fn store(&self, code: &mut Body) {
        code.push(Plain::LocalSet(self.address));
        for field in &self.fields {
            code.push(Plain::LocalGet(self.address)).push(Plain::LocalGet(field.local));
            code.instructions
                .extend(field.helpers.map(|helpers| Op::Call(Callee::Direct(helpers.keep)).into()));
            let place = self.place(field.offset);
            code.push(match field.stored_type {
                ValType::I64 => Plain::I64Store(place),
                ValType::F32 => Plain::F32Store(place),
                ValType::F64 => Plain::F64Store(place),
                ValType::V128 => Plain::V128Store(place),
                _ => Plain::I32Store(place),
            });
        }
    }

    /// Loads the locals and the site's number from where `global` points, and takes the callee's results.
    pub(super) fn load(&self, code: &mut Body, global: u32) {
        for field in &self.fields {
            let place = self.place(field.offset);
            code.push(Plain::GlobalGet(global)).push(match field.stored_type {
                ValType::I64 => Plain::I64Load(place),
                ValType::F32 => Plain::F32Load(place),
                ValType::F64 => Plain::F64Load(place),
                ValType::V128 => Plain::V128Load(place),
                _ => Plain::I32Load(place),
            });
            code.instructions
                .extend(field.helpers.map(|helpers| Op::Call(Callee::Direct(helpers.take)).into()));
            code.push(Plain::LocalSet(field.local));
        }
        for &(local, result) in &self.results {
            code.push(Plain::GlobalGet(result)).push(Plain::LocalSet(local));
        }
        code.push(Plain::GlobalGet(global)).push(Plain::I32Load(self.place(0)));
        code.push(Plain::LocalSet(self.resumed_site));
    }

    fn place(&self, offset: u32) -> MemArg {
        snippets::place(self.memory, offset, size_of::<u32>())
    }
}
