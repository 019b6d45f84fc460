//! `live` mode: has the frame keep each variable that the source uses after a suspend.
//!
//! The optimiser keeps only what the program needs of such a variable. It may compute it after the
//! resume, merge it with its use, or compute only some of its bits. So before the optimiser runs, the
//! variable gets a *hold* on both sides of the suspend: empty inline assembly that takes its value.
//!
//! ```text
//! hold(load limit); suspend; hold(load limit, "this is limit")
//! ```
//!
//! The first hold has the value computed in time. Whatever the optimiser then does to the variable's
//! records, the operand of the second is its value. `place` adds the holds. Just before the splitter,
//! `release` reads and removes them, and leaves only what gives those values a slot. So a variable
//! stays in a register between suspends, and costs a store only where the frame would have lost it.

mod lifetimes;
mod marks;
mod place;
mod release;

pub(super) use self::marks::{forget, may_change_code};
pub(super) use self::place::run as place;
pub(super) use self::release::{Held, Released};
