//! Makes source types and variables that the program does not declare.

use std::ptr::null_mut;

use super::source_type::SourceType;
use super::variable::Variable;
use crate::bindings::LLVMDIBuilderRef;
use crate::bindings::sys::debuginfo::{self, LLVMDIFlagArtificial, LLVMDIFlagZero};
use crate::handle::{Function, Module};

/// In its methods, a type that is `None` is `void`.
pub struct Maker {
    builder: LLVMDIBuilderRef,
    pointer_bits: u64,
}

impl Maker {
    pub fn of(module: Module) -> Self {
        let builder = unsafe { debuginfo::LLVMCreateDIBuilder(module.raw()) };
        Self { builder, pointer_bits: 8 * module.size_of(module.pointer()) }
    }

    pub fn pointer_to(&self, target: Option<SourceType>) -> SourceType {
        let (target, bits) = (SourceType::raw_or_void(target), self.pointer_bits);
        SourceType(unsafe {
            debuginfo::LLVMDIBuilderCreatePointerType(
                self.builder,
                target,
                bits,
                0,
                0,
                c"".as_ptr(),
                0,
            )
        })
    }

    /// The type of a function that returns nothing.
    pub fn procedure(&self, parameter: SourceType) -> SourceType {
        let mut types = [null_mut(), parameter.0];
        SourceType(unsafe {
            debuginfo::LLVMDIBuilderCreateSubroutineType(
                self.builder,
                null_mut(),
                types.as_mut_ptr(),
                types.len() as u32,
                LLVMDIFlagZero,
            )
        })
    }

    pub fn typedef(&self, name: &str, ty: SourceType) -> SourceType {
        let (text, file, line, scope) = (name.as_ptr().cast(), null_mut(), 0, null_mut());
        SourceType(unsafe {
            let create = debuginfo::LLVMDIBuilderCreateTypedef;
            create(self.builder, ty.0, text, name.len(), file, line, scope, 0)
        })
    }

    /// A union without a name, whose members point to these types.
    pub fn union_of_pointers(&self, members: &[(String, Option<SourceType>)]) -> SourceType {
        let (scope, file, line, bits, flags) =
            (null_mut(), null_mut(), 0, self.pointer_bits, LLVMDIFlagZero);
        let member = |(name, target): &(String, Option<SourceType>)| unsafe {
            let (text, ty) = (name.as_ptr().cast(), self.pointer_to(*target).0);
            let create = debuginfo::LLVMDIBuilderCreateMemberType;
            create(self.builder, scope, text, name.len(), file, line, bits, 0, 0, flags, ty)
        };
        let mut members = Vec::from_iter(members.iter().map(member));
        let (list, count, empty) = (members.as_mut_ptr(), members.len() as u32, c"".as_ptr());
        SourceType(unsafe {
            let (create, own) = (debuginfo::LLVMDIBuilderCreateUnionType, self.builder);
            create(own, scope, empty, 0, file, line, bits, 0, flags, list, count, 0, empty, 0)
        })
    }

    /// It reaches the object file only if a record names it, or if it is retained.
    pub fn variable(&self, function: Function, name: &str, ty: SourceType) -> Variable {
        let scope = function.subprogram().expect("the function has debug info");
        let (text, file, line, flags) = (name.as_ptr().cast(), null_mut(), 0, LLVMDIFlagArtificial);
        let description = unsafe {
            let create = debuginfo::LLVMDIBuilderCreateAutoVariable;
            create(self.builder, scope, text, name.len(), file, line, ty.0, 0, flags, 0)
        };
        Variable { description, inlined_at: null_mut() }
    }
}

impl Drop for Maker {
    fn drop(&mut self) {
        unsafe { debuginfo::LLVMDisposeDIBuilder(self.builder) }
    }
}
