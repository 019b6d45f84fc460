//! Noticing edits, so that no pass has to work out whether it changed the IR.

use std::cell::Cell;

thread_local! {
    static EDITS: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn count() {
    EDITS.set(EDITS.get() + 1);
}

/// A moment in this thread's work on the IR.
#[derive(Clone, Copy)]
pub struct Checkpoint(u64);

impl Checkpoint {
    pub fn now() -> Self {
        Self(EDITS.get())
    }

    /// An edit counts even if it left the IR as it was.
    pub fn was_edited_since(self) -> bool {
        EDITS.get() != self.0
    }
}
