//! What the pass tells the user: what it cannot fix, and in check-only mode what it would fix.

mod body;
mod held;
mod places;
mod resources;
mod saved_pointers;
mod stale_accesses;
mod warnings;

pub(super) use self::warnings::Levels;

use self::resources::Operation;
use self::warnings::{Finding, Level, Warning};
use super::config::{Config, Severity};
use super::libraries;
use super::marks::Marks;
use super::suspends::{Doubt, Suspends};
use super::thread::{Sources, describe};
use crate::diagnostic::{Refusal, Reporter};
use wasmlower_ir::{Function, Instruction, Module};

/// A scheduler that gives each fiber its own exceptions reaches them through this function.
const EXCEPTION_STATE: &str = "__cxa_get_globals";

pub(super) struct Report<'a> {
    pub(super) module: Module,
    pub(super) config: &'a Config,
    pub(super) levels: &'a Levels,
    pub(super) marks: &'a Marks,
    pub(super) sources: &'a Sources,
    pub(super) was_treated: bool,
}

impl Report<'_> {
    pub(super) fn warn(&self, reporter: &Reporter) -> Result<(), Refusal> {
        let mut findings = Vec::from_iter(self.optimized_input());
        if !self.marks.is_empty() {
            findings.extend(self.saved_pointers(&self.suspends(false)));
            findings.extend(self.held_resources());
        }
        self.print(&findings, if self.config.quiet { Level::Off } else { Level::Warn }, reporter)
            .map(drop)
    }

    pub(super) fn check(&self, severity: Severity, reporter: &Reporter) -> Result<(), Refusal> {
        let suspends = self.suspends(self.config.all);
        let accesses = stale_accesses::find(self.module, self.sources, &suspends);
        for &(place, subject) in &accesses {
            let message = format!(
                "after a suspend, {} may still be the old thread's here; turn the check off \
                 to let the plugin correct it",
                describe(subject)
            );
            reporter.warn(place, &message);
        }
        let mut findings = self.saved_pointers(&suspends);
        findings.extend(self.held_resources().into_iter().chain(self.optimized_input()));
        let count = accesses.len() + self.print(&findings, Level::Warn, reporter)?;
        if count == 0 || severity == Severity::Warn {
            return Ok(());
        }
        let cause = format!("{count} use(s) of a thread's state may go wrong on a fiber");
        Err(Refusal::new(cause, "see the warnings above"))
    }

    /// Returns how many it printed. The host may exit at an error, so those that the user has made
    /// errors are printed as warnings, and one error follows them all.
    fn print(
        &self,
        findings: &[Finding],
        default: Level,
        reporter: &Reporter,
    ) -> Result<usize, Refusal> {
        let mut count = 0;
        let mut errors: Vec<&Finding> = Vec::new();
        for finding in findings {
            let level = self.levels.of(finding, default);
            if level != Level::Off {
                let message = format!("{} [{}]", finding.message, finding.warning.name());
                reporter.warn_with_notes(finding.place, &message, &finding.notes);
                count += 1;
            }
            errors.extend((level == Level::Error).then_some(finding));
        }
        let Some(first) = errors.first() else { return Ok(count) };
        let cause = match errors.len() - 1 {
            0 => format!("this `{}` warning is treated as an error", first.warning.name()),
            more => format!(
                "this `{}` warning and {more} more are treated as errors",
                first.warning.name()
            ),
        };
        Err(Refusal::new(cause, "see the warnings above").at(first.place))
    }

    fn suspends(&self, trusts_no_callee: bool) -> Suspends {
        let doubt = if trusts_no_callee { Doubt::Foreign } else { Doubt::Indirect };
        Suspends::infer(self.module, self.marks, doubt)
    }

    fn saved_pointers(&self, suspends: &Suspends) -> Vec<Finding> {
        let finding = |fault: saved_pointers::Fault| Finding {
            warning: Warning::SavedPointer,
            place: fault.user,
            message: format!(
                "this pointer was derived from {} before a suspend, so it still points into the \
                 old thread's memory; take the address again after the suspend",
                describe(fault.subject)
            ),
            notes: vec![
                (fault.source, "the address is taken here".to_owned()),
                suspend_note(fault.suspend, suspends),
            ],
        };
        saved_pointers::find(self.module, self.sources, suspends).into_iter().map(finding).collect()
    }

    fn held_resources(&self) -> Vec<Finding> {
        // Wasm's fibers stay on their thread, and have their own exceptions. A file that we have
        // treated has had its warnings.
        if self.module.targets_wasm() || self.was_treated {
            return Vec::new();
        }
        let suspends = Suspends::infer(self.module, self.marks, Doubt::None);
        let find = |operation: fn(Function) -> Option<Operation>,
                    warning: Warning,
                    message: &str,
                    cause: &str| {
            let faults = held::find(self.module, &suspends, operation).into_iter();
            let finding = |fault: held::Fault| Finding {
                warning,
                place: fault.suspend,
                message: message.to_owned(),
                notes: vec![
                    (fault.acquisition, cause.to_owned()),
                    suspend_note(fault.suspend, &suspends),
                ],
            };
            // A fiber library knows when its own calls switch, and its user could not change them.
            let is_users =
                |fault: &held::Fault| !libraries::is_part_of_one(fault.suspend.function());
            faults.filter(is_users).map(finding).collect::<Vec<Finding>>()
        };
        let mut findings = find(
            resources::on_lock,
            Warning::HeldLock,
            "a thread's lock is held across this suspend, so another thread may unlock it, or \
             another fiber of this thread may wait for it forever; unlock it first, or use the \
             fiber library's mutex",
            "the lock is taken here",
        );
        if self.module.symbol(EXCEPTION_STATE).is_none() {
            findings.extend(find(
                resources::on_handler,
                Warning::InHandler,
                "this suspend is inside a `catch` handler, and the caught exception stays with the \
                 thread; suspend after the handler, or have the scheduler swap the exception state",
                "the exception is caught here",
            ));
        }
        findings
    }

    /// The optimiser merges addresses and forwards values, and may leave no trace of an access.
    fn optimized_input(&self) -> Option<Finding> {
        self.module.has_been_optimized().then_some(())?;
        let suspends = self.suspends(self.config.all);
        let is_new_to_us = !self.was_treated;
        let names_thread =
            |f: Function| f.instructions().any(|i| self.sources.named_by(i).is_some());
        let mut places = (self.module.definitions())
            .filter(|&f| !f.has_flag("optnone") && (is_new_to_us || names_thread(f)))
            .filter_map(|f| f.instructions().find(|&instruction| suspends.at(instruction)));
        let place = places.next()?;
        let cause = match places.count() {
            0 => "this function was optimised before this pass saw it".to_owned(),
            more => {
                format!("this function and {more} more were optimised before this pass saw them")
            }
        };
        let message = format!(
            "{cause}, so a thread-local's address may already be kept across a suspend; compile the \
             file with the plugin, or run the pass before any other"
        );
        Some(Finding { warning: Warning::OptimizedInput, place, message, notes: Vec::new() })
    }
}

fn suspend_note(suspend: Instruction, suspends: &Suspends) -> (Instruction, String) {
    let callee_of = |call: Instruction| call.as_call()?.called_function();
    let (first, last) = (callee_of(suspend), callee_of(suspends.innermost(suspend)));
    let spell = |callee: Option<Function>| {
        callee.map_or("a call through a pointer".to_owned(), |f| {
            format!("`{}`", f.value().source_name())
        })
    };
    let way =
        if first == last { String::new() } else { format!(", which leads to {}", spell(last)) };
    (suspend, format!("the fiber may suspend here, in {}{way}", spell(first)))
}
