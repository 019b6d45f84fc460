//! The edits of a linked Wasm module.

pub mod abi;
pub mod calls;
pub mod code;
pub mod complaint;
pub mod fibers;
pub mod fold;
pub mod guard;
pub mod host;
pub mod map;
pub mod module;
pub mod names;
pub mod sequel;
pub mod wrap;
