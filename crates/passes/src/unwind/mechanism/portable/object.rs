//! Tells the linker which of this file's functions were lowered, and which libc suits it.

use std::collections::HashSet;

use wasmlower_ir::{Function, Module, Opcode, Value};

use super::abi::{self, LIBRARY_CALLER, UNWINDING};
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
    // emcc links such an object without us.
    if config.runtime_bitcode.is_some() {
        return;
    }
    if config.is_in_code_generator {
        // Here no marker could speak for the whole object, whose assembly may come from any file.
        return mark_functions(module, |function| !function.has_flag("naked"));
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
        return;
    }
    // `wasm-ld -r` may join this object with one that was not lowered.
    mark_functions(module, abi::is_lowered);
    // Under emcc the runtime must be in the link, or else its linker would not be ours.
    if module.targets_emscripten() {
        return;
    }
    // With these, an object that only has checks needs no runtime.
    let globals =
        [UNWINDING, LIBRARY_CALLER].into_iter().filter_map(|global| global.symbol(module));
    globals.filter(|global| global.is_undefined()).for_each(Value::define_weakly_as_zero);
}

/// Gives an alias to each function that is `lowered`, unless a check shows that already.
fn mark_functions(module: Module, is_lowered: impl Fn(Function) -> bool) {
    let uses = UNWINDING.symbol(module).into_iter().flat_map(Value::instruction_users);
    let checks =
        uses.filter(|user| user.opcode() == Opcode::Load).map(|load| load.function().value());
    let aliases = module.aliases().filter(|alias| alias.name().starts_with(abi::LOWERED_ALIAS));
    let shown: HashSet<Value> = checks.chain(aliases.map(Value::without_alias)).collect();

    let needs_alias =
        |&f: &Function| is_lowered(f) && !f.is_only_for_inlining() && !shown.contains(&f.value());
    let add = |function: Function| module.add_local_alias(abi::LOWERED_ALIAS, function);
    let added: Vec<Value> = module.definitions().filter(needs_alias).map(add).collect();
    if !added.is_empty() {
        module.keep_from_optimizer(&added);
    }
}
