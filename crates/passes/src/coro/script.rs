//! Has gdb load `coro_frame.py` along with any program that contains a coroutine.

use wasmlower_ir::Module;

/// Parts of the triples of the systems that use ELF. gdb looks for scripts in no other format.
const ELF_SYSTEMS: [&str; 6] = ["linux", "bsd", "dragonfly", "solaris", "fuchsia", "elf"];

pub(super) fn name_in(module: Module, path: &str) {
    let triple = module.triple();
    let is_elf = ELF_SYSTEMS.iter().any(|system| triple.contains(system)) && !module.targets_wasm();
    if is_elf && module.definitions().any(|function| function.is_unsplit_coroutine()) {
        module.add_gdb_script(path);
    }
}
