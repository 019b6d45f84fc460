//! DWARF operations, and from `FRAGMENT` on LLVM's additions to them.

use crate::ffi;

pub(crate) const DEREF: u64 = 0x06;
pub(crate) const CONSTU: u64 = 0x10;
pub(crate) const CONSTS: u64 = 0x11;
pub(crate) const AND: u64 = 0x1a;
pub(crate) const DIV: u64 = 0x1b;
pub(crate) const MINUS: u64 = 0x1c;
pub(crate) const MOD: u64 = 0x1d;
pub(crate) const MUL: u64 = 0x1e;
pub(crate) const NOT: u64 = 0x20;
pub(crate) const OR: u64 = 0x21;
pub(crate) const PLUS: u64 = 0x22;
pub(crate) const PLUS_UCONST: u64 = 0x23;
pub(crate) const SHL: u64 = 0x24;
pub(crate) const SHR: u64 = 0x25;
pub(crate) const SHRA: u64 = 0x26;
pub(crate) const XOR: u64 = 0x27;
pub(crate) const EQ: u64 = 0x29;
pub(crate) const GE: u64 = 0x2a;
pub(crate) const GT: u64 = 0x2b;
pub(crate) const LE: u64 = 0x2c;
pub(crate) const LT: u64 = 0x2d;
pub(crate) const NE: u64 = 0x2e;
pub(crate) const LIT0: u64 = 0x30;
pub(crate) const DEREF_SIZE: u64 = 0x94;
pub(crate) const STACK_VALUE: u64 = 0x9f;
pub(crate) const FRAGMENT: u64 = 0x1000;
pub(crate) const CONVERT: u64 = 0x1001;
pub(crate) const ARG: u64 = 0x1005;

/// Each operation of an expression, with its arguments.
pub(crate) fn operations(mut words: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        words.first()?;
        let length = unsafe { ffi::operation_length(words) };
        words.split_off(..length.min(words.len()))
    })
}
