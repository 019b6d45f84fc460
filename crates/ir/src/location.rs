//! Places in the source.

use std::iter::successors;
use std::ptr::null_mut;

use crate::bindings::sys::debuginfo;
use crate::bindings::{non_null, read_text};
use crate::handle::{Function, Instruction, Location};

impl Location {
    pub fn of(instruction: Instruction) -> Self {
        non_null(unsafe { debuginfo::LLVMInstructionGetDebugLoc(instruction.raw()) })
            .map_or_else(|| Self::nowhere_in(instruction.function()), Self)
    }

    /// 0 if it has none.
    pub fn line(self) -> u32 {
        non_null(self.0).map_or(0, |location| unsafe { debuginfo::LLVMDILocationGetLine(location) })
    }

    /// 0 if it has none.
    pub fn column(self) -> u32 {
        non_null(self.0)
            .map_or(0, |location| unsafe { debuginfo::LLVMDILocationGetColumn(location) })
    }

    /// This place, and then each call through which it was inlined.
    pub fn with_callers(self) -> impl Iterator<Item = Self> {
        let caller =
            |&location: &_| non_null(unsafe { debuginfo::LLVMDILocationGetInlinedAt(location) });
        successors(non_null(self.0), caller).map(Self)
    }

    /// The place in the function into which this was inlined, if it was.
    pub fn outermost(self) -> Self {
        self.with_callers().last().unwrap_or(self)
    }

    pub fn file_and_line(self) -> Option<(String, u32)> {
        let line = Some(self.line()).filter(|&line| line != 0)?;
        // SAFETY: a location that has a line has a scope, and the name has the length given.
        unsafe {
            let file = debuginfo::LLVMDIScopeGetFile(debuginfo::LLVMDILocationGetScope(self.0));
            let file = non_null(file)?;
            Some((read_text(|length| debuginfo::LLVMDIFileGetFilename(file, length)), line))
        }
    }

    pub fn give_to(self, instruction: Instruction) {
        unsafe { debuginfo::LLVMInstructionSetDebugLoc(instruction.raw_mut(), self.0) }
    }

    /// Line 0, for code that serves several lines.
    pub fn nowhere_in(function: Function) -> Self {
        let context = function.module().raw_context();
        let scope = non_null(unsafe { debuginfo::LLVMGetSubprogram(function.raw()) });
        Self(scope.map_or(null_mut(), |scope| unsafe {
            debuginfo::LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, null_mut())
        }))
    }
}
