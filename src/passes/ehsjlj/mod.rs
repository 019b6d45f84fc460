//! `wasm-lower-em-ehsjlj`: C++ exceptions and setjmp/longjmp for WebAssembly.
//!
//! Wasm code cannot reach into its own call stack, so both kinds of unwind are carried by an
//! exception of the engine's or by returns, and each call that a function must outlive gets a *guard*
//! that notices them. A mechanism is one way to make guards. `plan` decides which calls need them, and
//! `reentry` gets from a guard back to a setjmp.
//!
//! On success nothing is left for LLVM's pass of the same name, or for a second run of ours.

mod config;
mod frame;
mod job;
mod libc;
mod lifetimes;
mod link_time;
mod mechanism;
mod plan;
mod reasons;
mod reentry;
mod runtime;
mod setjmp_pointer;

pub(super) use config::register_options;
pub(super) use mechanism::wasm::prepare_code_generator;

use self::config::{Config, Flags, Mechanism};
use self::libc::Libc;
use super::Changed;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Call, Function, Module};
use crate::options::{Request, Stage};

pub(super) fn run(
    module: Module,
    request: &Request,
    reporter: &Reporter,
) -> Result<Changed, Refusal> {
    let flags = Flags::of_host();
    let config = Config::resolve(request, &flags)?;
    if !module.targets_wasm() {
        return Ok(Changed::No);
    }
    if flags.at_link && request.stage() == Some(Stage::OptimizerLast) && module.is_for_lto() {
        link_time::defer(module, config.as_ref(), reporter)?;
        return Ok(Changed::Yes);
    }
    let was_deferred =
        request.stage() == Some(Stage::CodeGenerator) && link_time::take_over(module);
    let Some(config) = config else {
        if flags.is_auto() && request.stage() == Some(Stage::OptimizerLast) {
            warn_if_left_to_linker(module, reporter);
        }
        return Ok(was_deferred.into());
    };

    let libc = if config.setjmp { Libc::find(module, reporter)? } else { Libc::default() };
    let changed = match config.mechanism {
        Mechanism::Js => mechanism::js::lower(module, &config, libc, reporter)?,
        Mechanism::Wasm => mechanism::wasm::lower(module, &config, libc, reporter)?,
        Mechanism::Portable => mechanism::portable::lower(module, &config, libc, reporter)?,
    };
    let hid_namesakes = config.setjmp && libc::hide_namesakes(module);
    Ok((changed == Changed::Yes || was_deferred || hid_namesakes).into())
}

/// With `-flto`, emcc gives LLVM's flags only to the linker, which loads no plugin unasked.
fn warn_if_left_to_linker(module: Module, reporter: &Reporter) {
    if !(module.targets_wasm() && module.triple().contains("emscripten") && module.is_for_lto()) {
        return;
    }
    let is_ours = |call: &Call| call.handler().is_some() || call.has_flag("returns_twice");
    if let Some(call) = module.definitions().flat_map(Function::calls).find(is_ours) {
        reporter.warn(
            call.instruction(),
            "with -flto this is lowered in the linker, and by LLVM's own pass unless we are loaded \
             there; link with -Wl,-mllvm,-load=libwasmlower.so, or give emcc @emscripten-lto.cfg \
             in place of -flto",
        );
    }
}
