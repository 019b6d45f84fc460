//! Passes that unwind and switch stacks in a linked Wasm module.
//!
//! [`checks`] and [`scheduler`] take any module, and know a runtime only by the indices that their caller
//! gives them. [`portable`] is such a caller. It finishes a program of the plugin's `portable` mechanism,
//! from the linker's bytes to those that the user gets.
//!
//! [`asyncify`], [`exceptions`] and [`threads`] need nothing of the link, and take a finished module of any toolchain's.

pub mod asyncify;
pub mod checks;
pub mod exceptions;
pub mod names;
pub mod portable;
pub mod scheduler;
mod suspend;
pub mod threads;

/// Is told how many functions a pass has done, and how many there are.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);
