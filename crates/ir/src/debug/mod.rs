//! Debug information: source variables, and the records that say where they are.

pub mod op;
mod record;
mod scope;
mod variable;

pub use op::operations;
pub use record::{Expression, Fragment, Kind, Placed, Record};
pub use scope::Scope;
pub use variable::{Field, Variable};

pub use crate::ffi::Selection;
