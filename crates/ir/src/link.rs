//! Reading another module, and linking it into this one.

use std::ffi::CStr;
use std::fs;
use std::path::Path;
use std::ptr::null_mut;

use crate::bindings::sys::{LLVMUnnamedAddr, ir_reader, linker};
use crate::bindings::{LLVMContextRef, api};
use crate::ffi;
use crate::handle::{Module, Value};

impl Module {
    /// The symbols that this module defines for others.
    pub fn exports(self) -> impl Iterator<Item = Value> {
        let is_for_llvm = |symbol: &Value| symbol.name().starts_with("llvm.");
        self.symbols()
            .filter(move |s| !s.is_undefined() && !s.has_local_linkage() && !is_for_llvm(s))
    }

    /// Whether a linker would take `other` from an archive to complete this module.
    pub fn needs(self, other: Module) -> bool {
        let is_missing = |own: Value| own.is_undefined() && own.is_used() && !own.may_be_absent();
        other.exports().any(|symbol| self.symbol(&symbol.name()).is_some_and(is_missing))
    }

    /// Removes the sign by which [`Self::has_been_optimized`] goes.
    pub fn forget_optimization(self) {
        for function in self.functions() {
            let unknown = LLVMUnnamedAddr::LLVMNoUnnamedAddr;
            unsafe { api::LLVMSetUnnamedAddress(function.raw_mut(), unknown) }
        }
    }

    /// Removes what says how to generate code, so that it follows the module that it is linked into.
    pub fn forget_code_options(self) {
        for function in self.definitions() {
            ["target-cpu", "target-features"]
                .into_iter()
                .for_each(|key| function.remove_text_attribute(key));
        }
        unsafe { ffi::set_module_note(self.raw_mut().cast(), "llvm.module.flags", false) }
    }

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
