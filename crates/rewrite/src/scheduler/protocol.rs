//! The contract between the added code and a runtime.

use wasm_encoder::ValType;

/// What the added code needs of the runtime.
pub struct Protocol {
    /// The memory that holds saved frames.
    pub memory: u32,
    /// A global with an address in that. It is 0 in ordinary code, and anything else during a suspend. On
    /// entry to a function that is being resumed, it points to the saved frame.
    pub frame: u32,
    /// `(site: i32, size: i32, function: i32) -> address` makes room for a frame, and stores the site's
    /// number in its first four bytes. The function's number is its place in what `Suspender::finish` returns.
    pub save_frame: u32,
    /// How many bytes at the end of each frame are the runtime's own.
    pub trailer_size: u32,
    /// The globals in which the runtime itself gives a result to a landing, at most one of each type.
    pub results: Vec<(ValType, u32)>,
    /// An `i32` global that is set whenever `frame` is during a suspend. Where the code checks that after
    /// a site, our test goes on the check's cold side.
    pub flag: Option<u32>,
}
