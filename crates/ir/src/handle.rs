//! Handles: the small `Copy` values by which safe code names LLVM's objects.
//!
//! Their methods are in the other modules, by subject. Those get at the pointer in a [`Value`] only
//! through [`Value::raw`] and [`Value::raw_mut`], which is where erased values and edits are noticed.

use std::hash::{Hash, Hasher};

use crate::bindings::{
    LLVMBasicBlockRef, LLVMMetadataRef, LLVMTypeRef, LLVMValueRef, ModuleRef, api, non_null,
};
use crate::edits;
use crate::serial::Serial;

/// A borrowed module. inkwell's `Module` owns its pointer, and would free the host's module.
#[derive(Clone, Copy)]
pub struct Module(pub(crate) ModuleRef);

/// Any value. inkwell's enums cannot hold tokens, labels or metadata.
#[derive(Clone, Copy)]
pub struct Value {
    pointer: LLVMValueRef,
    serial: Serial,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) Value);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(pub(crate) Value);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction(pub(crate) Value);

/// A `call` or an `invoke`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call(pub(crate) Instruction);

/// LLVM never frees a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) LLVMTypeRef);

/// A place in the source. The pointer is null in a function without debug info.
#[derive(Clone, Copy)]
pub struct Location(pub(crate) LLVMMetadataRef);

impl Module {
    pub(crate) fn raw(self) -> ModuleRef {
        self.0
    }

    pub(crate) fn raw_mut(self) -> ModuleRef {
        edits::count();
        self.0
    }
}

impl Type {
    pub(crate) fn raw(self) -> LLVMTypeRef {
        self.0
    }
}

impl Value {
    pub(crate) fn new(pointer: LLVMValueRef) -> Self {
        assert!(!pointer.is_null(), "LLVM returned no value");
        Self { pointer, serial: Serial::of(pointer) }
    }

    /// The pointer, for a call that only reads the value or makes it an operand.
    #[track_caller]
    pub(crate) fn raw(self) -> LLVMValueRef {
        assert!(self.serial.is_of(self.pointer), "this value has been erased");
        self.pointer
    }

    /// The pointer, for a call that changes the IR.
    #[track_caller]
    pub(crate) fn raw_mut(self) -> LLVMValueRef {
        edits::count();
        self.raw()
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        let is_same = self.pointer == other.pointer;
        // LLVM has reused an erased value's address. A release build would treat the two handles as
        // equal.
        assert!(!is_same || self.serial == other.serial, "one of these values has been erased");
        is_same
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pointer.hash(state);
    }
}

/// Defines the constructor and the accessors of a handle that is a kind of [`Value`].
macro_rules! kind_of_value {
    ($handle:ty) => {
        impl $handle {
            /// `pointer` must be null, or a value of this kind.
            pub(crate) fn new(pointer: LLVMValueRef) -> Option<Self> {
                non_null(pointer).map(|pointer| Self(Value::new(pointer)))
            }

            pub fn value(self) -> Value {
                self.0
            }

            #[track_caller]
            pub(crate) fn raw(self) -> LLVMValueRef {
                self.0.raw()
            }

            #[track_caller]
            pub(crate) fn raw_mut(self) -> LLVMValueRef {
                self.0.raw_mut()
            }
        }
    };
}

kind_of_value!(Function);
kind_of_value!(Instruction);

impl Block {
    pub(crate) fn new(pointer: LLVMBasicBlockRef) -> Self {
        Self(Value::new(unsafe { api::LLVMBasicBlockAsValue(pointer) }))
    }

    pub fn value(self) -> Value {
        self.0
    }

    #[track_caller]
    pub(crate) fn raw(self) -> LLVMBasicBlockRef {
        unsafe { api::LLVMValueAsBasicBlock(self.0.raw()) }
    }

    #[track_caller]
    pub(crate) fn raw_mut(self) -> LLVMBasicBlockRef {
        unsafe { api::LLVMValueAsBasicBlock(self.0.raw_mut()) }
    }
}
