//! Tells the linker that this file was lowered, and which libc suits it.

use wasmlower_ir::{Function, Module};

use super::abi;
use crate::diagnostic::Reporter;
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

/// The linker trusts whatever it compiles from bitcode.
pub(super) fn warn_of_assembly_in_bitcode(module: Module, reporter: &Reporter) {
    let first = module.definitions().flat_map(Function::instructions).next();
    let calls = |text: String| text.contains("end_function") && text.contains("call");
    let is_naked_caller = |f: Function| {
        f.has_flag("naked")
            && f.calls()
                .any(|call| call.callee().asm_text().is_some_and(|text| text.contains("call")))
    };
    if let Some(place) =
        first.filter(|_| calls(module.assembly()) || module.definitions().any(is_naked_caller))
    {
        reporter.warn(
            place,
            "with -flto, a function in this file's assembly would run on after an unwind; compile this \
             file without -flto",
        );
    }
}

pub(super) fn mark(module: Module, config: &Config) {
    // emcc's links never reach `wasmlower-ld`, and in the linker it is too late.
    if module.targets_emscripten() || config.is_in_code_generator {
        return;
    }
    mark_features(module);
    let has_assembly_functions = module.assembly().contains("end_function")
        || module.definitions().any(|f| f.has_flag("naked"));
    if module.definitions().next().is_some() || has_assembly_functions {
        module.add_weak_byte(if has_assembly_functions {
            abi::PARTLY_LOWERED
        } else {
            abi::WHOLLY_LOWERED
        });
    }
    if config.precedes_lto(module) {
        // If another file's function were inlined into one that has its checks already, its calls
        // would never get any. LLVM inlines only between functions that agree on this attribute,
        // which has no other effect once instrumentation is over.
        module.definitions().for_each(|function| function.add_flag("noprofile"));
    }
}
