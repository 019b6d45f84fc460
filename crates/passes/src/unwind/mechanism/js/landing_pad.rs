//! `landingpad`, `resume` and type ids, as calls to the runtime.

use super::abi;
use super::clauses::Clauses;
use super::specification::{self, Enforcers};
use crate::diagnostic::Refusal;
use crate::unwind::frame::{Frame, Slot};
use crate::unwind::mechanism::itanium::resumes;
use wasmlower_ir::{Builder, Call, Function, Instruction, Value};

pub(super) fn check(function: Function) -> Result<(), Refusal> {
    let module = function.module();
    for clauses in function.pads().map(Clauses::of) {
        abi::check_find_catch(module, clauses.catches.len())?;
        clauses.filters.iter().try_for_each(|f| abi::check_find_catch(module, f.allowed.len()))?;
    }
    Ok(())
}

/// Replaces the landing pads and resumes of `function`. The invokes remain until `guard` replaces
/// them.
pub(super) fn lower(function: Function, enforcers: &Enforcers) {
    let module = function.module();
    // This slot holds the enforcer of the violated specification, because cleanups run between the
    // pad that finds the violation and the call that reports it.
    let mut violated: Option<Slot> = None;
    for pad in function.pads().collect::<Vec<Instruction>>() {
        let builder = Builder::before(pad);
        let clauses = Clauses::of(pad);
        let fields = clauses.select(&builder, |allowed: &[Value], is_excused: Value| {
            let new_slot = || Frame::new(function, "violated").slot(module.pointer());
            let slot = *violated.get_or_insert_with(new_slot);
            let earlier = slot.load(&builder, "");
            slot.store(&builder, builder.select(is_excused, earlier, enforcers.of(allowed)));
        });
        pad.replace_with(builder.aggregate(pad.ty(), &fields));
    }
    if let Some(slot) = violated {
        for call in function.calls().filter(|&call| specification::is_violation(call)) {
            call.set_callee(slot.load(&Builder::before(call.instruction()), "enforcer"));
        }
    }
    for resume in resumes(function).collect::<Vec<Instruction>>() {
        let exception = resume.operand(0);
        let builder = Builder::replacing_terminator(resume.block());
        builder.call(abi::RESUME.get(module), &[builder.extract(exception, 0)]);
        builder.unreachable();
    }
}

/// Edits the call in place, because a plan may refer to it.
pub(super) fn lower_type_id(call: Call) {
    call.set_callee(abi::TYPE_ID.get(call.instruction().function().module()).value());
}
