//! Helpers for the form of exceptions that `js` and `portable` lower: `landingpad`, `resume` and
//! `llvm.eh.typeid.for`.

use crate::diagnostic::Refusal;
use wasmlower_ir::{Call, Function, Instruction, Module, Opcode};

/// What the pad of a `noexcept` function calls with the exception.
pub(super) const TERMINATE: &str = "__clang_call_terminate";

/// Refuses a function that has funclets, or whose exception values are not `{ ptr, i32 }`. `remedy`
/// is the advice to give about funclets.
pub(super) fn check(function: Function, mechanism: &str, remedy: &str) -> Result<(), Refusal> {
    if let Some(pad) = function.pads().find(|pad| pad.is_funclet_pad()) {
        let cause = format!(
            "this function uses Wasm exceptions, which cannot be combined with `{mechanism}`"
        );
        return Err(Refusal::new(cause, remedy).at(pad));
    }
    let module = function.module();
    let exceptions = function.pads().map(|pad| (pad, pad.ty()));
    for (place, ty) in exceptions.chain(resumes(function).map(|r| (r, r.operand(0).ty()))) {
        if ty.fields() != [module.pointer(), module.int(32)] {
            let cause = format!("this `landingpad` or `resume` has the type `{ty}`");
            return Err(Refusal::new(cause, "make it `{ ptr, i32 }`, as for C++").at(place));
        }
    }
    Ok(())
}

/// Whether `pad` is the landing pad that clang makes for `noexcept`, which only calls
/// [`TERMINATE`].
pub(super) fn only_terminates(pad: Instruction) -> bool {
    let mut steps = pad.block().instructions().filter(|step| !step.is_debug_record());
    let [first, object, call, end] = std::array::from_fn(|_| steps.next());
    let callee = call.and_then(Instruction::as_call).and_then(Call::called_function);
    first == Some(pad)
        && pad
            .value()
            .operands()
            .next()
            .is_some_and(|clause| clause == pad.function().module().pointer().zero())
        && object.is_some_and(|object| object.opcode() == Opcode::ExtractValue)
        && callee.is_some_and(|callee| callee.name() == TERMINATE)
        && end.is_some_and(|end| end.opcode() == Opcode::Unreachable)
}

pub(super) fn resumes(function: Function) -> impl Iterator<Item = Instruction> {
    let terminators = function.blocks().map(|block| block.terminator());
    terminators.filter(|terminator| terminator.opcode() == Opcode::Resume)
}

pub(super) fn type_ids(module: Module) -> Vec<Call> {
    let is_type_id = |f: &Function| f.is_intrinsic() && f.name().starts_with("llvm.eh.typeid.for");
    module.functions().filter(is_type_id).flat_map(Function::call_sites).collect()
}
