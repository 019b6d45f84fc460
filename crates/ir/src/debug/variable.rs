//! Source variables, and the fields of their types.

use std::ptr::null_mut;

use super::scope::Scope;
use crate::bindings::sys::debuginfo;
use crate::bindings::{LLVMMetadataRef, non_null};
use crate::handle::{Function, Location};
use crate::{edits, ffi};

/// A source variable in one inlined copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    pub(super) description: LLVMMetadataRef,
    pub(super) inlined_at: LLVMMetadataRef,
}

#[derive(Clone, Copy)]
pub struct Field(LLVMMetadataRef);

impl Variable {
    pub fn name(self) -> String {
        unsafe { ffi::debug_name(self.description.cast()) }
    }

    pub fn line(self) -> u32 {
        unsafe { debuginfo::LLVMDIVariableGetLine(self.description) }
    }

    pub(super) fn bits(self) -> Option<u64> {
        Some(unsafe { ffi::variable_bits(self.description.cast()) }).filter(|&bits| bits != 0)
    }

    pub fn is_boolean(self) -> bool {
        unsafe { ffi::is_boolean(self.description.cast()) }
    }

    pub fn is_inlined(self) -> bool {
        !self.inlined_at.is_null()
    }

    /// Whether it is a parameter of the function that it is in.
    pub fn is_own_parameter(self) -> bool {
        !self.is_inlined() && unsafe { ffi::is_parameter(self.description.cast()) }
    }

    /// Whether its scope is all of the function that it is in.
    pub fn is_outermost(self) -> bool {
        !self.is_inlined() && self.scope().outwards().count() == 1
    }

    /// Whether the variable may be in scope at `location`. Always true for a location without a
    /// line.
    pub fn is_in_scope_at(self, location: Location) -> bool {
        location.line() == 0 || Scope::at(location).outwards().any(|scope| scope == self.scope())
    }

    pub(super) fn is_of_function_at(self, location: Location) -> bool {
        self.scope().function() == Scope::at(location).function()
    }

    /// Makes a local variable of this one, if it is a parameter.
    pub fn as_local(self) -> Self {
        edits::count();
        Self { description: unsafe { ffi::as_local(self.description.cast()) }.cast(), ..self }
    }

    /// The fields of the variable's type. Empty unless that is a plain structure.
    pub fn fields(self) -> Vec<Field> {
        let field =
            |index: usize| non_null(unsafe { ffi::field_of(self.description.cast(), index) });
        (0..).map_while(field).map(|field| Field(field.cast())).collect()
    }

    pub fn scope(self) -> Scope {
        Scope(unsafe { debuginfo::LLVMDIVariableGetScope(self.description) })
    }
}

impl Field {
    pub fn name(self) -> String {
        unsafe { ffi::debug_name(self.0.cast()) }
    }

    /// In bytes.
    pub fn offset(self) -> u64 {
        unsafe { debuginfo::LLVMDITypeGetOffsetInBits(self.0) / 8 }
    }

    /// Also gives it the type of `model`, if that has its size.
    pub fn rename(self, name: &str, model: Option<Variable>) {
        edits::count();
        let size = unsafe { debuginfo::LLVMDITypeGetSizeInBits(self.0) };
        let model = model.filter(|model| model.bits() == Some(size));
        let model = model.map_or(null_mut(), |model| model.description.cast());
        unsafe { ffi::rename_field(self.0.cast(), name, model) }
    }
}

impl Function {
    /// The variables that debug info keeps even if no record describes them. A front end lists them
    /// only when it optimises.
    pub fn retained_variables(self) -> Vec<Variable> {
        let found =
            self.subprogram().map(|_| unsafe { ffi::retained_variables(self.raw().cast()) });
        let own = |node: usize| Variable { description: node as _, inlined_at: null_mut() };
        found.into_iter().flatten().map(own).collect()
    }

    /// Adds a variable that has no location, and whose type is a union. Each member has a name, and
    /// points to the type of a variable, or else to `void`.
    pub fn retain_union(self, name: &str, members: Vec<(String, Option<Variable>)>) {
        assert!(self.subprogram().is_some());
        let raw = |(name, model): (String, Option<Variable>)| ffi::RawMember {
            name,
            model: model.map_or(null_mut(), |model| model.description.cast()),
        };
        let members: Vec<ffi::RawMember> = members.into_iter().map(raw).collect();
        unsafe { ffi::retain_union(self.raw_mut().cast(), name, &members) }
    }
}
