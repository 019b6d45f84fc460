//! A Wasm module that can be edited, and that keeps its debug information right.
//!
//! ```
//! # use wasmlower_wasm::{Module, Plain};
//! # fn example(input: &[u8]) -> anyhow::Result<Vec<u8>> {
//! let mut module = Module::parse(input)?;
//! for function in module.defined_functions() {
//!     let mut body = module.body(function);
//!     body.instructions.insert(0, Plain::Nop.into());
//!     module.replace_body(function, &body);
//! }
//! Ok(module.finish()?.bytes)
//! # }
//! ```
//!
//! A [`Module`] keeps its functions encoded, so that a large one takes little memory. A pass decodes one
//! to a [`Body`], in which each instruction has its *origin*: the address that it had in the input. An
//! *address* is an offset in the code section, as in DWARF. The emitter keeps the origins, through any
//! number of passes, and [`Module::finish`] uses them to correct all that refers to the code.
//!
//! An index keeps its meaning until then. A pass adds functions, types, globals, tables and locals after the
//! input's, and what a change to the imports does to the numbers is left to the end.
//!
//! The analyses are [`CallGraph`] for a module, and [`Outline`], [`Flow`], [`live_at`] and [`Stack`] for
//! a body.

mod body;
mod calls;
mod code;
mod debug;
mod decode;
mod describe;
mod edit;
mod emit;
mod features;
mod flow;
mod inline;
mod liveness;
mod module;
mod moves;
mod outline;
mod parse;
mod renumber;
mod renumbering;
pub mod snippets;
mod stack;
pub mod types;
mod validate;
mod write;

pub use self::body::{
    Body, Callee, Clause, Construct, Instruction, Label, Op, Origin, Plain, ReferenceTest,
};
pub use self::calls::{CallGraph, Reach, Root};
pub use self::code::Uses;
pub use self::flow::{BasicBlock, Flow};
pub use self::liveness::live_at;
pub use self::module::{Element, Export, Import, Module, Segment, Signature};
pub use self::moves::Moves;
pub use self::outline::{Extent, Outline};
pub use self::stack::{Stack, Typing};
pub use self::write::Output;
