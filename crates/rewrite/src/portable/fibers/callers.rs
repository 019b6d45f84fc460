//! Tells `wasmlower_fiber_caller` where in the file the call is at which a saved frame waits.

use anyhow::Result;
use wasm_encoder::Function;
use wasmlower_wasm::Module;
use wasmlower_wasm::snippets::switch;

use crate::scheduler::Resumable;

/// Gives `placeholder` a body that takes the numbers of a function and of one of its sites.
pub(super) fn write_addresses(
    module: &mut Module,
    placeholder: u32,
    resumable: &[Resumable],
) -> Result<()> {
    // The addresses stand in the last function, whose size moves no other.
    let signature = module.signature_of(placeholder).clone();
    let last = module.add_function("wasmlower.fibers.address_of", signature, Function::new([]));
    module.define(placeholder, with_base(last, 0));

    let (moves, mut body) = (module.moves(), Function::new([]));
    let code = &mut body.instructions();
    switch(code, resumable.len(), |code| _ = code.local_get(0));
    for Resumable { calls, .. } in resumable {
        switch(code.end(), calls.len(), |code| _ = code.local_get(1));
        for call in calls {
            code.end().i32_const(call.map_or(0, |call| moves.address_of(call)) as i32).return_();
        }
    }
    code.unreachable().end();
    module.define(last, body);
    let code_start = module.code_start()?;
    module.define(placeholder, with_base(last, code_start));
    Ok(())
}

/// Adds `base` to the result of `addresses`. The function has the same size for any base.
fn with_base(addresses: u32, base: u32) -> Function {
    const I32_CONST: u8 = 0x41;
    let digit = |place: u32| (base >> (7 * place)) as u8 & 0x7f | if place < 4 { 0x80 } else { 0 };
    let mut function = Function::new([]);
    function.instructions().local_get(0).local_get(1).call(addresses);
    function.raw([I32_CONST]).raw((0..5).map(digit)).instructions().i32_add().end();
    function
}
