//! A safe interface to LLVM's IR: typed views of it, and edits to it.
//!
//! # Safety
//!
//! A release build of LLVM checks nothing, and reads out of bounds where an assertion would have
//! failed. So this crate keeps three rules, which are the reason for every `unsafe` block that states
//! no other.
//!
//! 1. A handle is made only from a non-null pointer to an object of the kind that its type names.
//! 2. Each method checks the kinds, types and indices that LLVM would assert, and panics if one is
//!    wrong.
//! 3. A handle is not used after its object has been erased. Handles are `Copy`, so the compiler
//!    cannot enforce that. Instead, any such use panics in a build with debug assertions, and all
//!    tests run such a build. `serial` explains how.
//!
//! The methods do not keep the IR valid as a whole: a pass can still leave a block without a
//! terminator, write an asm constraint that fits no operand, or use a value of one module in
//! another. That is for LLVM's verifier to find, which the tests run after each pass.

mod annotation;
mod assembly;
mod attribute;
mod bindings;
mod block;
mod builder;
mod call;
mod cfg;
mod data;
pub mod debug;
pub mod diagnostic;
mod edits;
mod ffi;
mod function;
mod global;
mod handle;
mod host;
mod instruction;
mod link;
mod location;
mod memory;
mod module;
mod note;
mod opcode;
pub mod outline;
mod serial;
#[cfg(test)]
mod tests;
mod ty;
mod value;

pub use attribute::{Attribute, AttributeKind, Position};
pub use builder::Builder;
pub use call::convention;
pub use cfg::{Dominators, Frequency, Loops};
pub use edits::Checkpoint;
pub use ffi::{Function as RawFunction, Module as RawModule, source_name};
pub use handle::{Block, Call, Function, Instruction, Location, Module, Type, Value};
pub use host::llvm_major;
pub use opcode::{Opcode, Predicate};
pub use ty::TypeKind;
