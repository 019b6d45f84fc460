//! The LLVM that the enabled `llvmNN` feature names.
//!
//! This is a crate of its own, with no dependencies, so that cargo runs its build script first. A
//! wrong choice then gets our one message, and not the many that the bindings would give.

mod found;
pub mod shim;

pub use found::{MAJOR, SUPPORTED_MAJORS, ask};
