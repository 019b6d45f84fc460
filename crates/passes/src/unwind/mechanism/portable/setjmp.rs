//! setjmp, and the test of whether a longjmp is for this activation.
//!
//! A `jmp_buf` names an activation by its frame, which tells live ones apart, and by a serial
//! number, which tells it from one that has returned and had the same frame.

use super::abi::{self, JUMP_LABEL, JUMP_SERIAL, JUMP_VALUE, LAST_SERIAL, UNWINDING};
use crate::unwind::reentry::Reentry;
use wasmlower_ir::{Block, Builder, Call, Function, Value};

/// Also returns a block from which a longjmp to one of `setjmps` arrives, and any other unwind goes
/// to `exit`.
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
        ["longjmp.take", "longjmp.ours"].map(|name| function.append_block(name));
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
