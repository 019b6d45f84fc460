//! Reading another module, and linking it into this one.

use std::ffi::CStr;
use std::fs;
use std::path::Path;
use std::ptr::null_mut;

use crate::bindings::sys::{ir_reader, linker};
use crate::bindings::{LLVMContextRef, api};
use crate::handle::Module;

impl Module {
    /// Reads the bitcode at `path` and shows it to `prepare`, which may edit it. If that returns true,
    /// it becomes part of this module, whatever target it was compiled for. Returns whether it did.
    ///
    /// Afterwards no handle may be used that is of the other module, or of a declaration that it
    /// defined.
    pub fn link_if(
        self,
        path: &Path,
        prepare: impl FnOnce(Module) -> bool,
    ) -> Result<bool, String> {
        let other = read(self.raw_context(), &fs::read(path).map_err(|error| error.to_string())?)?;
        let is_wanted = prepare(other);
        // SAFETY: both are of one context. Either branch frees `other`, which is ours.
        unsafe {
            if !is_wanted {
                api::LLVMDisposeModule(other.raw());
                return Ok(false);
            }
            other.set_triple(&self.triple());
            api::LLVMSetDataLayout(other.raw(), api::LLVMGetDataLayoutStr(self.raw()));
            match linker::LLVMLinkModules2(self.raw_mut(), other.raw()) {
                0 => Ok(true),
                _ => Err("it conflicts with this file".to_owned()),
            }
        }
    }
}

/// Reads bitcode or IR text, or returns LLVM's message.
pub(crate) fn read(context: LLVMContextRef, contents: &[u8]) -> Result<Module, String> {
    let (mut module, mut message) = (null_mut(), null_mut());
    // SAFETY: the parser takes over the buffer, and sets either the module or the message.
    unsafe {
        let buffer = api::LLVMCreateMemoryBufferWithMemoryRangeCopy(
            contents.as_ptr().cast(),
            contents.len(),
            c"text".as_ptr(),
        );
        // Its replacement is new in LLVM 22.
        #[allow(deprecated)]
        if ir_reader::LLVMParseIRInContext(context, buffer, &mut module, &mut message) == 0 {
            return Ok(Module(module));
        }
        let error = CStr::from_ptr(message).to_string_lossy().into_owned();
        api::LLVMDisposeMessage(message);
        Err(error)
    }
}
