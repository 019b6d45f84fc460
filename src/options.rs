//! The host's command line. This is the only code that reads or sets an `llvm::cl::opt`.
//!
//! Reading an option as another kind than it has is unsound. Ours have the kind that [`register`] gave
//! them, and the kinds of LLVM's are as its WebAssembly backend declares them.

use wasmlower_passes::{Config, LlvmFlags, PASSES, Pass, Refusal, Setter};

use crate::ffi;

const EMSCRIPTEN_EXCEPTIONS: &str = "enable-emscripten-cxx-exceptions";
const EMSCRIPTEN_SETJMP: &str = "enable-emscripten-sjlj";
const WASM_EXCEPTIONS: &str = "wasm-enable-eh";
const WASM_SETJMP: &str = "wasm-enable-sjlj";

pub(crate) fn register() {
    for setting in PASSES.iter().flat_map(|pass| pass.settings) {
        match setting.setter {
            Setter::Switch(_) => ffi::register_option(setting.name, setting.help, true),
            Setter::Word(_) => ffi::register_option(setting.name, setting.help, false),
            Setter::List(_) => ffi::register_list(setting.name, setting.help),
        }
    }
}

/// The defaults, with those options of `pass` that the user gave.
pub(crate) fn config_for(pass: &Pass) -> Result<Config, Refusal> {
    let mut config = Config::default();
    for setting in pass.settings.iter().filter(|setting| ffi::was_given(setting.name)) {
        let name = setting.name;
        // SAFETY: `register` went by the same setter.
        match setting.setter {
            Setter::Switch(set) => set(&mut config, unsafe { ffi::read_switch(name) }),
            Setter::List(set) => set(&mut config, unsafe { ffi::read_list(name) }),
            Setter::Word(_) => setting.set_word(&mut config, &unsafe { ffi::read_text(name) })?,
        }
    }
    Ok(config)
}

pub(crate) fn llvm_flags() -> LlvmFlags {
    // SAFETY: LLVM declares each of these with that kind.
    unsafe {
        let is_on = |name: &str| ffi::was_given(name) && ffi::read_switch(name);
        LlvmFlags {
            emscripten_exceptions: is_on(EMSCRIPTEN_EXCEPTIONS),
            emscripten_exceptions_allowed: ffi::read_list("emscripten-cxx-exceptions-allowed"),
            emscripten_setjmp: is_on(EMSCRIPTEN_SETJMP),
            wasm_exceptions: is_on(WASM_EXCEPTIONS),
            wasm_exceptions_forced: !ffi::was_given(WASM_EXCEPTIONS)
                && ffi::read_switch(WASM_EXCEPTIONS),
            wasm_setjmp: is_on(WASM_SETJMP),
            lacks_exception_flags: ![EMSCRIPTEN_EXCEPTIONS, WASM_EXCEPTIONS]
                .into_iter()
                .all(ffi::has_option),
            lacks_setjmp_flags: ![EMSCRIPTEN_SETJMP, WASM_SETJMP].into_iter().all(ffi::has_option),
        }
    }
}

/// Turns on `-wasm-enable-eh`, without which the backend deletes every catch.
pub(crate) fn force_wasm_exceptions() {
    // SAFETY: LLVM declares it as a switch.
    unsafe { ffi::turn_on_switch(WASM_EXCEPTIONS) }
}
