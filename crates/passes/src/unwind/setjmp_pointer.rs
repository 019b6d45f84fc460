//! Supports calls of setjmp through a function pointer.
//!
//! setjmp has no definition on Wasm, so its address is replaced by that of a *stand-in* function.
//! In a module that takes the address, each indirect call of setjmp's type compares its callee with
//! the stand-in, and calls setjmp directly if they are equal. An indirect call in any other module
//! reaches the stand-in itself, which stops the program with a message.

use super::runtime::CType::{Int, Pointer, Void};
use super::runtime::Routine;
use crate::diagnostic::Refusal;
use wasmlower_ir::{Builder, Call, Function, Module, Type, Value};

const STAND_IN: &str = "wasmlower.setjmp";
const MESSAGE: &str = "setjmp was called through a pointer, by a tail call or from a file that \
                       does not take its address; call it directly";
const FAIL: Routine =
    Routine::new("__assert_fail", Void, &[Pointer, Pointer, Int, Pointer], "noreturn");

/// `ty` is setjmp's proper type, which a declaration without a prototype lacks.
pub(super) fn replace(module: Module, setjmps: &[Function], ty: Type) -> Result<(), Refusal> {
    FAIL.check(module)?;
    let calls: Vec<Call> = (module.definitions().flat_map(Function::calls))
        .filter(|call| call.function_type() == ty && !call.is_must_tail())
        .collect();
    let is_direct = |call: &Call| call.called_function().is_some_and(|f| setjmps.contains(&f));
    let is_indirect = |call: &Call| {
        let callee = call.callee();
        !callee.is_constant() && !callee.is_inline_asm() && callee.ty() == module.pointer()
    };
    let direct: Vec<Call> = calls.iter().copied().filter(is_direct).collect();

    let model = module.definitions().next();
    let stand_in = module.symbol(STAND_IN).unwrap_or_else(|| define_stand_in(module, model, ty));
    setjmps.iter().for_each(|setjmp| setjmp.value().replace_uses_with(stand_in));
    // From the bottom up, as each check splits a block.
    let checked = calls.into_iter().rev().filter(is_indirect).map(|call| call.copy_for(stand_in));
    checked.chain(direct).for_each(|call| call.set_callee(setjmps[0].value()));
    Ok(())
}

fn define_stand_in(module: Module, model: Option<Function>, ty: Type) -> Value {
    let function =
        model.map_or_else(|| module.add_function(STAND_IN, ty), |f| f.add_helper(STAND_IN, ty));
    function.make_shared();
    let builder = Builder::at_end(function.append_block(""));
    let (message, name) = (builder.string(MESSAGE), builder.string("setjmp"));
    builder.call(FAIL.get(module), &[message, name, module.int(32).zero(), name]);
    builder.unreachable();
    function.value()
}
