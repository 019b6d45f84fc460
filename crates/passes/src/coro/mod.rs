//! `coro-frame-entry-fixup`: keeps the variables of an optimised coroutine visible in a debugger.
//!
//! # The problem
//!
//! LLVM's CoroSplit pass, the *splitter*, cuts a coroutine at its suspend points into a ramp
//! function, which starts it, and resume functions. Each value that is live across a suspend is
//! spilled to a *slot*, a field of the coroutine frame, and is reloaded after the resume.
//!
//! ```text
//! source:  fee = 25; co_await ready; print(fee);
//! ramp:    #dbg_value(%fee, "fee"); store %fee to its slot; return
//! resume:  load the slot; print(...)
//! ```
//!
//! The debug record that says where `fee` is stays in the ramp, so the resume function needs one of
//! its own. The splitter tries to repair this, but it may leave a variable without a location, or
//! point it at a slot that holds another of the variable's values. The debugger then shows
//! `<optimized out>` or a stale value.
//!
//! # The solution
//!
//! A plugin cannot change the splitter, so this pass runs on both sides of it. Before the split, it
//! adds records after each suspend. The splitter replaces their operands by reloads, as it does for
//! any other use. After the split, the address of each reload tells which slot holds the value.
//!
//! 1. `markers` turns *markers* into ordinary debug records. A marker is a call of
//!    `llvm.dbg.coroframe_entry`, with which a front end says that a value is a source variable. If
//!    the user gave `-wasmlower-coro=keep`, `keep` also forces every variable to stay in memory.
//!    Under that mode or `coroutines.cfg`, `holds` has the frame keep the variables that are used
//!    after a suspend, and `clear` has the coroutine mark its frame when it is destroyed. `script`
//!    has gdb load our commands.
//! 2. `watch` runs while the optimiser simplifies the coroutine. Where that leaves a variable's record
//!    wrong, it marks the variable as unavailable.
//! 3. `before` runs just before the splitter. It works out which value each variable has after each
//!    suspend, and *restates* the variable, which means that it adds a record of that value there.
//!    The splitter and SROA would rewrite an ordinary record wrongly, and they choose how by its
//!    first operand. So these records are *shielded*: their first operand is a constant, and LLVM
//!    only keeps the others up to date. `shielded` defines that form.
//! 4. `after` runs just after the splitter. It replaces each reload in a record by a read of the
//!    slot, so that the record needs only the frame pointer. It also gives the frame's fields
//!    source names, and has `table` record what the frame holds at each suspend, for the debugger
//!    commands that show a suspended coroutine.
//! 5. `elision` deals with a frame that the optimiser is about to break up into registers, after
//!    the coroutine has been inlined. It makes the records name the stored values instead of the
//!    slots.
//! 6. `finish` runs at the end of the pipeline, and turns the records that are still shielded into
//!    ordinary ones for the backend.
//!
//! The steps describe a variable's value by a `Formula`, a DWARF expression over IR values, which
//! `formula` defines, and in which `arithmetic` repeats a computation. In the default mode, the pass
//! changes only debug info, apart from `clear`: the few helper instructions that it adds are gone by
//! the end.

mod after;
mod arithmetic;
mod before;
mod clear;
mod elision;
mod finish;
mod formula;
mod holds;
mod homes;
mod keep;
mod markers;
mod script;
mod shielded;
mod table;
mod watch;

use wasmlower_ir::{Function, Module};

use self::before::Coverage;
use self::table::Births;
use crate::diagnostic::{Refusal, Reporter, Statistic};
use crate::request::{Request, Stage};

const DESCRIBED: Statistic = Statistic {
    name: "NumDescribedCoroutines",
    description: "Number of coroutines whose variables were described",
};

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    /// Whether a coroutine marks its frame as it is destroyed. `Mode::Keep` implies it.
    pub marks_destroyed: bool,
    /// The path of the script that gdb is to load.
    pub script: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    On,
    /// Also changes the code a little, to keep the variables that are used after a suspend.
    Live,
    /// Also changes the code, to keep every variable in memory.
    Keep,
    /// Only turns markers into ordinary records, because the backend crashes on them.
    Off,
}

pub(crate) const MODES: [(&str, Mode); 4] =
    [("on", Mode::On), ("live", Mode::Live), ("keep", Mode::Keep), ("off", Mode::Off)];

/// Runs the steps that are due for each function. In an optimising pipeline, the steps next to the
/// splitter run from [`before_split`] and [`after_split`] instead.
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
    if let Some(path) = options.script.as_ref().filter(|_| is_first) {
        script::name_in(module, path);
    }
    let splits_next = request.stage().is_none() || (is_first && !request.is_optimizing());
    for function in module.definitions() {
        if !function.is_unsplit_coroutine() {
            if is_last && shielded::may_be_in(module) {
                after::run(function);
                finish::run(function);
            }
            continue;
        }
        if is_first && is_being_simplified(function) {
            Births::leave_on(function);
            table::note_awaiter_types(function);
            if !splits_next && !function.has_flag("optnone") && mode != Mode::On {
                holds::place(function);
            }
        }
        if is_first && mode == Mode::Keep {
            keep::run(function);
        }
        if is_first && (mode == Mode::Keep || options.marks_destroyed) {
            clear::run(function);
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
    // Under ThinLTO the splitter runs in the linker, which may not load the plugin, so by default
    // we leave the bitcode alone. `lto.cfg` does load the plugin there. We recognise that config
    // file by the assignment tracking that it forces on.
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

pub(crate) fn before_simplification(coroutine: Function, options: &Options) {
    if options.mode != Mode::Off {
        watch::run(coroutine);
    }
}

pub(crate) fn before_simplify_cfg(coroutine: Function, options: &Options) {
    if options.mode != Mode::Off {
        watch::before_simplify_cfg(coroutine);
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
