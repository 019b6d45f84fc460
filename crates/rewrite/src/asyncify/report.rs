//! Says why functions were instrumented, and what that has cost.

use std::collections::BTreeMap;

use super::analysis::Cause;
use super::names::Names;

pub struct Report {
    pub warnings: Vec<String>,
    pub(super) names: Names,
    /// For each function of the input.
    pub(super) causes: Vec<Option<Cause>>,
    pub(super) added_bytes: Vec<(u32, usize)>,
}

impl Report {
    /// A line for each function that may unwind. Scripts read Binaryen's, so these have the same form.
    pub fn decisions(&self) -> impl Iterator<Item = String> {
        self.names.iter().zip(&self.causes).filter_map(|((_, name), &cause)| {
            let decision = match cause? {
                Cause::Import => "is an import that can change the state".into(),
                Cause::Listed => "is in the add-list, add".into(),
                Cause::Calls(callee) => {
                    format!("can change the state due to {}", self.names.get(callee))
                }
                _ => "can change the state due to initial scan".into(),
            };
            Some(format!("[asyncify] {name} {decision}"))
        })
    }

    /// A shortest way from each function of that name to an unwind. Empty if there is no such function.
    pub fn why(&self, name: &str) -> Vec<String> {
        let explain = |function: u32| {
            let steps = self.chain(function).map(|step| format!("`{}`", self.names.get(step)));
            let last = self.chain(function).last().unwrap_or(function);
            match self.causes[last as usize] {
                None => format!(
                    "`{name}` is not instrumented: no unwind reaches it, or a list leaves it out"
                ),
                Some(cause) => {
                    format!("{}, which {}", Vec::from_iter(steps).join(" calls "), describe(cause))
                }
            }
        };
        self.names.iter().filter(|(_, known)| *known == name).map(|(f, _)| explain(f)).collect()
    }

    /// The bytes added to functions and the number of those, by the source of unwinds that is nearest to
    /// each. The largest come first.
    pub fn costs(&self) -> Vec<(usize, usize, String)> {
        let mut sources: BTreeMap<u32, u32> = BTreeMap::new();
        let mut totals: BTreeMap<u32, (usize, usize)> = BTreeMap::new();
        for &(function, bytes) in &self.added_bytes {
            let mut unknown: Vec<u32> = Vec::new();
            let known = self.chain(function).find_map(|step| {
                unknown.push(step);
                sources.get(&step).copied()
            });
            let source = known.or(unknown.last().copied()).unwrap_or(function);
            sources.extend(unknown.into_iter().map(|step| (step, source)));
            let total = totals.entry(source).or_default();
            *total = (total.0 + bytes, total.1 + 1);
        }
        let row = |(source, (bytes, count)): (u32, (usize, usize))| {
            let cause = self.causes[source as usize].map_or("", describe);
            (bytes, count, format!("`{}`, which {cause}", self.names.get(source)))
        };
        let mut rows: Vec<(usize, usize, String)> = totals.into_iter().map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.0));
        rows
    }

    fn chain(&self, function: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(function), |&step| match self.causes[step as usize] {
            Some(Cause::Calls(callee)) => Some(callee),
            _ => None,
        })
    }
}

fn describe(cause: Cause) -> &'static str {
    match cause {
        Cause::Import => "is an import that may unwind",
        Cause::Starts => "starts an unwind or stops a rewind",
        Cause::Calls(_) => "calls a function that may unwind",
        Cause::CallsIndirectly => "makes an indirect call that may unwind",
        Cause::Listed => "is in a list",
        Cause::TailCall => "makes a tail call that may unwind",
    }
}
