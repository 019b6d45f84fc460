//! Puts the runtime into each object that needs it, for Emscripten.
//!
//! With only a config file, nothing of ours reaches emcc's link, and neither do the libraries that the file
//! names. Each part of the runtime is therefore bitcode, which is linked into the module as one COMDAT.
//! The linker keeps one copy. It then has no reason to load Emscripten's own versions of those functions.
//! The port makes its library of the runtime in the same way.

use std::path::Path;

use wasmlower_ir::Module;

use super::abi;
use crate::diagnostic::Refusal;
use crate::unwind::config::Config;

/// The files of `runtime/emscripten/`. Each may need the last.
const PARTS: [&str; 2] = ["exceptions", "core"];

pub(super) fn add(module: Module, directory: &Path, config: &Config) -> Result<(), Refusal> {
    for name in PARTS {
        let path = directory.join(name).with_extension("bc");
        let was_needed =
            module.link_if(&path, |part| prepare(part, name, module)).map_err(|error| {
                let cause = format!("cannot add the runtime in {}: {error}", path.display());
                Refusal::new(cause, "use the portable.cfg that was built with this plugin")
            })?;
        if was_needed {
            check_can_carry(module, config)?;
        }
    }
    Ok(())
}

fn check_can_carry(module: Module, config: &Config) -> Result<(), Refusal> {
    if module.address_int() != module.int(32) {
        return Err(Refusal::new(
            "under emcc, `portable` has a runtime only for wasm32",
            "leave out -sMEMORY64, or use another mechanism",
        ));
    }
    // The linker takes a Wasm global that bitcode defines for data.
    if config.precedes_lto(module) {
        return Err(Refusal::new(
            "under emcc, `portable` cannot be combined with link-time optimisation",
            "leave out -flto, or use another mechanism",
        ));
    }
    Ok(())
}

/// Returns whether `module` needs `part`, and if so makes that ready to be linked into it.
fn prepare(part: Module, name: &str, module: Module) -> bool {
    if !module.needs(part) {
        return false;
    }
    for function in part.definitions() {
        // Even those that must have no checks, so that a second run leaves them alone.
        abi::mark_lowered(function);
        // The user's flags decide, as they do whether there are threads.
        function.remove_text_attribute("target-cpu");
        function.remove_text_attribute("target-features");
    }
    // A second run would add this, because the runtime compares their addresses with null.
    part.functions().filter(|f| f.value().may_be_absent()).for_each(|f| f.add_flag("nobuiltin"));
    let group = abi::comdat_of_runtime(name);
    for symbol in part.exports().filter(|symbol| !symbol.has_comdat()) {
        symbol.share_between_objects(&group);
    }
    // The backend cannot compile a local Wasm global under -fPIC.
    for global in part.symbols().filter(|s| s.is_wasm_global() && s.has_local_linkage()) {
        global.set_name(&format!("{group}.{}", global.name()));
        global.share_between_objects(&group);
    }
    true
}
