//! Lowers setjmp, and builds the test of whether a longjmp targets this activation of the function.
//!
//! A `jmp_buf` identifies an activation by its frame's address and a serial number. The address
//! distinguishes the activations that are running. The serial number distinguishes a running one
//! from one that had the same address and has returned.

use super::abi::{self, JUMP_LABEL, JUMP_SERIAL, JUMP_VALUE, LAST_SERIAL, UNWINDING};
use crate::unwind::reentry::Reentry;
use wasmlower_ir::{Block, Builder, Call, Function, Value};

/// Lowers `setjmps`. Also returns the block for checks to branch to, which sends a longjmp back to
/// its setjmp if that is one of these, and any other unwind to `exit`.
pub(super) fn lower(function: Function, setjmps: &[Call], exit: Block) -> (Reentry, Block) {
    let builder = Builder::before(function.hoist_allocas());
    let last = LAST_SERIAL.get(&builder);
    let serial = builder.add(last, last.ty().constant(1));
    LAST_SERIAL.set(&builder, serial);
    let register = |builder: &Builder, buffer: Value, label: Value, frame: Value| {
        abi::fill_jmp_buf(builder, buffer, frame, label, serial)
    };
    let reentry = Reentry::new(function, setjmps, register);

    let [on_longjmp, ours] =
        ["longjmp.catch", "longjmp.ours"].map(|name| function.append_block(name));
    let builder = Builder::at_end(on_longjmp);
    let unwinding = UNWINDING.get(&builder);
    let tagged = builder.offset(reentry.activation(), abi::LONGJMP_TAG);
    let has_frame = builder.equal(unwinding, builder.cast(tagged, unwinding.ty()));
    let has_serial = builder.equal(JUMP_SERIAL.get(&builder), serial);
    builder.branch_if(builder.and(has_frame, has_serial), ours, exit);

    let builder = Builder::at_end(ours);
    UNWINDING.set(&builder, unwinding.ty().zero());
    reentry.catch_longjmp(&builder, JUMP_LABEL.get(&builder), JUMP_VALUE.get(&builder));
    (reentry, on_longjmp)
}
