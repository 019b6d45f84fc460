//! The constants of the cost model, all in bytes of Wasm code. The sizes are estimates.
//!
//! A *trip* is one call through a JavaScript wrapper at run time.

use wasmlower_ir::{Function, Module};

use crate::unwind::plan::has_handlers;

/// A call through a wrapper, with the test that follows it.
pub(super) const WRAPPED_CALL: f64 = 30.0;
/// An outlined function, its frame, and the call of it through a wrapper.
pub(super) const REGION: f64 = 110.0;
/// Storing a label or a value on one side of a region's boundary, and using it on the other.
pub(super) const HANDOVER: f64 = 14.0;

/// How the mangled names of libc++'s functions begin.
const LIBCXX: [&str; 2] = ["_ZNSt3__2", "_ZNKSt3__2"];

pub(super) struct TripPrices {
    /// Emscripten compiles libc++ with `-Oz`, whatever the program is compiled with. So in the linker,
    /// a trip there is worth what it is in the program.
    in_libcxx: f64,
}

impl TripPrices {
    pub(super) fn of(module: Module, is_linked: bool) -> Self {
        let lowered = module.definitions().filter(|&function| is_linked && has_handlers(function));
        Self { in_libcxx: lowered.map(by_level).fold(0.0, f64::max) }
    }

    /// How many bytes of code we would add to save one trip in each activation of `function`.
    pub(super) fn within(&self, function: Function) -> f64 {
        let name = function.name();
        if function.has_flag("cold") {
            0.0
        } else if LIBCXX.iter().any(|start| name.starts_with(start)) {
            by_level(function).max(self.in_libcxx)
        } else {
            by_level(function)
        }
    }
}

fn by_level(function: Function) -> f64 {
    if function.has_flag("minsize") {
        0.0
    } else if function.has_flag("optsize") {
        20.0
    } else {
        200.0
    }
}
