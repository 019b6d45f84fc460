//! How a value lies in a saved frame: as it is, at a multiple of four bytes.

use wasm_encoder::{MemArg, ValType};
use wasmlower_wasm::{Module, Op, Plain, snippets};

use super::references::{Helpers, References};

#[derive(Clone, Copy)]
pub(crate) struct Stored {
    memory: u32,
    /// A reference is stored as the `i32` that its helpers know it by.
    ty: ValType,
    helpers: Option<Helpers>,
}

impl Stored {
    pub(crate) fn new(
        module: &mut Module,
        references: &mut References,
        memory: u32,
        ty: ValType,
    ) -> Self {
        match ty {
            ValType::Ref(ty) => {
                Self { helpers: Some(references.helpers(module, ty)), ..Self::word(memory) }
            }
            _ => Self { memory, ty, helpers: None },
        }
    }

    pub(crate) fn word(memory: u32) -> Self {
        Self { memory, ty: ValType::I32, helpers: None }
    }

    pub(crate) fn size(self) -> u32 {
        match self.ty {
            ValType::I64 | ValType::F64 => 8,
            ValType::V128 => 16,
            _ => 4,
        }
    }

    /// Takes an address and the value.
    pub(crate) fn store(self, offset: u32) -> impl Iterator<Item = Op> {
        let store = match self.ty {
            ValType::I64 => Plain::I64Store,
            ValType::F32 => Plain::F32Store,
            ValType::F64 => Plain::F64Store,
            ValType::V128 => Plain::V128Store,
            _ => Plain::I32Store,
        };
        let keep = self.helpers.map(|helpers| Op::call(helpers.keep));
        keep.into_iter().chain([store(self.place(offset)).into()])
    }

    /// Takes an address, and leaves the value.
    pub(crate) fn load(self, offset: u32) -> impl Iterator<Item = Op> {
        let load = match self.ty {
            ValType::I64 => Plain::I64Load,
            ValType::F32 => Plain::F32Load,
            ValType::F64 => Plain::F64Load,
            ValType::V128 => Plain::V128Load,
            _ => Plain::I32Load,
        };
        let take = self.helpers.map(|helpers| Op::call(helpers.take));
        [load(self.place(offset)).into()].into_iter().chain(take)
    }

    fn place(self, offset: u32) -> MemArg {
        snippets::place(self.memory, offset, size_of::<u32>())
    }
}
