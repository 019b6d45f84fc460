//! A list of variables that a coroutine carries in a note, from one run of the watch to the next.

use std::collections::BTreeMap;

use wasmlower_ir::Function;
use wasmlower_ir::debug::Variable;

/// How many times each variable is listed. Two that share a name and a line count as one.
#[derive(Default)]
pub(super) struct Roster(BTreeMap<String, usize>);

impl Roster {
    /// Empty if the coroutine has no such note.
    pub(super) fn read(coroutine: Function, note: &str) -> Self {
        let mut roster = Self::default();
        for line in coroutine.note(note).unwrap_or_default().lines() {
            *roster.0.entry(line.to_owned()).or_default() += 1;
        }
        roster
    }

    pub(super) fn write(&self, coroutine: Function, note: &str) {
        let lines = self.0.iter().map(|(key, &count)| format!("{key}\n").repeat(count));
        coroutine.set_note(note, Some(&String::from_iter(lines)));
    }

    pub(super) fn add(&mut self, variable: Variable) {
        *self.0.entry(key(variable)).or_default() += 1;
    }

    pub(super) fn count(&self, variable: Variable) -> usize {
        if self.0.is_empty() { 0 } else { self.0.get(&key(variable)).copied().unwrap_or(0) }
    }

    /// Lists once each variable that `before` has and `now` lacks.
    pub(super) fn add_departed(&mut self, before: Self, now: &Self) {
        let departed = before.0.into_keys().filter(|key| !now.0.contains_key(key));
        self.0.extend(departed.map(|key| (key, 1)));
    }

    pub(super) fn include(&mut self, variable: Variable) {
        self.0.insert(key(variable), 1);
    }
}

fn key(variable: Variable) -> String {
    format!("{}:{}", variable.line(), variable.name())
}
