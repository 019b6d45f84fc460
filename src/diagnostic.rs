//! What a pass has to say to the user, as data.

use std::fmt;

use crate::ir::{Instruction, Module, host};

/// Why a pass will not go on, and what the user can do about it.
pub(crate) struct Refusal {
    place: Option<Instruction>,
    cause: String,
    remedy: String,
}

impl Refusal {
    /// A refusal of the whole file.
    pub(crate) fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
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

    pub(crate) fn report(&self, module: Module, pass: &str) {
        host::error(module, self.place, &format!("{pass}: {self}"));
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.remedy)
    }
}

/// Warnings and `-Rpass` remarks in the name of one pass.
pub(crate) struct Reporter {
    pass: &'static str,
    wants_remarks: bool,
}

impl Reporter {
    pub(crate) fn new(module: Module, pass: &'static str) -> Self {
        Self { pass, wants_remarks: host::wants_remarks(module) }
    }

    pub(crate) fn warn(&self, place: Instruction, message: &str) {
        host::warning(place, &format!("{}: {message}", self.pass));
    }

    pub(crate) fn passed(&self, place: Instruction, name: &str, message: impl FnOnce() -> String) {
        if self.wants_remarks {
            host::remark(place, true, self.pass, name, &message());
        }
    }

    pub(crate) fn missed(&self, place: Instruction, name: &str, message: impl FnOnce() -> String) {
        if self.wants_remarks {
            host::remark(place, false, self.pass, name, &message());
        }
    }
}
