//! What a protocol asks of the pass, and what it gives.

use wasmlower_wasm::{Callee, Op};

/// What a protocol asks of one function.
pub(crate) struct Rules<'a> {
    pub(crate) suspends: &'a dyn Fn(Callee) -> bool,
    /// The sites whose callees cannot be resumed. A resume lands before such a call, and *repeats* it.
    pub(crate) repeats: &'a dyn Fn(Callee) -> bool,
    /// Whether a resumed callee runs inside its caller, whose handlers then see its exceptions.
    pub(crate) nests_callees: bool,
    /// A *last call* is one whose results the function only returns. It needs no frame, if a resume can go
    /// straight to its callee. Otherwise it is a site, unless the function has no other.
    pub(crate) skips_last_calls: bool,
    /// An `i32` global that is set during a suspend. Where the code checks that after a site, our test goes
    /// on the check's cold side.
    pub(crate) flag: Option<u32>,
}

/// The code that a protocol adds to one function.
pub(crate) struct Steps {
    /// Pushes an `i32` that is 0 in ordinary code.
    pub(crate) test: Vec<Op>,
    /// Takes the site's number, and saves it and the live locals.
    pub(crate) save: Vec<Op>,
    /// The reverse.
    pub(crate) restore: Vec<Op>,
    /// A function that resumes the next frame. It takes the site's number, and returns that if the callee
    /// has suspended again, or else the callee's `i32` result. Without one, the callee has already ended.
    pub(crate) resume_callee: Option<u32>,
    /// Needed if the function has a site in a legacy handler.
    pub(crate) exceptions: Option<ExceptionSavers>,
}

/// Functions that save the exception of a legacy handler, as a frame that throws it when it is resumed.
#[derive(Clone)]
pub(crate) struct ExceptionSavers {
    /// Each takes the payload.
    pub(crate) by_tag: Vec<u32>,
    /// For one whose identity does not matter.
    pub(crate) any: u32,
    /// Stops the program at one that has no tag of the module's.
    pub(crate) foreign: u32,
}
