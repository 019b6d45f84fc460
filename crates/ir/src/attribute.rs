//! Attributes of functions and calls.

use crate::bindings::{LLVMAttributeRef, inkwell};
use crate::ffi;
use crate::handle::Module;

pub use inkwell::attributes::AttributeLoc as Position;

#[derive(Clone, Copy)]
pub struct Attribute(pub(crate) inkwell::attributes::Attribute);

impl Attribute {
    /// One of LLVM's own attributes that takes no argument, such as `nounwind`.
    pub fn flag(module: Module, name: &str) -> Self {
        assert!(ffi::is_flag_attribute(kind(name)), "`{name}` takes an argument");
        Self::with_number(module, name, 0)
    }

    pub(crate) fn with_number(module: Module, name: &str, number: u64) -> Self {
        Self(module.context().create_enum_attribute(kind(name), number))
    }

    pub(crate) fn number(self) -> u64 {
        self.0.get_enum_value()
    }

    pub fn text(module: Module, key: &str, value: &str) -> Self {
        Self(module.context().create_string_attribute(key, value))
    }

    pub(crate) fn new(raw: LLVMAttributeRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self(unsafe { inkwell::attributes::Attribute::new(raw) }))
    }
}

/// One of LLVM's own attributes, whatever its argument.
#[derive(Clone, Copy)]
pub struct AttributeKind(pub(crate) u32);

impl AttributeKind {
    /// `None` if this LLVM has no such attribute.
    pub fn named(name: &str) -> Option<Self> {
        let kind = inkwell::attributes::Attribute::get_named_enum_kind_id(name);
        (kind != 0).then_some(Self(kind))
    }
}

pub(crate) fn kind(name: &str) -> u32 {
    AttributeKind::named(name).unwrap_or_else(|| panic!("LLVM has no attribute `{name}`")).0
}

/// The number by which the C API knows a position.
pub(crate) fn index(position: Position) -> u32 {
    match position {
        Position::Return => 0,
        Position::Param(index) => index + 1,
        Position::Function => u32::MAX,
    }
}
