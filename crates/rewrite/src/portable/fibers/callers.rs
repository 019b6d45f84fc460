//! Tells `wasmlower_fiber_caller` the address of the call at which a saved frame waits.

use wasm_encoder::Function;
use wasmlower_wasm::Module;
use wasmlower_wasm::snippets::{forwarder, switch};

use crate::suspend::Resumable;

/// Gives `placeholder` a body that takes the numbers of a function and of one of its sites.
pub(super) fn write_addresses(module: &mut Module, placeholder: u32, resumable: &[Resumable]) {
    // The addresses stand in the last function, whose size moves no other.
    let signature = module.signature_of(placeholder).clone();
    let last = module.add_function("wasmlower.fibers.address_of", signature, Function::new([]));
    module.define(placeholder, forwarder(last, 2));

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
}
