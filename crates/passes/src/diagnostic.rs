//! What a pass has to say to the user, as data.

use std::fmt;

use wasmlower_ir::{Function, Instruction, Location, Module, diagnostic};

/// Why a pass will not go on, and what the user can do about it.
pub struct Refusal {
    place: Option<Instruction>,
    cause: String,
    remedy: String,
}

impl Refusal {
    /// A refusal of the whole file.
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { place: None, cause: cause.into(), remedy: remedy.into() }
    }

    pub(crate) fn conflict(one: &str, other: &str) -> Self {
        Self::new(format!("`{one}` cannot be combined with `{other}`"), "remove one of them")
    }

    pub(crate) fn unknown_parameter(word: &str, known: &str) -> Self {
        Self::new(format!("unknown parameter `{word}`"), format!("use {known}, separated by `;`"))
    }

    pub(crate) fn at(self, place: impl Into<Option<Instruction>>) -> Self {
        Self { place: place.into(), ..self }
    }

    pub fn report(&self, module: Module, pass: &str) {
        diagnostic::error(module, self.place, &format!("{pass}: {self}"));
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.remedy)
    }
}

/// A counter that `-stats` prints.
pub(crate) struct Statistic {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
}

/// Warnings, `-Rpass` remarks and statistics in the name of one pass.
pub(crate) struct Reporter {
    module: Module,
    pass: &'static str,
    wants_remarks: bool,
}

impl Reporter {
    pub(crate) fn new(module: Module, pass: &'static str) -> Self {
        Self { module, pass, wants_remarks: diagnostic::wants_remarks(module) }
    }

    pub(crate) fn count(&self, statistic: &Statistic, amount: usize) {
        if amount > 0 {
            let Statistic { name, description } = statistic;
            diagnostic::add_to_statistic(self.pass, name, description, amount as u64);
        }
    }

    /// Whether `-opt-bisect-limit` lets an optional `step` run on `function`, or on the module.
    /// Ask only when the step has something to do, since each question uses up a number.
    pub(crate) fn may_run(&self, step: &str, function: Option<Function>) -> bool {
        let subject = || function.map_or("[module]".to_owned(), Function::name);
        diagnostic::may_run_step(self.module, || (format!("{}<{step}>", self.pass), subject()))
    }

    pub(crate) fn warn(&self, place: Instruction, message: &str) {
        diagnostic::warning(place, &format!("{}: {message}", self.pass));
    }

    /// LLVM has no diagnostic that clang prints as a note with a place, so the notes are further
    /// lines of the warning.
    pub(crate) fn warn_with_notes(
        &self,
        place: Instruction,
        message: &str,
        notes: &[(Instruction, String)],
    ) {
        let spell = |(place, note): &(Instruction, String)| {
            let location = Location::of(*place);
            match location.file_and_line() {
                Some((file, line)) => {
                    format!("\n{file}:{line}:{}: note: {note}", location.column())
                }
                None => format!("\nnote: in `{}`: {note}", place.function().value().source_name()),
            }
        };
        self.warn(place, &format!("{message}{}", notes.iter().map(spell).collect::<String>()));
    }

    pub(crate) fn passed(&self, place: Instruction, name: &str, message: impl FnOnce() -> String) {
        if self.wants_remarks {
            diagnostic::remark(place, true, self.pass, name, &message());
        }
    }

    pub(crate) fn missed(&self, place: Instruction, name: &str, message: impl FnOnce() -> String) {
        if self.wants_remarks {
            diagnostic::remark(place, false, self.pass, name, &message());
        }
    }
}
