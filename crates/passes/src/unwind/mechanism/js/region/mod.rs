//! Outlines several invokes together, so that one wrapper guards them all.
//!
//! A *region* starts at one block, and covers the non-exceptional paths from there to invokes that
//! this block dominates. It moves to a function of its own. The handlers stay in the original
//! function, so an exception still crosses only one wrapper there. Before each call, the outlined
//! code stores the label of that call's handler. Calls that `host` has pinned stay behind too: the
//! region returns before such a call, and is entered again after it.
//!
//! ```text
//! call:  exit = invoke(region, frame)            region:  switch frame.entry: ...
//!        if it threw: switch frame.handler: ...           frame.handler = 1
//!        switch exit: ...                                 callee()
//! catch: ...                                              ...
//!        frame.entry = 2; goto call                       return 0
//! ```
//!
//! The frame holds the stack objects, and the values that cross the region's boundary. `choice`
//! selects the regions, `objects` builds the frame, and `outlining` moves the code.

mod choice;
mod objects;
mod outlining;

pub(super) use choice::{WOULD_NOT_PAY, choose, obstacle};
pub(super) use objects::gather_objects;
pub(super) use outlining::Region;
