//! `wasm-lower-em-ehsjlj`: C++ exceptions and setjmp/longjmp for WebAssembly.
//!
//! Wasm code cannot reach into its own call stack, so both kinds of unwind are carried by an
//! exception of the engine's, and each call that a function must outlive gets a *guard* that
//! catches it. A mechanism is one way to make guards. `plan` decides which calls need them, and
//! `reentry` gets from a guard back to a setjmp.
//!
//! On success nothing is left for LLVM's pass of the same name, or for a second run of ours.

mod config;
mod frame;
mod job;
mod libc;
mod mechanism;
mod plan;
mod reentry;
mod runtime;
mod setjmp_pointer;

pub(super) use config::register_options;

use self::config::{Config, Flags, Mechanism};
use self::libc::Libc;
use super::Changed;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::Module;
use crate::options::Request;

pub(super) fn run(
    module: Module,
    request: &Request,
    reporter: &Reporter,
) -> Result<Changed, Refusal> {
    let config = Config::resolve(request, &Flags::of_host())?;
    let Some(config) = config.filter(|_| module.targets_wasm()) else { return Ok(Changed::No) };

    let libc = if config.setjmp { Libc::find(module)? } else { Libc::default() };
    let changed = match config.mechanism {
        Mechanism::Js => mechanism::js::lower(module, &config, libc, reporter)?,
        Mechanism::Wasm => mechanism::wasm::lower(module, &config, libc, reporter)?,
    };
    Ok(if config.setjmp && libc::hide_namesakes(module) { Changed::Yes } else { changed })
}
