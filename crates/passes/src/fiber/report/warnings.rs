//! The names of the warnings, and how the user silences one or makes it an error.

use std::collections::{BTreeSet, HashMap};

use crate::diagnostic::Refusal;
use wasmlower_ir::{Function, Instruction, Module};

/// The name of the option. An annotation on a function starts with it too, and so does the function
/// attribute that takes the annotation's place.
const OPTION: &str = "wasmlower-fiber-warn";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Warning {
    SavedPointer,
    HeldLock,
    InHandler,
    OptimizedInput,
}

const NAMES: [(&str, Warning); 4] = [
    ("saved-pointer", Warning::SavedPointer),
    ("held-lock", Warning::HeldLock),
    ("in-handler", Warning::InHandler),
    ("optimized-input", Warning::OptimizedInput),
];

impl Warning {
    pub(super) fn name(self) -> &'static str {
        NAMES.iter().find(|&&(_, warning)| warning == self).expect("each has a name").0
    }
}

pub(super) struct Finding {
    pub(super) warning: Warning,
    pub(super) place: Instruction,
    pub(super) message: String,
    /// The first, if there is one, is at the cause.
    pub(super) notes: Vec<(Instruction, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Off,
    Warn,
    Error,
}

type Choices = HashMap<Warning, Level>;

/// What the user has chosen, for the whole build and for single functions.
pub(in crate::fiber) struct Levels {
    build: Choices,
    functions: HashMap<Function, Choices>,
    annotations: Vec<(Function, String)>,
}

impl Levels {
    pub(in crate::fiber) fn read(module: Module, words: &[String]) -> Result<Self, Refusal> {
        let mut build = Choices::new();
        choose(words.iter().map(String::as_str), &mut build)?;
        let annotations: Vec<(Function, String)> =
            (module.annotations_after(&format!("{OPTION}=")).into_iter())
                .filter_map(|(symbol, words)| Some((symbol.as_function()?, words)))
                .collect();
        let attributes = module.definitions().filter_map(|f| Some((f, f.text_attribute(OPTION)?)));
        let mut functions: HashMap<Function, Choices> = HashMap::new();
        for (function, words) in attributes.chain(annotations.iter().cloned()) {
            let place = (!function.is_declaration()).then(|| function.entry().terminator());
            let words = words.split(',').map(str::trim);
            choose(words, functions.entry(function).or_default())
                .map_err(|refusal| refusal.at(place))?;
        }
        Ok(Self { build, functions, annotations })
    }

    /// A function's choice holds for what is found in it or in its lambdas, and for what those cause
    /// elsewhere.
    pub(super) fn of(&self, finding: &Finding, default: Level) -> Level {
        let places = [finding.place].into_iter().chain(finding.notes.first().map(|note| note.0));
        let own = places.filter_map(|place| self.choices_in(place.function()));
        own.chain([&self.build])
            .find_map(|choices| choices.get(&finding.warning).copied())
            .unwrap_or(default)
    }

    fn choices_in(&self, function: Function) -> Option<&Choices> {
        // The symbol of what is local to a function has that function's, between `_ZZ` and `E`.
        let symbol = function.name();
        let local = symbol.strip_prefix("_ZZ").map(|rest| rest.trim_start_matches('Z'));
        let encloses = |outer: Function| {
            let name = outer.name();
            let encoding =
                name.strip_prefix("_Z").map_or(format!("{}{name}", name.len()), str::to_owned);
            local.is_some_and(|local| local.starts_with(&format!("{encoding}E")))
        };
        let around = self.functions.keys().copied().filter(|&outer| encloses(outer));
        let innermost = || self.functions.get(&around.max_by_key(|outer| outer.name().len())?);
        self.functions.get(&function).or_else(innermost)
    }

    /// Turns each annotation into the attribute, because an annotation keeps a dead function alive.
    pub(in crate::fiber) fn record(&self, module: Module) {
        for (function, words) in &self.annotations {
            let all: Vec<String> =
                function.text_attribute(OPTION).into_iter().chain([words.clone()]).collect();
            function.set_text_attribute(OPTION, &all.join(","));
        }
        let texts: BTreeSet<&String> = self.annotations.iter().map(|(_, words)| words).collect();
        texts.into_iter().for_each(|words| module.remove_annotations(&format!("{OPTION}={words}")));
    }
}

/// The words are spelled like clang's `-W` options, and a later one overrides an earlier one.
fn choose<'a>(words: impl Iterator<Item = &'a str>, choices: &mut Choices) -> Result<(), Refusal> {
    for word in words {
        let (level, name) = match (word.strip_prefix("no-"), word.strip_prefix("error=")) {
            (Some(name), _) => (Level::Off, name),
            (_, Some(name)) => (Level::Error, name),
            _ => (Level::Warn, word),
        };
        let mut meant =
            NAMES.iter().filter(|(known, _)| name == *known || name == "all").peekable();
        if meant.peek().is_none() {
            let names = NAMES.map(|(name, _)| name).join(", ");
            let remedy = format!("use {names} or all, alone or after `no-` or `error=`");
            return Err(Refusal::new(format!("unknown warning `{word}`"), remedy));
        }
        choices.extend(meant.map(|&(_, warning)| (warning, level)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_word_overrides_an_earlier_one() {
        let mut choices = Choices::new();
        let words = ["error=all", "no-held-lock", "in-handler"];
        assert!(choose(words.into_iter(), &mut choices).is_ok());
        let levels = NAMES.map(|(_, warning)| choices[&warning]);
        assert_eq!(levels, [Level::Error, Level::Off, Level::Warn, Level::Error]);
    }
}
