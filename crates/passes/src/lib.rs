//! wasmlower's passes, as a library. A host gives a pass a module and a [`Config`]:
//!
//! ```text
//! let request = Request::Pipeline { stage: Stage::OptimizerLast, optimizing: true };
//! UNWIND.run(module, &Config::default(), &request)?;
//! ```
//!
//! Nothing here reads a command line or any other state of the process. No pass imports another, and
//! each has a `mod.rs` that explains how it works.

#![forbid(unsafe_code)]

mod analysis;
pub mod async_trace;
mod config;
pub mod coro;
mod diagnostic;
pub mod fiber;
mod request;
mod table;
#[cfg(test)]
mod tests;
pub mod unwind;

pub use config::{Config, Setter, Setting};
pub use diagnostic::Refusal;
pub use request::{Request, Requirements, Stage};
pub use table::{CORO, FIBER, FUNCTION_STEPS, FunctionStep, Hook, PASSES, Pass, Preserves, UNWIND};
pub use unwind::LlvmFlags;
