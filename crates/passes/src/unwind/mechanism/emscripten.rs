//! The setjmp functions of Emscripten's runtime, which both `js` and `wasm` call. wasi-libc has the
//! same functions. Only the runtime knows the layout of a `jmp_buf`.

use crate::analysis::effects::Unwinds;
use crate::diagnostic::Refusal;
use crate::unwind::reentry::Reentry;
use crate::unwind::runtime::CType::{Int, Pointer, Void};
use crate::unwind::runtime::Routine;
use wasmlower_ir::{Builder, Function, Instruction, Module, Value};

const REGISTER: Routine = Routine::new("__wasm_setjmp", Void, &[Pointer, Int, Pointer], "nounwind");
const TEST: Routine = Routine::new("__wasm_setjmp_test", Int, &[Pointer, Pointer], "nounwind");

pub(super) fn effects(name: &str) -> Option<Unwinds> {
    match name {
        "__wasm_setjmp" | "__wasm_setjmp_test" => Some(Unwinds::NEVER),
        "getTempRet0" | "setTempRet0" | "llvm_eh_typeid_for" => Some(Unwinds::NEVER),
        "__resumeException" => Some(Unwinds::THROWS),
        "emscripten_longjmp" | "__wasm_longjmp" => Some(Unwinds::JUMPS),
        _ => None,
    }
}

pub(super) fn check(module: Module) -> Result<(), Refusal> {
    REGISTER.check(module).and_then(|()| TEST.check(module))
}

pub(super) fn register(
    builder: &Builder,
    buffer: Value,
    label: Value,
    activation: Value,
) -> Instruction {
    builder.call(REGISTER.get(builder.module()), &[buffer, label, activation]).instruction()
}

/// Ends the builder's block with a test of a caught longjmp. If it targets one of this activation's
/// setjmps, that setjmp returns `value`. Otherwise `raise` starts the longjmp again.
pub(super) fn catch_longjmp(
    builder: &Builder,
    reentry: &Reentry,
    env: Value,
    value: Value,
    raise: Function,
) {
    let (module, function) = (builder.module(), builder.function());
    let ours = function.append_block("longjmp.ours");
    let foreign = function.append_block("longjmp.foreign");
    let buffer = builder.cast(env, module.pointer());
    let label = builder.call(TEST.get(module), &[buffer, reentry.activation()]).value();
    builder.branch_if(builder.is_zero(label), foreign, ours);

    reentry.catch_longjmp(&Builder::at_end(ours), label, value);

    let builder = Builder::at_end(foreign);
    builder.call(raise, &[env, value]);
    builder.unreachable();
}
