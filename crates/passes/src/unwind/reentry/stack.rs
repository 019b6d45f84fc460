//! Makes a longjmp free the stack memory that dynamic `alloca`s have allocated since its setjmp.

use super::values::Setjmp;
use crate::unwind::frame::{Frame, Slot};
use crate::unwind::runtime::{CType, Routine};
use wasmlower_ir::{Builder, Function, Instruction, Opcode};

const STACK_SAVE: Routine = Routine::new("llvm.stacksave.p0", CType::Pointer, &[], "nounwind");
const STACK_RESTORE: Routine =
    Routine::new("llvm.stackrestore.p0", CType::Void, &[CType::Pointer], "nounwind");

pub(super) fn restore_on_arrival(function: Function, setjmps: &[Setjmp], frame: &mut Frame) {
    let is_dynamic = |i: Instruction| i.opcode() == Opcode::Alloca && !i.is_static_alloca();
    if !function.instructions().any(is_dynamic) {
        return;
    }
    let module = function.module();
    let unread = frame.slot(module.pointer());
    for setjmp in setjmps {
        let saved = frame.slot(module.pointer());
        let builder = Builder::before(setjmp.first);
        saved.store(&builder, builder.call(STACK_SAVE.get(module), &[]).value());
        publish(&builder, unread);
        let builder = Builder::at_start(setjmp.arrival);
        builder.call(STACK_RESTORE.get(module), &[saved.load(&builder, "stack")]);
        publish(&builder, unread);
    }
}

/// Makes the backend write the function's stack pointer to the global that callees read.
///
/// `stackrestore` sets only the function's own copy. The backend updates the global after each
/// dynamic `alloca` whose result is used, so this emits an empty one and stores its address. The
/// size is frozen because a constant size would make the `alloca` static in the entry block.
fn publish(builder: &Builder, unread: Slot) {
    let module = builder.module();
    let size = builder.freeze(module.int(32).zero());
    unread.store(builder, builder.alloca(module.int(8), size, "stack.top").value());
}
