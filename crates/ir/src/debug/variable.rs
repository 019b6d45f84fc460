//! Source variables.

use std::ptr::null_mut;

use super::scope::Scope;
use super::source_type::SourceType;
use crate::bindings::LLVMMetadataRef;
use crate::bindings::sys::debuginfo;
use crate::handle::{Function, Location};
use crate::{edits, ffi};

const DW_ATE_BOOLEAN: u32 = 2;
const DW_ATE_FLOAT: u32 = 4;

/// A source variable in one inlined copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    pub(super) description: LLVMMetadataRef,
    pub(super) inlined_at: LLVMMetadataRef,
}

impl Variable {
    pub fn name(self) -> String {
        unsafe { ffi::debug_name(self.description.cast()) }
    }

    pub fn line(self) -> u32 {
        unsafe { debuginfo::LLVMDIVariableGetLine(self.description) }
    }

    pub fn bits(self) -> Option<u64> {
        Some(unsafe { ffi::variable_bits(self.description.cast()) }).filter(|&bits| bits != 0)
    }

    pub fn is_boolean(self) -> bool {
        self.encoding() == DW_ATE_BOOLEAN
    }

    pub(super) fn is_float(self) -> bool {
        self.encoding() == DW_ATE_FLOAT
    }

    /// 0 unless it is of a basic type.
    fn encoding(self) -> u32 {
        unsafe { ffi::variable_encoding(self.description.cast()) }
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

    pub fn ty(self) -> Option<SourceType> {
        SourceType::new(unsafe { ffi::type_of(self.description.cast()) })
    }

    /// The variable must have a type already.
    pub fn set_type(self, ty: SourceType) {
        edits::count();
        unsafe { ffi::set_type_of(self.description.cast(), ty.0.cast()) }
    }

    pub fn scope(self) -> Scope {
        Scope(unsafe { debuginfo::LLVMDIVariableGetScope(self.description) })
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

    /// Adds one of the function's own variables to those.
    pub fn retain_variable(self, variable: Variable) {
        assert!(self.subprogram() == Some(variable.scope().function().0));
        unsafe { ffi::retain_variable(self.raw_mut().cast(), variable.description.cast()) }
    }
}
