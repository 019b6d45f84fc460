//! Removes the checks that cannot fire.
//!
//! The compiler has to check after each call of another file's function. Now that all of them are
//! known, most turn out never to unwind, and in a program with no `throw` and no `longjmp` none does.
//! `pending` finds the reads of `unwinding` that always give 0, and `tidy` writes the function again
//! without them and without the code that only they led to.

mod check;
mod pending;
mod tidy;

use anyhow::Result;
use wasmparser::Operator;

use crate::calls::Reach;
use crate::code::{Code, Instruction};
use crate::map::{Map, Symbols};
use crate::module::Module;

pub(crate) fn remove_needless_checks(
    module: &mut Module,
    map: &Map,
    symbols: &Symbols,
    unwinds: &Reach,
) -> Result<()> {
    for (body, function) in module.bodies.iter_mut().zip(&map.functions) {
        let code = Code::decode(body)?;
        if !code.instructions.iter().all(has_plain_control)
            || (function.is_runtime() && symbols.stop.is_some())
        {
            continue;
        }
        let is_zero = pending::find_needless(&code.instructions, symbols.unwinding, unwinds)?;
        if is_zero.contains(&true) {
            *body = tidy::rewrite(&code, &is_zero)?.into();
        }
    }
    Ok(())
}

/// LLVM's backend writes no `if`.
fn has_plain_control(instruction: &Instruction) -> bool {
    instruction.has_simple_branches() && !matches!(instruction.operator, Operator::If { .. })
}
