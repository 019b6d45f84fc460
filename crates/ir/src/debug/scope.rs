//! Source scopes: functions, and the blocks within them.

use std::iter::successors;

use crate::bindings::sys::debuginfo;
use crate::bindings::{LLVMMetadataRef, non_null};
use crate::ffi;
use crate::handle::Location;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope(pub(super) LLVMMetadataRef);

impl Scope {
    /// `location` must be in a function that has debug info.
    pub fn at(location: Location) -> Self {
        assert!(!location.0.is_null());
        Self(unsafe { debuginfo::LLVMDILocationGetScope(location.0) })
    }

    /// This scope and those around it, up to its function.
    pub fn outwards(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |scope| {
            non_null(unsafe { ffi::parent_scope(scope.0.cast()) }.cast()).map(Self)
        })
    }

    pub(super) fn function(self) -> Self {
        self.outwards().last().unwrap_or(self)
    }

    /// Without qualifiers.
    pub fn function_name(self) -> String {
        unsafe { ffi::debug_name(self.function().0.cast()) }
    }
}
