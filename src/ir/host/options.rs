//! The options that we read from the host's command line, ours and LLVM's, by kind. They are listed
//! here because reading an option as another kind than it has is unsound.

use crate::ffi;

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
