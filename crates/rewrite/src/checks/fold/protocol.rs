//! What folding must know of a module's runtime.

/// How a module starts and ends an unwind.
#[derive(Default)]
pub struct Protocol {
    /// An `i32` global.
    pub flag: u32,
    /// An unwind comes only out of these functions and their callers.
    pub sources: Vec<u32>,
    /// Each of these ends the unwind and returns a value that is not 0, or else returns 0.
    pub may_catch: Vec<u32>,
    /// One that always ends it.
    pub always_catches: Option<u32>,
}
