//! Arguments that are passed by value in memory, in code that is about to be outlined.

use crate::attribute::Position;
use crate::attribute::{self, AttributeKind};
use crate::bindings::api;
use crate::builder::Builder;
use crate::handle::{Block, Call, Function, Instruction, Type};

/// Gives each `byval` argument in `region` a copy among the function's own stack objects. The backend
/// would make it in the outlined function's frame, which does not live as long.
///
/// This is only right for Wasm, where the callee gets the copy's address like any other pointer.
pub fn copy_arguments_early(region: &[Block]) {
    let calls = super::contents::instructions(region).filter_map(Instruction::as_call);
    for call in Vec::from_iter(calls) {
        (0..call.arguments().len() as u32).for_each(|index| copy_argument(call, index));
    }
}

fn copy_argument(call: Call, index: u32) {
    let position = Position::Param(index);
    let Some(byval) = call.abi_attribute(position, "byval") else { return };
    let (function, original) = (call.block().function(), call.instruction().operand(index));
    let ty = Type(unsafe { api::LLVMGetTypeAttributeValue(byval.0.as_mut_ptr()) });
    let alignment = call.abi_attribute(position, "align").map(|bytes| bytes.number() as u32);
    let alignment = alignment.unwrap_or_else(|| function.module().align_of(ty));

    let copy = function.allocate(ty, "argument");
    copy.set_alignment(alignment);
    Builder::before(call.instruction()).copy_memory(copy.value(), original, ty, alignment);
    call.instruction().set_operand(index, copy.value());

    let kind = AttributeKind(attribute::kind("byval"));
    if let Some(callee) = call.called_function() {
        leave_to_callers(callee, position, kind);
    }
    call.remove_attribute(position, kind);
    if call.handler().is_none() {
        unsafe { api::LLVMSetTailCall(call.instruction().raw_mut(), 0) };
    }
}

/// Moves the attribute from `callee` to its call sites, because the backend also looks for it on
/// the callee.
fn leave_to_callers(callee: Function, position: Position, kind: AttributeKind) {
    if !callee.has_attribute(position, kind) {
        return;
    }
    for call in callee.call_sites() {
        call.abi_attribute(position, "byval").inspect(|&byval| call.add_attribute(position, byval));
    }
    callee.remove_attribute(position, kind);
}
