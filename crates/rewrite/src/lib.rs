//! Passes that unwind and switch stacks in a linked Wasm module.
//!
//! [`checks`] and [`suspend`] take any module, and know a runtime only by the indices that their caller
//! gives them. [`portable`] is such a caller. It finishes a program of the plugin's `portable` mechanism,
//! from the linker's bytes to those that the user gets.

pub mod checks;
pub mod portable;
pub mod suspend;
