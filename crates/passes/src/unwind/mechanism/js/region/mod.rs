//! One wrapper for many calls that have exception handlers.
//!
//! A *region* is the ordinary flow from one block up to the last such calls. It moves to a function
//! of its own, while the handlers stay, so an exception is still caught once and raised again once.
//! The calls that `host` pins stay too, and the region is entered again after them.
//!
//! ```text
//! call:  exit = invoke(region, frame)            region:  switch frame.entry: ...
//!        if it threw: switch frame.handler: ...           frame.handler = 1
//!        switch exit: ...                                 callee()
//! catch: ...                                              ...
//!        frame.entry = 2; goto call                       return 0
//! ```
//!
//! Stack objects, and the values that cross the border, are in the frame.

mod choice;
mod objects;
mod outlining;

pub(super) use choice::{WOULD_NOT_PAY, choose, obstacle};
pub(super) use objects::gather_objects;
pub(super) use outlining::Region;
