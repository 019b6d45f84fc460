//! `wasm-lower-em-ehsjlj`: C++ exceptions and setjmp/longjmp for WebAssembly.
//!
//! Wasm code cannot read or change its own call stack, so no library can implement `throw` or
//! `longjmp`. Both *unwind*: they leave one function after another until they reach one with a
//! matching `catch` or `setjmp`. This pass rewrites the code so that they can. Either kind of
//! non-local exit is called an *unwind* here.
//!
//! A *guard* is the code around a call that notices an unwind coming out of that call. It then goes
//! to the call's landing pad, goes back to a `setjmp`, or lets the unwind continue. A *mechanism*
//! is one way to start an unwind and to build guards: with the help of JavaScript, with Wasm's
//! exception handling, or with ordinary returns and a global.
//!
//! The pass works in these steps. `driver` runs all but the first.
//!
//! 1. `choice` works out from the options which mechanism to use. With link-time optimisation the
//!    user may want lowering to happen in the linker, which sees more callees and so needs fewer
//!    guards. `link_time` then marks the module for that, and the pass stops here.
//! 2. `libc` finds the uses of `setjmp` and `longjmp`, and makes each setjmp a direct call. The
//!    mechanism checks the module, and may normalise it further.
//! 3. `analysis::effects` infers which calls may throw and which may longjmp.
//! 4. `plan` decides which of those need a guard: an invoke that may throw, and a call that may
//!    longjmp and can run after a setjmp of the same function. `reasons` reports why in remarks.
//! 5. The `mechanism` builds the guards, and lowers the landing pads unless the backend will. In a
//!    function that calls setjmp, it uses `reentry` to build the path from a guard back to the
//!    place where setjmp returns.
//! 6. `libc` replaces each remaining call of `longjmp` by a function of the mechanism's *runtime*,
//!    which is the library that the output links with.
//!
//! A construct that cannot be lowered is a *refusal*, which the user sees as a compile error. On
//! success nothing is left for LLVM's pass of the same name, or for a second run of ours.

mod choice;
mod config;
mod driver;
mod frame;
mod libc;
mod lifetimes;
mod link_time;
mod mechanism;
mod plan;
mod reasons;
mod reentry;
mod runtime;
mod setjmp_pointer;

use wasmlower_ir::{Function, Module};

pub use self::choice::{LlvmFlags, MechanismKind, Options, Selection};

use crate::diagnostic::{Refusal, Reporter};
use crate::request::{Request, Requirements, Stage};

pub(crate) fn run(
    module: Module,
    options: &Options,
    request: &Request,
    reporter: &Reporter,
) -> Result<Requirements, Refusal> {
    let chosen = choice::resolve(request, options, &choice::Input::of(module))?;
    if !module.targets_wasm() {
        return Ok(Requirements::default());
    }
    choice::warn_if_flags_are_unreadable(module, request, options, reporter);
    let precedes_link = request.stage() == Some(Stage::OptimizerLast) && module.is_for_lto();
    if precedes_link && options.at_link {
        let mechanism = chosen.map(|(kind, config)| kind.instantiate(module, &config));
        link_time::defer(module, mechanism.as_deref(), reporter)?;
        return Ok(Requirements::default());
    }
    if request.stage() == Some(Stage::CodeGenerator) {
        link_time::take_over(module);
    }

    let Some((kind, config)) = chosen else {
        if precedes_link && options.selection == Selection::Auto {
            link_time::warn_if_left_to_llvm(module, reporter);
        }
        return Ok(Requirements::default());
    };
    // ThinLTO leaves coroutines whole for the linker, but we can lower only their parts. So they are
    // split now, as they would have been under full LTO.
    if precedes_link && module.definitions().any(Function::is_unsplit_coroutine) {
        module.split_coroutines();
    }
    driver::run(module, &config, &mut *kind.instantiate(module, &config), reporter)
}
