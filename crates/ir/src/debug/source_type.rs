//! Source types, as debug info describes them.

use std::iter::successors;
use std::ptr::null_mut;

use crate::bindings::sys::debuginfo;
use crate::bindings::{LLVMMetadataRef, api, non_null};
use crate::handle::Function;
use crate::{edits, ffi};

// DWARF's tags.
const CLASS: u16 = 0x02;
const MEMBER: u16 = 0x0d;
const POINTER: u16 = 0x0f;
const STRUCTURE: u16 = 0x13;
const TYPEDEF: u16 = 0x16;
const UNION: u16 = 0x17;
const INHERITANCE: u16 = 0x1c;
const CONST: u16 = 0x26;
const SUBPROGRAM: u16 = 0x2e;
const VOLATILE: u16 = 0x35;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceType(pub(super) LLVMMetadataRef);

#[derive(Clone, Copy)]
pub struct Field(LLVMMetadataRef);

impl SourceType {
    pub(super) fn new(raw: *mut ffi::Metadata) -> Option<Self> {
        non_null(raw).map(|raw| Self(raw.cast()))
    }

    pub(super) fn raw_or_void(ty: Option<Self>) -> LLVMMetadataRef {
        ty.map_or(null_mut(), |ty| ty.0)
    }

    pub fn name(self) -> String {
        unsafe { ffi::debug_name(self.0.cast()) }
    }

    /// 0 if it is unknown, and for a typedef or a qualifier.
    pub fn bits(self) -> u64 {
        unsafe { debuginfo::LLVMDITypeGetSizeInBits(self.0) }
    }

    /// The class, structure or union that this is, apart from typedefs and qualifiers.
    pub fn as_class(self) -> Option<Self> {
        self.bare().filter(|ty| matches!(tag_of(ty.0), CLASS | STRUCTURE | UNION))
    }

    /// `None` unless this is a pointer, and not one to `void`.
    pub fn pointee(self) -> Option<Self> {
        self.bare().filter(|ty| tag_of(ty.0) == POINTER).and_then(|ty| base_of(ty.0))
    }

    /// Whether it has been left to another file to describe this class.
    pub fn is_only_declared(self) -> bool {
        unsafe { debuginfo::LLVMDITypeGetFlags(self.0) & debuginfo::LLVMDIFlagFwdDecl != 0 }
    }

    pub fn fields(self) -> Vec<Field> {
        self.elements(MEMBER).map(Field).collect()
    }

    /// The direct ones.
    pub fn base_classes(self) -> impl Iterator<Item = Self> {
        self.elements(INHERITANCE).filter_map(base_of).filter_map(Self::as_class)
    }

    pub fn declares_method(self, name: &str) -> bool {
        self.elements(SUBPROGRAM).any(|method| unsafe { ffi::debug_name(method.cast()) } == name)
    }

    /// Leaves the type without a name, wherever it is used.
    pub fn remove_name(self) {
        edits::count();
        unsafe { ffi::set_type_name(self.0.cast(), "") }
    }

    fn bare(self) -> Option<Self> {
        let is_wrapper = |ty: &Self| matches!(tag_of(ty.0), TYPEDEF | CONST | VOLATILE);
        successors(Some(self), |ty| base_of(ty.0)).find(|ty| !is_wrapper(ty))
    }

    fn elements(self, tag: u16) -> impl Iterator<Item = LLVMMetadataRef> {
        let all = unsafe { ffi::elements_of(self.0.cast()) };
        all.into_iter().map(|node| node as LLVMMetadataRef).filter(move |&node| tag_of(node) == tag)
    }
}

fn tag_of(node: LLVMMetadataRef) -> u16 {
    unsafe { debuginfo::LLVMGetDINodeTag(node) }
}

fn base_of(node: LLVMMetadataRef) -> Option<SourceType> {
    SourceType::new(unsafe { ffi::type_of(node.cast()) })
}

impl Field {
    pub fn name(self) -> String {
        unsafe { ffi::debug_name(self.0.cast()) }
    }

    /// In bytes.
    pub fn offset(self) -> u64 {
        unsafe { debuginfo::LLVMDITypeGetOffsetInBits(self.0) / 8 }
    }

    pub fn bits(self) -> u64 {
        unsafe { debuginfo::LLVMDITypeGetSizeInBits(self.0) }
    }

    pub fn rename(self, name: &str) {
        edits::count();
        unsafe { ffi::set_type_name(self.0.cast(), name) }
    }

    pub fn set_type(self, ty: SourceType) {
        edits::count();
        unsafe { ffi::set_type_of(self.0.cast(), ty.0.cast()) }
    }
}

/// The kind of metadata with which [`Function::carry_type`] attaches a type.
const CARRIED: &str = "wasmlower.type";

impl Function {
    /// The result's type, and then those of the parameters, with `this`. `None` stands for `void`.
    /// The list is empty if debug info does not describe the function.
    pub fn source_signature(self) -> Vec<Option<SourceType>> {
        let types = self.subprogram().map(|own| unsafe { ffi::elements_of(own.cast()) });
        types.into_iter().flatten().map(|ty| SourceType::new(ty as _)).collect()
    }

    /// Leaves a type on the function for a later run, as a note leaves a text.
    pub fn carry_type(self, ty: SourceType) {
        let kind = self.module().context().get_kind_id(CARRIED);
        unsafe { api::LLVMGlobalSetMetadata(self.raw_mut(), kind, ty.0) }
    }

    pub fn carried_type(self) -> Option<SourceType> {
        let kind = self.module().context().get_kind_id(CARRIED);
        SourceType::new(unsafe { ffi::attached_type(self.raw().cast(), kind) })
    }
}
