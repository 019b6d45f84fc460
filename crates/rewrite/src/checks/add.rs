//! Makes a function return at once when one of its calls has unwound.
//!
//! ```text
//! saved = stack pointer
//! block $unwound
//!   ...  call; if flag: br $unwound  ...
//!   return
//! end
//! hook(); stack pointer = saved; return zeros
//! ```

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use wasm_encoder::BlockType;
use wasmlower_wasm::snippets::{Join, zero};
use wasmlower_wasm::types::has_zero;
use wasmlower_wasm::{Body, Callee, Module, Op, Plain};

/// What a function does on its way out.
#[derive(Clone, Copy, Default)]
pub struct Exit {
    /// A function without parameters or results, which may stop the program.
    pub hook: Option<u32>,
    /// A global that gets back the value that it had on entry.
    pub stack_pointer: Option<u32>,
}

/// Checks the `i32` global `flag` after each of `calls`, which are indices into the function's `body`.
pub fn add(
    module: &mut Module,
    function: u32,
    mut body: Body,
    calls: &BTreeSet<usize>,
    flag: u32,
    exit: Exit,
) -> Result<()> {
    let results = &module.signature_of(function).results;
    ensure!(
        results.iter().copied().all(has_zero),
        "an unwind cannot leave {}, which must return a reference that is not null",
        module.describe(function)
    );
    let mut new = body.blank();
    let moved = exit.stack_pointer.filter(|global| module.uses(function).writes.contains(global));
    let saved = moved.map(|global| (global, new.add_local(module.type_of_global(global))));
    if let Some((global, local)) = saved {
        new.push(Plain::GlobalGet(global)).push(Plain::LocalSet(local));
    }

    let (unwound, end) =
        (Join::open(&mut new, calls.len(), BlockType::Empty), body.instructions.pop());
    let mut checks = calls.iter().enumerate().peekable();
    for (at, instruction) in body.instructions.into_iter().enumerate() {
        new.push(instruction);
        if let Some((number, _)) = checks.next_if(|&(_, &call)| call == at) {
            new.push(Plain::GlobalGet(flag)).push(Op::BrIf(unwound.target(number)));
        }
    }
    unwound.close(new.push(Plain::Return));

    new.instructions.extend(exit.hook.map(|hook| Op::Call(Callee::Direct(hook)).into()));
    if let Some((global, local)) = saved {
        new.push(Plain::LocalGet(local)).push(Plain::GlobalSet(global));
    }
    new.instructions.extend(results.iter().map(|&ty| zero(ty).into()).chain(end));
    module.replace_body(function, &new);
    Ok(())
}
