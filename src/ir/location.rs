//! Places in the source.

use std::ptr::null_mut;

use super::bindings::sys::debuginfo;
use super::bindings::{LLVMMetadataRef, non_null};
use super::{Function, Instruction};

/// There is none in a function without debug info.
#[derive(Clone, Copy)]
pub(crate) struct Location(pub(super) LLVMMetadataRef);

impl Location {
    pub(crate) fn of(instruction: Instruction) -> Self {
        non_null(unsafe { debuginfo::LLVMInstructionGetDebugLoc(instruction.raw()) })
            .map_or_else(|| Self::nowhere_in(instruction.function()), Self)
    }

    /// 0 if it has none.
    pub(crate) fn line(self) -> u32 {
        non_null(self.0).map_or(0, |location| unsafe { debuginfo::LLVMDILocationGetLine(location) })
    }

    pub(crate) fn file_and_line(self) -> Option<(String, u32)> {
        let line = Some(self.line()).filter(|&line| line != 0)?;
        // SAFETY: a location that has a line has a scope, and the name has the length given.
        unsafe {
            let file = debuginfo::LLVMDIScopeGetFile(debuginfo::LLVMDILocationGetScope(self.0));
            let mut length = 0;
            let start = debuginfo::LLVMDIFileGetFilename(non_null(file)?, &mut length);
            let name =
                std::slice::from_raw_parts(non_null(start.cast_mut())?.cast(), length as usize);
            Some((String::from_utf8_lossy(name).into_owned(), line))
        }
    }

    pub(crate) fn give_to(self, instruction: Instruction) {
        unsafe { debuginfo::LLVMInstructionSetDebugLoc(instruction.raw(), self.0) }
    }

    /// Line 0, for code that serves several lines.
    pub(crate) fn nowhere_in(function: Function) -> Self {
        let context = function.module().raw_context();
        let scope = non_null(unsafe { debuginfo::LLVMGetSubprogram(function.raw()) });
        Self(scope.map_or(null_mut(), |scope| unsafe {
            debuginfo::LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, null_mut())
        }))
    }
}
