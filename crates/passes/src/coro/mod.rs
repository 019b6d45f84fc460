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
mod shielded;

use wasmlower_ir::{Function, Module};

use self::before::Coverage;
use crate::diagnostic::{Refusal, Reporter, Statistic};
use crate::request::{Request, Stage};

const DESCRIBED: Statistic = Statistic {
    name: "NumDescribedCoroutines",
    description: "Number of coroutines whose variables were described",
};

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    On,
    /// Also changes the code, to keep every variable in memory.
    Keep,
    /// Markers are still removed, because the backend crashes on them.
    Off,
}

pub(crate) const MODES: [(&str, Mode); 3] =
    [("on", Mode::On), ("keep", Mode::Keep), ("off", Mode::Off)];

/// Does whichever steps fit each function. In an optimising pipeline the middle ones run from
/// [`before_split`] and [`after_split`] instead.
pub(crate) fn run(
    module: Module,
    options: &Options,
    request: &Request,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    let mode = match request.parameters().iter().find(|&word| word != "keep") {
        Some(word) => return Err(Refusal::unknown_parameter(word, "keep")),
        None if request.parameters().is_empty() => options.mode,
        None => Mode::Keep,
    };
    markers::lower(module, mode == Mode::Keep)?;
    if mode == Mode::Off || !module.has_debug_info() {
        return Ok(());
    }

    let (is_first, is_last) = match request.stage() {
        None => (true, true),
        Some(stage) => (stage == Stage::Start, stage == Stage::OptimizerLast),
    };
    let splits_next = request.stage().is_none() || (is_first && !request.is_optimizing());
    for function in module.definitions() {
        if !function.is_unsplit_coroutine() {
            if is_last && shielded::may_be_in(module) {
                after::run(function);
                finish::run(function);
            }
            continue;
        }
        if is_first && mode == Mode::Keep {
            keep::run(function);
        }
        if splits_next && !shielded::has_entered(function) {
            describe(function, Coverage::by_name(function), reporter);
        }
    }
    if is_last {
        shielded::close(module);
    }
    Ok(())
}

pub(crate) fn is_unsplit_with_debug_info(function: Function) -> bool {
    function.is_unsplit_coroutine() && function.module().has_debug_info()
}

/// Whether `function` is a coroutine whose records we will shield later.
pub(crate) fn is_being_simplified(function: Function) -> bool {
    // ThinLTO splits in a linker that may not load us, so by default its bitcode stays as it would
    // be. `lto.cfg` does load us there, and we know it by the assignment tracking that it forces.
    let is_split_without_us = |m: Module| m.is_for_thin_lto() && !m.tracks_assignments();
    is_unsplit_with_debug_info(function)
        && !is_split_without_us(function.module())
        && !shielded::has_entered(function)
}

/// Whether `function` may have come out of the splitter, or have had such a function inlined into it.
pub(crate) fn may_have_split_code(function: Function) -> bool {
    let awaits_splitter = || function.is_unsplit_coroutine() && shielded::has_entered(function);
    shielded::may_be_in(function.module()) && !awaits_splitter()
}

pub(crate) fn before_simplify_cfg(coroutine: Function, options: &Options) {
    if options.mode != Mode::Off {
        empty_blocks::run(coroutine);
    }
}

pub(crate) fn before_split(coroutine: Function, options: &Options, reporter: &Reporter) {
    if options.mode != Mode::Off {
        describe(coroutine, Coverage::in_pipeline(coroutine), reporter);
    }
}

pub(crate) fn after_split(function: Function) {
    after::run(function);
    elision::run(function);
}

fn describe(coroutine: Function, coverage: Coverage, reporter: &Reporter) {
    let was_described = shielded::has_entered(coroutine);
    before::run(coroutine, coverage);
    reporter.count(&DESCRIBED, usize::from(shielded::has_entered(coroutine) && !was_described));
}
