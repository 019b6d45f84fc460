//! Stack slots for the values that must survive an unwind, or that pass between a function and the
//! helpers that we make for it.

use wasmlower_ir::{Builder, Function, Instruction, Type, Value};

/// One `alloca` that grows by a slot at a time, so that outlined code needs just one pointer.
pub(super) struct Frame {
    memory: Instruction,
    used: u64,
    size: u64,
    alignment: u32,
}

/// The place of one value, normally at an offset in a [`Frame`].
#[derive(Clone, Copy)]
pub(super) struct Slot {
    base: Value,
    offset: u64,
    ty: Type,
}

impl Frame {
    pub(super) fn new(function: Function, name: &str) -> Self {
        let memory = function.allocate(function.module().int(8), name);
        Self { memory, used: 0, size: 1, alignment: 1 }
    }

    pub(super) fn address(&self) -> Value {
        self.memory.value()
    }

    pub(super) fn slot(&mut self, ty: Type) -> Slot {
        let function = self.memory.function();
        if ty.is_reference() {
            // A Wasm reference cannot be stored in linear memory. It gets an `alloca` of its own,
            // which the backend turns into a Wasm local.
            return Slot { base: function.allocate(ty, "reference").value(), offset: 0, ty };
        }
        let module = function.module();
        let offset = self.reserve(module.size_of(ty), module.align_of(ty));
        Slot { base: self.address(), offset, ty }
    }

    /// Returns the offset of the new bytes.
    pub(super) fn reserve(&mut self, bytes: u64, alignment: u32) -> u64 {
        let offset = self.used.next_multiple_of(alignment.into());
        self.used = offset + bytes;
        self.size = self.size.max(self.used);
        self.alignment = self.alignment.max(alignment);
        self.memory.set_operand(0, self.memory.operand(0).ty().constant(self.size as i64));
        self.memory.set_alignment(self.alignment);
        offset
    }

    /// Lets later slots share memory with the earlier ones.
    pub(super) fn reuse(&mut self) {
        self.used = 0;
    }
}

impl Slot {
    /// The same slot, for a function that was given the frame's address as `base`.
    pub(super) fn seen_from(self, base: Value) -> Self {
        Self { base, ..self }
    }

    pub(super) fn ty(self) -> Type {
        self.ty
    }

    pub(super) fn load(self, builder: &Builder, name: &str) -> Value {
        builder.load(self.ty, builder.offset(self.base, self.offset), name)
    }

    pub(super) fn store(self, builder: &Builder, value: Value) {
        builder.store(value, builder.offset(self.base, self.offset));
    }

    pub(super) fn store_volatile(self, builder: &Builder, value: Value) {
        builder.store_volatile(value, builder.offset(self.base, self.offset));
    }

    pub(super) fn set(self, builder: &Builder, value: u32) {
        self.store(builder, self.ty.constant(value.into()));
    }
}
