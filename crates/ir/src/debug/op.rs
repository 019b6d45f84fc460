//! DWARF operations, and from `FRAGMENT` on LLVM's additions to them.

use crate::ffi;

pub const DEREF: u64 = 0x06;
pub const CONSTU: u64 = 0x10;
pub const CONSTS: u64 = 0x11;
pub const AND: u64 = 0x1a;
pub const DIV: u64 = 0x1b;
pub const MINUS: u64 = 0x1c;
pub const MOD: u64 = 0x1d;
pub const MUL: u64 = 0x1e;
pub const NOT: u64 = 0x20;
pub const OR: u64 = 0x21;
pub const PLUS: u64 = 0x22;
pub const PLUS_UCONST: u64 = 0x23;
pub const SHL: u64 = 0x24;
pub const SHR: u64 = 0x25;
pub const SHRA: u64 = 0x26;
pub const XOR: u64 = 0x27;
pub const EQ: u64 = 0x29;
pub const GE: u64 = 0x2a;
pub const GT: u64 = 0x2b;
pub const LE: u64 = 0x2c;
pub const LT: u64 = 0x2d;
pub const NE: u64 = 0x2e;
pub const LIT0: u64 = 0x30;
pub const DEREF_SIZE: u64 = 0x94;
pub const PUSH_OBJECT_ADDRESS: u64 = 0x97;
pub const STACK_VALUE: u64 = 0x9f;
pub const FRAGMENT: u64 = 0x1000;
pub const CONVERT: u64 = 0x1001;
pub const ARG: u64 = 0x1005;

/// Each operation of an expression, with its arguments.
pub fn operations(mut words: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        words.first()?;
        let length = unsafe { ffi::operation_length(words) };
        words.split_off(..length.min(words.len()))
    })
}

pub(super) fn is_complete(operation: &[u64]) -> bool {
    !operation.is_empty() && operation.len() == unsafe { ffi::operation_length(operation) }
}
