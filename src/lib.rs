//! An LLVM plugin for control flow that leaves a function sideways.
//!
//! Imports go one way: `plugin -> passes -> analysis -> ir -> ffi`. `options` and `diagnostic`
//! serve the first two. `docs/architecture.md` is the tour.

#![deny(unsafe_code)]

mod analysis;
mod diagnostic;
#[allow(unsafe_code)]
mod ffi;
#[allow(unsafe_code)]
mod ir;
mod options;
mod passes;
#[allow(unsafe_code)]
mod plugin;
