//! A function's saved frame: the site's number, the locals that are live at any landing, and then the
//! runtime's trailer.

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::{Module, Op, Plain};

use super::protocol::Protocol;
use crate::suspend::references::References;
use crate::suspend::stored::Stored;
use crate::suspend::{Prepared, Steps};

pub(super) struct Frame<'a> {
    protocol: &'a Protocol,
    /// Each local, and its offset.
    fields: Vec<(u32, Stored, u32)>,
    size: u32,
    address_type: ValType,
    /// A local for where the frame is being saved.
    address: u32,
}

impl<'a> Frame<'a> {
    pub(super) fn new(
        module: &mut Module,
        prepared: &mut Prepared,
        protocol: &'a Protocol,
        references: &mut References,
    ) -> Self {
        let (mut fields, mut size) = (Vec::new(), Stored::word(protocol.memory).size());
        for &(local, ty) in &prepared.live {
            let stored = Stored::new(module, references, protocol.memory, ty);
            fields.push((local, stored, size));
            size += stored.size();
        }
        let address_type = module.address_type(protocol.memory);
        let address = prepared.body().add_local(address_type);
        Self { protocol, fields, size: size + protocol.trailer_size, address_type, address }
    }

    /// `number` is that by which the scheduler will resume the function.
    pub(super) fn steps(&self, number: u32) -> Steps {
        use Plain::*;
        let &Protocol { frame, save_frame, memory, .. } = self.protocol;
        let mut test: Vec<Op> = vec![GlobalGet(frame).into()];
        if self.address_type == ValType::I64 {
            test.extend([I64Const(0), I64Ne].map(Op::from));
        }
        let mut save: Vec<Op> =
            vec![I32Const(self.size as i32).into(), I32Const(number as i32).into()];
        save.extend([Op::call(save_frame), LocalSet(self.address).into()]);
        let mut restore: Vec<Op> = Vec::new();
        for &(local, stored, offset) in &self.fields {
            save.extend([LocalGet(self.address), LocalGet(local)].map(Op::from));
            save.extend(stored.store(offset));
            restore.push(GlobalGet(frame).into());
            restore.extend(stored.load(offset).chain([LocalSet(local).into()]));
        }
        restore.push(GlobalGet(frame).into());
        restore.extend(Stored::word(memory).load(0));
        restore.extend([zero(self.address_type), GlobalSet(frame)].map(Op::from));
        Steps { test, save, restore, resume_callee: None, exceptions: None }
    }
}
