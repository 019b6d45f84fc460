//! The ways to raise and to notice an unwind.

mod itanium;
mod jmp_buf;
pub(super) mod js;
pub(super) mod portable;
pub(super) mod wasm;

use super::config::Config;
use super::job::Job;
use super::libc::Libc;
use super::plan::Role;
use crate::analysis::effects::Effects;
use crate::diagnostic::Refusal;
use crate::ir::{Function, Instruction, Module};

fn effects(module: Module, config: &Config) -> Effects {
    if config.plain { Effects::default() } else { Effects::infer(module) }
}

fn plan(functions: Vec<Function>, config: &Config, libc: &Libc, effects: &Effects) -> Vec<Job> {
    functions.into_iter().map(|function| Job::new(function, config, libc, effects)).collect()
}

fn pads(function: Function) -> impl Iterator<Item = Instruction> {
    function.blocks().filter_map(|block| block.pad())
}

/// Where to point when speaking of a function's guards as a whole.
fn first_place(job: &Job) -> Option<Instruction> {
    let mut calls = job.calls_in(Role::Setjmp).chain(job.calls_in(Role::GuardsHandler));
    calls.next().map(|call| call.instruction())
}

/// Splitting would move our frame, and give each part of the coroutine the other parts' guards.
fn check_is_split(function: Function, place: Option<Instruction>) -> Result<(), Refusal> {
    if !function.has_flag("presplitcoroutine") {
        return Ok(());
    }
    Err(Refusal::new(
        "this coroutine has not been split yet",
        "run the pass after coro-split; under clang, compile this file without -flto=thin",
    )
    .at(place))
}
