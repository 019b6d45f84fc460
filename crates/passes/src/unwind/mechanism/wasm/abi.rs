//! The runtime's function that throws a longjmp, and the tags that tell it from a C++ exception.

use crate::unwind::runtime::CType::{Int, Pointer, Void};
use crate::unwind::runtime::Routine;

pub(super) const LONGJMP: Routine =
    Routine::new("__wasm_longjmp", Void, &[Pointer, Int], "noreturn");
/// Opens a catch of one tag, and returns what was thrown.
pub(super) const CATCH: Routine = Routine::new("llvm.wasm.catch", Pointer, &[Int], "nounwind");

pub(super) const CXX_TAG: i64 = 0;
/// What is thrown with this tag is the address of `struct { void *env; int value; }`.
pub(super) const LONGJMP_TAG: i64 = 1;
