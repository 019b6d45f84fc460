//! Lets a function save its frame and return, and later go on from where it was.
//!
//! ```text
//! f():                     f():
//!   a = 1                    if frame != 0: a = frame.a; r = result; frame = 0; goto after
//!   r = wait()               a = 1
//!   return a + r             r = wait()
//!                            if frame != 0: save_frame(...).a = a; return 0
//!                          after:
//!                            return a + r
//! ```
//!
//! To *suspend*, a runtime sets the global `frame` and returns. A call that may suspend is a *site*. After
//! each site the caller tests that global, and if it is set, saves its live values and the site's
//! *number*, and returns in its turn. The returns end in the runtime's *scheduler*.
//!
//! That *resumes* the innermost saved frame alone, by calling its function again with `frame` set. The
//! function restores its values and branches to the site's *landing*, just after the call. When it returns,
//! the scheduler hands its result to the next saved frame. So a suspend saves only the frames that have
//! run since the last resume, however deep the stack is.
//!
//! For each function:
//!
//! 1. `sites` finds the sites, and refuses what cannot be resumed.
//! 2. `normalize` adds the landings, and empties the operand stack wherever a resume must pass.
//! 3. `frame` chooses the locals to save, and `references` keeps those that memory cannot hold.
//! 4. `rewrite` adds the code that saves and resumes, in the blocks that `layout` arranges.
//!
//! `results` then writes the function through which the scheduler resumes.

mod frame;
mod layout;
mod normalize;
mod protocol;
mod references;
mod results;
mod rewrite;
mod sites;

use anyhow::{Result, anyhow};
use wasmlower_wasm::{Module, Origin, Reach, Typing};

use self::frame::Frame;
use self::layout::Layout;
pub use self::protocol::Protocol;
use self::references::References;
use self::results::Results;
use self::rewrite::{Entry, Rewriter};

/// A function of at most this many instructions is resumed in a copy. The way in from the top slows a
/// small function most, and keeps an engine from inlining it.
const LONGEST_COPIED: usize = 100;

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
    references: References,
    resumable: Vec<Resumable>,
}

impl<'a> Suspender<'a> {
    /// `suspends` has the calls that may suspend.
    pub fn new(module: &Module, protocol: &'a Protocol, suspends: &'a Reach) -> Self {
        let (typing, results) = (Typing::of(module), Results::new(protocol));
        Self {
            protocol,
            suspends,
            typing,
            results,
            references: References::default(),
            resumable: Vec::new(),
        }
    }

    /// Lets a suspend pass through `function`, which `name` calls by its name. Returns whether that took
    /// any code.
    pub fn instrument(&mut self, module: &mut Module, function: u32, name: &str) -> Result<bool> {
        let refuse =
            |obstacle: sites::Obstacle| anyhow!("a switch cannot pass through {name}, {obstacle}");
        let (body, signature) = (module.body(function), module.signature_of(function).clone());
        let is_copied = body.instructions.len() <= LONGEST_COPIED;
        let plan = sites::plan(module, &body, &signature, self.suspends).map_err(refuse)?;
        if plan.calls.is_empty() {
            return Ok(false);
        }
        let stack = self.typing.stack(module, function);
        let mut normal = normalize::run(body, &plan, stack, self.protocol.flag).map_err(refuse)?;
        let (layout, number) = (Layout::of(&normal), self.resumable.len() as u32);
        let frame =
            Frame::new(module, &mut normal, self.protocol, &mut self.results, &mut self.references);
        let write = |entry: Entry| {
            Rewriter::new(&normal, &layout, &frame, self.protocol, entry)
                .run(number, &signature.results)
        };
        let entry = if is_copied {
            module.replace_body(function, &write(Entry::Call));
            module.add_copy(
                &format!("{} (resumed)", name.trim_matches('`')),
                function,
                &write(Entry::Resume),
            )
        } else {
            module.replace_body(function, &write(Entry::Either));
            function
        };
        self.resumable.push(Resumable { entry, calls: layout.calls(&normal) });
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
