//! What the pass tells the user: what it cannot fix, and in check-only mode what it would fix.

mod places;
mod saved_pointers;
mod stale_accesses;

use super::config::{Config, Severity};
use super::marks::Marks;
use super::suspends::{Doubt, Suspends};
use super::thread::{Sources, describe};
use crate::diagnostic::{Refusal, Reporter};
use wasmlower_ir::{Function, Module};

pub(super) struct Report<'a> {
    pub(super) module: Module,
    pub(super) config: &'a Config,
    pub(super) marks: &'a Marks,
    pub(super) sources: &'a Sources,
    pub(super) was_treated: bool,
}

impl Report<'_> {
    pub(super) fn warn(&self, reporter: &Reporter) {
        if !self.config.quiet {
            self.warn_if_optimized(reporter);
            if !self.marks.is_empty() {
                self.warn_of_saved_pointers(&self.suspends(false), reporter);
            }
        }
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
        let count = accesses.len()
            + self.warn_of_saved_pointers(&suspends, reporter)
            + usize::from(self.warn_if_optimized(reporter));
        if count == 0 || severity == Severity::Warn {
            return Ok(());
        }
        let cause = format!("{count} use(s) of a thread's state may go wrong on a fiber");
        Err(Refusal::new(cause, "see the warnings above"))
    }

    fn suspends(&self, trusts_no_callee: bool) -> Suspends {
        let doubt = if trusts_no_callee { Doubt::Foreign } else { Doubt::None };
        Suspends::infer(self.module, self.marks, doubt)
    }

    /// Returns the number of warnings.
    fn warn_of_saved_pointers(&self, suspends: &Suspends, reporter: &Reporter) -> usize {
        let uses = saved_pointers::find(self.module, self.sources, suspends);
        for &(place, subject) in &uses {
            let message = format!(
                "this pointer was derived from {} before a suspend, so it still points into the \
                 old thread's memory; take the address again after the suspend",
                describe(subject)
            );
            reporter.warn(place, &message);
        }
        uses.len()
    }

    /// Warns if the module was optimised before this pass ran, and returns whether it warned. The
    /// optimiser merges addresses and forwards values, and may leave no trace of an access.
    fn warn_if_optimized(&self, reporter: &Reporter) -> bool {
        if !self.module.has_been_optimized() {
            return false;
        }
        let suspends = self.suspends(self.config.all);
        let is_new_to_us = !self.was_treated;
        let names_thread =
            |f: Function| f.instructions().any(|i| self.sources.named_by(i).is_some());
        let mut places = (self.module.definitions())
            .filter(|&f| !f.has_flag("optnone") && (is_new_to_us || names_thread(f)))
            .filter_map(|f| f.instructions().find(|&instruction| suspends.at(instruction)));
        let Some(first) = places.next() else { return false };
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
        reporter.warn(first, &message);
        true
    }
}
