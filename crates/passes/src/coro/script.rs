//! Has gdb load `coro_frame.py` along with any program that contains a coroutine.

use wasmlower_ir::Module;

/// The script's path. `coroutines.cfg` knows it, and has clang give each function this attribute.
const PATH: &str = "wasmlower-gdb-script";
/// Parts of the triples of the systems that use ELF. gdb looks for scripts in no other format.
const ELF_SYSTEMS: [&str; 6] = ["linux", "bsd", "dragonfly", "solaris", "fuchsia", "elf"];

pub(super) fn name_in(module: Module) {
    let mut coroutines = module.definitions().filter(|function| function.is_unsplit_coroutine());
    let path = coroutines.find_map(|coroutine| coroutine.text_attribute(PATH));
    let triple = module.triple();
    let is_elf = ELF_SYSTEMS.iter().any(|system| triple.contains(system)) && !module.targets_wasm();
    if let Some(path) = path.filter(|path| is_elf && !path.is_empty()) {
        module.add_gdb_script(&path);
    }
}
