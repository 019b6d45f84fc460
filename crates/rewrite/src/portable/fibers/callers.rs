//! Tells `wasmlower_fiber_caller` where in the file the call is at which a saved frame waits.

use anyhow::Result;
use wasm_encoder::{BlockType, Function, ValType};
use wasmlower_wasm::Module;
use wasmlower_wasm::snippets::{forwarder, switch, trap};

use crate::scheduler::Resumable;

/// Gives `placeholder` a body that takes the numbers of a function and of one of its sites.
pub(super) fn write_addresses(
    module: &mut Module,
    placeholder: u32,
    resumable: &[Resumable],
) -> Result<()> {
    // The addresses stand in the last function, whose size moves no other.
    let signature = module.signature_of(placeholder).clone();
    let last = module.add_function("wasmlower.fibers.address_of", signature, trap());
    module.define(placeholder, forwarder(last, 2));
    module.settle();
    module.define(last, addresses(module, resumable, 0));
    module.define(last, addresses(module, resumable, module.code_start()?));
    Ok(())
}

/// The function has the same size for any `base`, which it adds to each address.
fn addresses(module: &Module, resumable: &[Resumable], base: u32) -> Function {
    const I32_CONST: u8 = 0x41;
    let (moves, mut body) = (module.moves(), Function::new([]));
    let digit = |place: u32| (base >> (7 * place)) as u8 & 0x7f | if place < 4 { 0x80 } else { 0 };
    let code = &mut body.instructions();
    code.block(BlockType::Result(ValType::I32));
    switch(code, resumable.len(), |code| _ = code.local_get(0));
    for (Resumable { calls, .. }, outer) in resumable.iter().zip((0..resumable.len() as u32).rev())
    {
        code.end().block(BlockType::Result(ValType::I32));
        switch(code, calls.len(), |code| _ = code.local_get(1));
        for (call, inner) in calls.iter().zip((0..calls.len() as u32).rev()) {
            code.end().i32_const(call.map_or(0, |call| moves.address_of(call)) as i32).br(inner);
        }
        code.end().br(outer);
    }
    code.unreachable().end();
    body.raw([I32_CONST]).raw((0..5).map(digit)).instructions().i32_add().end();
    body
}
