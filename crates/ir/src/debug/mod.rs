//! Debug information: source variables, and the records that say where they are.

mod layout;
mod maker;
pub mod op;
mod record;
mod scope;
mod scripts;
mod source_type;
mod variable;

pub use maker::Maker;
pub use op::operations;
pub use record::{Expression, Fragment, Kind, Placed, Record};
pub use scope::Scope;
pub use source_type::{Field, SourceType};
pub use variable::Variable;

pub use crate::ffi::Selection;
