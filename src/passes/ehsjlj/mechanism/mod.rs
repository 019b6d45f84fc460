//! The ways to raise and to notice an unwind.

mod itanium;
mod jmp_buf;
pub(super) mod js;
pub(super) mod portable;
pub(super) mod wasm;

use std::collections::HashSet;

use super::config::Config;
use super::job::Job;
use super::libc::Libc;
use super::plan::Role;
use super::{link_time, reasons};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::{Function, Instruction, Module};

fn effects(module: Module, config: &Config) -> Effects {
    effects_given(module, config, &HashSet::new())
}

/// `returning` are declarations that are taken not to unwind.
fn effects_given(module: Module, config: &Config, returning: &HashSet<Function>) -> Effects {
    if config.plain {
        return Effects::default();
    }
    let is_linked = link_time::is_linked(module, config);
    Effects::infer(module, |function| {
        function.has_exact_definition()
            || (is_linked && function.has_final_definition())
            || returning.contains(&function)
    })
}

/// Says why each of the job's guards is there.
fn explain(job: &Job, effects: &Effects, reporter: &Reporter) {
    for role in [Role::GuardsHandler, Role::GuardsSetjmp] {
        for call in job.calls_in(role) {
            reasons::explain(call, role == Role::GuardsSetjmp, effects, reporter);
        }
    }
}

fn plan(functions: Vec<Function>, config: &Config, libc: &Libc, effects: &Effects) -> Vec<Job> {
    functions.into_iter().map(|function| Job::new(function, config, libc, effects)).collect()
}

/// Where to point when speaking of a function's guards as a whole.
fn first_place(job: &Job) -> Option<Instruction> {
    let mut calls = job.calls_in(Role::Setjmp).chain(job.calls_in(Role::GuardsHandler));
    calls.next().map(|call| call.instruction())
}

/// Splitting would move our frame, and give each part of the coroutine the other parts' guards.
fn check_is_split(function: Function, place: Option<Instruction>) -> Result<(), Refusal> {
    if !function.is_unsplit_coroutine() {
        return Ok(());
    }
    Err(Refusal::new(
        "this coroutine has not been split yet",
        "run the pass after coro-split; under clang, compile this file without -flto=thin",
    )
    .at(place))
}
