//! One line on a terminal, which says how far a long run has come.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use crate::command_line::Pass;

const FIRST_DELAY: Duration = Duration::from_millis(500);
const DELAY: Duration = Duration::from_millis(100);
/// A step that cannot tell its progress is shown for a module of this many bytes.
const LARGE_MODULE: usize = 2 << 20;

pub(crate) struct Progress {
    /// When to draw next. `None` without a terminal.
    next: Option<Instant>,
    /// Of the line that stands.
    width: usize,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self { next: stderr().is_terminal().then(|| Instant::now() + FIRST_DELAY), width: 0 }
    }

    pub(crate) fn show(&mut self, pass: Pass, done: usize, all: usize) {
        if self.next.is_some_and(|next| Instant::now() >= next) {
            let name = match pass {
                Pass::Asyncify => "asyncify",
                Pass::LowerExceptions => "lower-exceptions",
                Pass::LowerThreads => "lower-threads",
            };
            self.draw(&format!("wasmlower-opt: {name}: {done} of {all} functions"));
            self.next = Some(Instant::now() + DELAY);
        }
    }

    pub(crate) fn wait_for(&mut self, step: &str, module_bytes: usize) {
        if self.next.is_some() && module_bytes >= LARGE_MODULE {
            self.draw(&format!("wasmlower-opt: {step}"));
        }
    }

    pub(crate) fn clear(&mut self) {
        if self.width > 0 {
            self.draw("");
        }
    }

    /// The cursor stays at the start, so any other output overwrites the line.
    fn draw(&mut self, line: &str) {
        eprint!("{line:0$}\r", self.width);
        self.width = line.len();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
