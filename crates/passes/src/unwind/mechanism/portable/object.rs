//! Tells the linker that this file was lowered, and which libc suits it.

use wasmlower_ir::Module;

use super::abi;
use crate::unwind::config::Config;

/// What the smaller and faster libc uses. clang has had all of them by default since version 20.
const FEATURES_OF_LIBC: [&str; 3] = ["+bulk-memory", "+nontrapping-fptoint", "+sign-ext"];

pub(super) fn mark_features(module: Module) {
    let features = module.definitions().find_map(|f| f.text_attribute("target-features"));
    let has =
        |wanted: &str| features.iter().flat_map(|all| all.split(',')).any(|own| own == wanted);
    if FEATURES_OF_LIBC.into_iter().all(has) && !module.targets_emscripten() {
        module.add_weak_byte(abi::BEYOND_MVP);
    }
}

pub(super) fn mark(module: Module, config: &Config) {
    // emcc's links never reach `wasmlower-ld`, and in the linker it is too late.
    if module.targets_emscripten() || config.is_in_code_generator {
        return;
    }
    mark_features(module);
    if module.assembly().contains("end_function") {
        module.add_weak_byte(abi::PARTLY_LOWERED);
    } else if module.definitions().any(|function| function.calls().next().is_some()) {
        module.add_weak_byte(abi::WHOLLY_LOWERED);
    }
    if config.precedes_lto(module) {
        // If another file's function were inlined into one that has its checks already, its calls
        // would never get any. LLVM inlines only between functions that agree on this attribute,
        // which has no other effect once instrumentation is over.
        module.definitions().for_each(|function| function.add_flag("noprofile"));
    }
}
