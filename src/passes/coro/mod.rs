//! `coro-frame-entry-fixup`: a coroutine's variables stay visible in a debugger.
//!
//! LLVM's splitter cuts a coroutine at its suspends and moves what lives across them to a *frame*.
//! A debug record before a suspend ends up in another function than the code that it describes, and
//! the splitter's own repairs give a variable a slot that holds some other of its values. So we
//! work on both sides of it:
//!
//! 1. `markers` turns what a front end wrote into ordinary records, and `empty_blocks` allows for
//!    those that the optimiser drops.
//! 2. `before` restates each variable after each resume, and puts every record in `transit`, where
//!    the splitter redirects its operands to reloads but does no more.
//! 3. `after` reads frame offsets off those reloads, and names the frame's fields.
//! 4. `elision` follows a slot whose frame the optimiser is about to dissolve.
//! 5. `finish` leaves plain records for the backend.
//!
//! Unless `keep` is on, no instruction of the result is ours.

mod after;
mod before;
mod elision;
mod empty_blocks;
mod finish;
mod formula;
mod keep;
mod markers;
mod transit;

use self::before::Coverage;
use super::{Changed, Split};
use crate::diagnostic::{Refusal, Reporter};
use crate::ir::host::TextOption;
use crate::ir::{Function, Module};
use crate::options::{Request, Stage, choose};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    On,
    Keep,
    /// Markers are still removed, because the backend crashes on them.
    Off,
}

const MODES: [(&str, Mode); 3] = [("on", Mode::On), ("keep", Mode::Keep), ("off", Mode::Off)];

pub(super) fn register_options() {
    TextOption::Coro.register("Whether to keep coroutines' variables visible: on, keep, off");
}

fn mode(parameters: &[String]) -> Result<Mode, Refusal> {
    let by_option = choose(TextOption::Coro.name(), &TextOption::Coro.value(), &MODES)?;
    match parameters.iter().find(|&word| word != "keep") {
        Some(word) => Err(Refusal::unknown_parameter(word, "keep")),
        None if parameters.is_empty() => Ok(by_option.unwrap_or(Mode::On)),
        None => Ok(Mode::Keep),
    }
}

/// Does whichever steps fit each function. In an optimising pipeline the middle ones run from
/// [`around_split`] instead.
pub(super) fn run(module: Module, request: &Request, _: &Reporter) -> Result<Changed, Refusal> {
    let mode = mode(request.parameters())?;
    let mut changed = markers::lower(module, mode == Mode::Keep)?;
    if mode == Mode::Off || !module.has_debug_info() {
        return Ok(changed.into());
    }

    let (is_first, is_last) = match request.stage() {
        None => (true, true),
        Some(stage) => (stage == Stage::Start, stage == Stage::OptimizerLast),
    };
    let splits_next = request.stage().is_none() || (is_first && !request.is_optimizing());
    for function in module.definitions() {
        if !function.is_unsplit_coroutine() {
            if is_last && transit::may_be_in(module) {
                changed |= after::run(function) | finish::run(function);
            }
            continue;
        }
        if is_first && mode == Mode::Keep {
            changed |= keep::run(function);
        }
        if splits_next && !transit::has_entered(function) {
            changed |= before::run(function, Coverage::by_name(function));
        }
    }
    if is_last {
        changed |= transit::close(module);
    }
    Ok(changed.into())
}

pub(super) fn peephole(function: Function) -> Changed {
    let module = function.module();
    // ThinLTO splits in a linker that may not load us, so by default its bitcode stays as it would
    // be. `lto.cfg` does load us there, and we know it by the assignment tracking that it forces.
    let is_split_without_us = module.is_for_thin_lto() && !module.tracks_assignments();
    if function.is_unsplit_coroutine()
        && module.has_debug_info()
        && !is_split_without_us
        && !transit::has_entered(function)
        && mode(&[]).is_ok_and(|mode| mode != Mode::Off)
    {
        empty_blocks::run(function);
    }
    // No analysis depends on records.
    Changed::No
}

pub(super) fn around_split(function: Function, split: Split) -> Result<(), Refusal> {
    let module = function.module();
    match split {
        Split::Before
            if function.is_unsplit_coroutine()
                && module.has_debug_info()
                && mode(&[])? != Mode::Off =>
        {
            before::run(function, Coverage::in_pipeline(function));
        }
        Split::After if transit::may_be_in(module) && !awaits_splitter(function) => {
            after::run(function);
            elision::run(function);
        }
        _ => {}
    }
    Ok(())
}

fn awaits_splitter(function: Function) -> bool {
    function.is_unsplit_coroutine() && transit::has_entered(function)
}
