//! `keep` mode: forces every variable to stay in memory, so that it is in the frame for as long as
//! it is in scope.

use super::homes;
use wasmlower_ir::{Builder, Function, Instruction, Value};

/// The attribute that tells our assembly from the program's own.
const TAG: &str = "wasmlower-keep";

/// Passes each variable's address to empty inline assembly. The address then escapes, so the
/// optimiser cannot promote the variable to a register.
pub(super) fn run(coroutine: Function) {
    let Some(begin) = coroutine.coroutine_frame() else { return };
    let builder = Builder::before(begin.next().expect("a call does not end a block"));
    for (_, object) in homes::of(coroutine) {
        if !is_kept(object) {
            let escape = builder.volatile_asm(coroutine.module().void(), "", "r", &[object]);
            escape.add_flag("nounwind");
            escape.add_tag(TAG);
        }
    }
}

pub(super) fn is_kept(object: Value) -> bool {
    object.is_alloca() && object.each_user().filter_map(Value::as_instruction).any(is_escape)
}

/// Whether this is the assembly that keeps an object. It does not initialise that.
pub(super) fn is_escape(user: Instruction) -> bool {
    user.as_call().is_some_and(|call| call.has_tag(TAG))
}
