//! What this mode leaves in the IR: the holds, and a note on the coroutine.

use wasmlower_ir::{Builder, Function, Instruction, Value};

/// The attribute that tells our assembly from the program's own.
const TAG: &str = "wasmlower-hold";
/// The note on a coroutine whose code we may change. The functions that are split from it inherit it.
const ALLOWED: &str = "wasmlower.coro.live";

pub(super) fn allow_changes(coroutine: Function) {
    coroutine.set_note(ALLOWED, Some(""));
}

pub(in crate::coro) fn may_change_code(function: Function) -> bool {
    function.note(ALLOWED).is_some()
}

pub(in crate::coro) fn forget(function: Function) {
    function.set_note(ALLOWED, None);
}

/// What the hold after a suspend says of its operand.
#[derive(Clone, Copy)]
pub(super) struct Label {
    /// The variable's place among the function's retained variables.
    pub(super) variable: usize,
    /// Where in the variable the value belongs, in bytes. `None` if it is the variable's address.
    pub(super) offset: Option<u64>,
}

/// Any type can be an operand in memory, so a hold that reaches the backend does no harm.
pub(super) fn add(builder: &Builder, value: Value, label: Option<Label>) {
    let number = |number: i64| builder.module().int(32).constant(number);
    let (constraints, operands) = match label {
        Some(Label { variable, offset }) => {
            let offset = offset.map_or(-1, |offset| offset as i64);
            ("m,i,i", vec![value, number(variable as i64), number(offset)])
        }
        None => ("m", vec![value]),
    };
    let hold = builder.volatile_asm(builder.module().void(), "", constraints, &operands);
    hold.add_flag("nounwind");
    hold.add_tag(TAG);
}

pub(super) fn is_hold(instruction: Instruction) -> bool {
    instruction.as_call().is_some_and(|call| call.has_tag(TAG))
}

pub(super) fn label_of(hold: Instruction) -> Option<Label> {
    let [_, variable, offset] = hold.as_call()?.arguments()[..] else { return None };
    let offset = u64::try_from(offset.as_number()? as i32).ok();
    Some(Label { variable: variable.as_number()? as usize, offset })
}
