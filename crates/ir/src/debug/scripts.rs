//! Scripts that a debugger loads along with a program.

use crate::bindings::api;
use crate::handle::Module;

/// The first byte of an entry that is the path of a Python file.
const PYTHON_FILE: u8 = 1;

impl Module {
    /// Lists a Python file in the section `.debug_gdb_scripts`, which is not loaded into memory. The
    /// linker merges equal entries. The module's target must use ELF.
    pub fn add_gdb_script(self, path: &str) {
        // As numbers, a path needs no quoting.
        let entry = [PYTHON_FILE].into_iter().chain(path.bytes()).chain([0]);
        let bytes = Vec::from_iter(entry.map(|byte| byte.to_string())).join(",");
        let text = format!(
            ".pushsection .debug_gdb_scripts,\"MS\",%progbits,1\n.byte {bytes}\n.popsection\n"
        );
        if !self.assembly().contains(&text) {
            let start = text.as_ptr().cast();
            unsafe { api::LLVMAppendModuleInlineAsm(self.raw_mut(), start, text.len()) }
        }
    }
}
