//! *Checks*, by which control leaves functions on an engine that can only return from them.
//!
//! To *unwind*, a function sets a global, the *flag*, and returns. Its caller checks the flag after the
//! call, and if that is set goes to a handler or returns in its turn:
//!
//! ```text
//! call $may_unwind
//! global.get $flag
//! br_if $handler
//! ```
//!
//! [`add`] gives checks to a function that lacks them, and [`fold`] removes those that cannot fire.

mod add;
pub(crate) mod check;
mod fold;

pub use self::add::{Exit, add};
pub use self::fold::{Protocol, fold};
