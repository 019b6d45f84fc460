//! Makes the table reachable from the resume function, in a place that a debugger does not print.
//!
//! The splitter gives each function of a coroutine the variable `__coro_frame`, whose first field
//! points to the resume function. We give that field the type `void (*)(TABLE *)`. No name has to be
//! looked up on the way, so whatever keeps, moves or drops the function's debug info does the same to
//! its table.

use wasmlower_ir::Function;
use wasmlower_ir::debug::{Maker, SourceType, Variable};

use crate::coro::shielded;

/// The variable that has the table as its type, where the splitter has not described the frame.
const VARIABLE: &str = "__coro_suspends";

pub(super) fn attach(table: SourceType, resume: Function, frame: Option<Variable>) {
    let maker = Maker::of(resume.module());
    let fields = frame.and_then(structure_of).map(SourceType::fields).unwrap_or_default();
    match fields.first().filter(|field| field.offset() == 0) {
        Some(field) => {
            field.set_type(maker.pointer_to(Some(maker.procedure(maker.pointer_to(Some(table))))));
        }
        None => resume.retain_variable(maker.variable(resume, VARIABLE, table)),
    }
}

/// Moves the name of the frame's structure to a typedef. lldb takes two structures of one name and
/// size for the same, so it would give a static coroutine the table of its namesake in another file.
pub(in crate::coro) fn hide_frame_name(frame: Variable, function: Function) {
    let (Some(structure), Some(ramp)) = (structure_of(frame), shielded::ramp_of(function)) else {
        return;
    };
    // The functions of a coroutine share the structure, so another may have removed its name.
    structure.remove_name();
    let name = format!("{ramp}.coro_frame_ty");
    frame.set_type(Maker::of(function.module()).typedef(&name, structure));
}

fn structure_of(frame: Variable) -> Option<SourceType> {
    frame.ty()?.as_class()
}
