//! The protocol by which our own runtime switches stacks, with [`crate::suspend`].
//!
//! To suspend, the runtime sets the global `frame` and returns. The returns end in its *scheduler*. That
//! resumes the innermost saved frame alone, by calling its function again with `frame` set. When it returns,
//! the scheduler hands its result to the next saved frame. So a suspend saves only the frames that have run
//! since the last resume, however deep the stack is.

mod copies;
mod frame;
mod protocol;

use anyhow::{Result, anyhow};
use wasmlower_wasm::{Module, Origin, Reach, Typing};

use self::copies::{Copies, starts_suspends};
use self::frame::Frames;
pub use self::protocol::Protocol;
use crate::suspend::results::Results;
use crate::suspend::{self, Entry, Exits, Rules};

/// A function that can save its frame.
pub struct Resumable {
    /// What to call with `frame` set: that function, or a copy.
    entry: u32,
    /// The call of each site, by the site's number. A number may have none.
    pub calls: Vec<Option<Origin>>,
}

pub struct Suspender<'a> {
    protocol: &'a Protocol,
    suspends: &'a Reach,
    typing: Typing,
    results: Results,
    frames: Frames<'a>,
    resumable: Vec<Resumable>,
    copies: Copies,
}

impl<'a> Suspender<'a> {
    /// `suspends` has the calls that may suspend.
    pub fn new(module: &Module, protocol: &'a Protocol, suspends: &'a Reach) -> Self {
        Self::with(Copies::small(module, suspends), module, protocol, suspends)
    }

    /// Has every function resumed in a copy, and save its frame without helpers. That halves the added time,
    /// for about twice the added code.
    pub fn for_speed(module: &Module, protocol: &'a Protocol, suspends: &'a Reach) -> Self {
        Self::with(Copies::All, module, protocol, suspends)
    }

    fn with(copies: Copies, module: &Module, protocol: &'a Protocol, suspends: &'a Reach) -> Self {
        let (typing, results) = (Typing::of(module), Results::new(&protocol.results));
        let (frames, resumable) = (Frames::new(protocol), Vec::new());
        Self { protocol, suspends, typing, results, frames, resumable, copies }
    }

    /// Lets a suspend pass through `function`, which `name` calls by its name. Returns whether that took
    /// any code.
    pub fn instrument(&mut self, module: &mut Module, function: u32, name: &str) -> Result<bool> {
        let rules = Rules {
            suspends: &|callee| self.suspends.has_callee(callee),
            repeats: &|_| false,
            nests_callees: false,
            skips_last_calls: true,
            flag: self.protocol.flag,
        };
        let body = module.body(function);
        let exits =
            suspend::prepare(module, &self.typing, &mut self.results, (function, &body), &rules)
                .map_err(|obstacle| anyhow!("a switch cannot pass through {name}, {obstacle}"))?;
        let Exits::Sites(mut prepared) = exits else { return Ok(false) };
        let number = self.resumable.len() as u32;
        let has_helpers =
            !matches!(self.copies, Copies::All) && !starts_suspends(self.suspends, function);
        let steps =
            self.frames.steps(module, &mut self.results, &mut prepared, number, has_helpers);
        let size = |entry: Entry| prepared.write(&steps, entry).size();
        let added_bytes =
            || (size(Entry::Call) + size(Entry::Resume)).saturating_sub(size(Entry::Either));
        let entry = if self.copies.has(function, body.instructions.len(), added_bytes) {
            module.replace_body(function, &prepared.write(&steps, Entry::Call));
            let name = format!("{} (resumed)", name.trim_matches('`'));
            module.add_copy(&name, function, &prepared.write(&steps, Entry::Resume))
        } else {
            module.replace_body(function, &prepared.write(&steps, Entry::Either));
            function
        };
        self.resumable.push(Resumable { entry, calls: prepared.calls() });
        Ok(true)
    }

    /// The globals that hold the results of `function` once the scheduler has resumed it to its end.
    pub fn result_globals(&mut self, module: &mut Module, function: u32) -> Vec<u32> {
        self.results.globals_of(module, function)
    }

    /// Gives `placeholder`, which takes an `i32`, a body that resumes the function of that number.
    /// Returns those functions, by their numbers.
    pub fn finish(mut self, module: &mut Module, placeholder: u32) -> Vec<Resumable> {
        let entries: Vec<u32> = self.resumable.iter().map(|resumable| resumable.entry).collect();
        self.results.write_resume_function(module, placeholder, &entries);
        self.resumable
    }
}
