//! The compiler that loaded us: its version, its command line and its diagnostics.

use super::bindings::api;
use super::{Instruction, Module};
use crate::ffi;

pub(crate) fn llvm_major() -> u32 {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    unsafe { api::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    major
}

/// The options that we read, by kind. They are listed here because reading an option as another
/// kind than it has is unsound.
#[derive(Clone, Copy)]
pub(crate) enum Switch {
    UnwindPlain,
    UnwindCheck,
    UnwindAtLink,
    FiberQuiet,
    EmscriptenExceptions,
    EmscriptenSetjmp,
    WasmExceptions,
    WasmSetjmp,
}

#[derive(Clone, Copy)]
pub(crate) enum TextOption {
    Unwind,
    Coro,
    Fiber,
    FiberStrategy,
    FiberCheck,
}

#[derive(Clone, Copy)]
pub(crate) enum ListOption {
    FiberSuspend,
    EmscriptenExceptionsAllowed,
}

impl Switch {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::UnwindPlain => "wasmlower-unwind-plain",
            Self::UnwindCheck => "wasmlower-unwind-check",
            Self::UnwindAtLink => "wasmlower-unwind-at-link",
            Self::FiberQuiet => "wasmlower-fiber-quiet",
            Self::EmscriptenExceptions => "enable-emscripten-cxx-exceptions",
            Self::EmscriptenSetjmp => "enable-emscripten-sjlj",
            Self::WasmExceptions => "wasm-enable-eh",
            Self::WasmSetjmp => "wasm-enable-sjlj",
        }
    }

    pub(crate) fn register(self, help: &'static str) {
        ffi::register_option(self.name(), help, true);
    }

    /// Whether the user turned it on.
    pub(crate) fn is_on(self) -> bool {
        self.given() == Some(true)
    }

    /// `None` if the user did not mention it.
    pub(crate) fn given(self) -> Option<bool> {
        ffi::was_given(self.name()).then(|| unsafe { ffi::read_switch(self.name()) })
    }

    /// Whether [`Self::turn_on`] did.
    pub(crate) fn was_turned_on(self) -> bool {
        !ffi::was_given(self.name()) && unsafe { ffi::read_switch(self.name()) }
    }

    pub(crate) fn turn_on(self) {
        unsafe { ffi::turn_on_switch(self.name()) }
    }
}

impl TextOption {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Unwind => "wasmlower-unwind",
            Self::Coro => "wasmlower-coro",
            Self::Fiber => "wasmlower-fiber",
            Self::FiberStrategy => "wasmlower-fiber-strategy",
            Self::FiberCheck => "wasmlower-fiber-check",
        }
    }

    pub(crate) fn register(self, help: &'static str) {
        ffi::register_option(self.name(), help, false);
    }

    /// Empty if the option was not given.
    pub(crate) fn value(self) -> String {
        unsafe { ffi::read_text(self.name()) }
    }
}

impl ListOption {
    fn name(self) -> &'static str {
        match self {
            Self::FiberSuspend => "wasmlower-fiber-suspend",
            Self::EmscriptenExceptionsAllowed => "emscripten-cxx-exceptions-allowed",
        }
    }

    pub(crate) fn register(self, help: &'static str) {
        ffi::register_list(self.name(), help);
    }

    pub(crate) fn values(self) -> Vec<String> {
        unsafe { ffi::read_list(self.name()) }
    }
}

pub(crate) use ffi::{enable_wasm_exception_model, register_clang_attribute};

/// Reports an error. opt exits inside this call, while clang carries on and fails at the end.
pub(crate) fn error(module: Module, place: Option<Instruction>, message: &str) {
    match place {
        Some(place) => unsafe { ffi::report_at(place.raw().cast(), true, message) },
        None => unsafe { ffi::report_in_module(module.0.cast(), message) },
    }
}

pub(crate) fn warning(place: Instruction, message: &str) {
    unsafe { ffi::report_at(place.raw().cast(), false, message) }
}

pub(crate) fn wants_remarks(module: Module) -> bool {
    unsafe { ffi::wants_remarks(module.0.cast()) }
}

pub(crate) fn remark(place: Instruction, passed: bool, pass: &str, name: &str, message: &str) {
    unsafe { ffi::remark_at(place.raw().cast(), passed, pass, name, message) }
}
