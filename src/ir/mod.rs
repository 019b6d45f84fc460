//! Typed views of LLVM's IR, and edits to it, behind a safe interface.
//!
//! # Safety
//!
//! One invariant is the reason for every `unsafe` block here that states no other: a handle is
//! made only from a non-null pointer to an object of the kind that its type names, in the module
//! that the host lent us for this run. As with inkwell's own handles, which these wrap where
//! inkwell can represent the object, a handle must not be used after its object is erased.

mod annotation;
mod assembly;
mod attribute;
mod bindings;
mod block;
mod builder;
mod call;
mod cfg;
mod data;
pub(crate) mod debug;
mod function;
mod global;
pub(crate) mod host;
mod instruction;
mod location;
mod memory;
mod module;
mod note;
pub(crate) mod outline;
mod ty;
mod value;

pub(crate) use attribute::{Attribute, AttributeKind, Position};
pub(crate) use bindings::{ModuleRef, Opcode, Predicate};
pub(crate) use block::Block;
pub(crate) use builder::Builder;
pub(crate) use call::{Call, convention};
pub(crate) use cfg::{Dominators, Loops};
pub(crate) use function::Function;
pub(crate) use instruction::Instruction;
pub(crate) use location::Location;
pub(crate) use module::Module;
pub(crate) use ty::{Type, TypeKind};
pub(crate) use value::Value;
