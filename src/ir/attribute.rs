//! Attributes of functions and calls.

use super::Module;
use super::bindings::{LLVMAttributeRef, inkwell};

pub(crate) use inkwell::attributes::AttributeLoc as Position;

#[derive(Clone, Copy)]
pub(crate) struct Attribute(pub(super) inkwell::attributes::Attribute);

impl Attribute {
    /// One of LLVM's own attributes that takes no argument, such as `nounwind`.
    pub(crate) fn flag(module: Module, name: &str) -> Self {
        Self::with_number(module, name, 0)
    }

    pub(super) fn with_number(module: Module, name: &str, number: u64) -> Self {
        Self(module.context().create_enum_attribute(kind(name), number))
    }

    pub(super) fn number(self) -> u64 {
        self.0.get_enum_value()
    }

    pub(crate) fn text(module: Module, key: &str, value: &str) -> Self {
        Self(module.context().create_string_attribute(key, value))
    }

    pub(super) fn new(raw: LLVMAttributeRef) -> Option<Self> {
        (!raw.is_null()).then(|| Self(unsafe { inkwell::attributes::Attribute::new(raw) }))
    }
}

/// One of LLVM's own attributes, whatever its argument.
#[derive(Clone, Copy)]
pub(crate) struct AttributeKind(pub(super) u32);

impl AttributeKind {
    /// `None` if this LLVM has no such attribute.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let kind = inkwell::attributes::Attribute::get_named_enum_kind_id(name);
        (kind != 0).then_some(Self(kind))
    }
}

pub(super) fn kind(name: &str) -> u32 {
    AttributeKind::named(name).unwrap_or_else(|| panic!("LLVM has no attribute `{name}`")).0
}

/// The number by which the C API knows a position.
pub(super) fn index(position: Position) -> u32 {
    match position {
        Position::Return => 0,
        Position::Param(index) => index + 1,
        Position::Function => u32::MAX,
    }
}
