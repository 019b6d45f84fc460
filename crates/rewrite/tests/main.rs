//! The tests of the rewriter and of the crate below it. Those that run a module need Node.js, in `$NODE` or
//! on the `PATH`.

mod cases;
mod contract;
mod fuzz;
mod harness;
mod limits;
mod places;
mod threads;
