//! Removes the checks that cannot fire.
//!
//! The compiler has to check after each call of another file's function. Now that all of them are
//! known, most turn out never to unwind, and in a program with no `throw` and no `longjmp` none does.
//! In one with no `longjmp`, nothing gets past a `noexcept` or a `catch (...)`.
//!
//! `pending` finds the checks whose outcome is sure, and `tidy` writes the function again without
//! them and without the code that only they led to.

mod check;
mod pending;
mod tidy;

use std::collections::HashSet;

use anyhow::Result;
use wasmparser::Operator;

use self::pending::{Known, Unwinding};
use crate::abi;
use crate::calls::{CallGraph, Node};
use crate::code::{Code, Instruction};
use crate::map::{Map, Symbols};
use crate::module::Module;

/// Each round can clear the functions whose handlers call only those that are clear already. Three
/// lead from `std::terminate` to a `noexcept` function that calls another.
const ROUNDS: usize = 3;

/// `starts` are as for [`CallGraph::unwinds`].
pub fn remove_needless_checks(
    module: &mut Module,
    map: &Map,
    symbols: &Symbols,
    graph: &CallGraph,
    starts: &[u32],
) -> Result<()> {
    let Some(global) = symbols.unwinding else { return Ok(()) };
    let unwinding = find_unwinding(module, map, global, graph, starts)?;
    let is_ours = |instruction: &Instruction| symbols.is_runtime(&instruction.operator);

    for (body, function) in module.bodies.iter_mut().zip(&map.functions) {
        let code = Code::decode(body)?;
        if !code.instructions.iter().all(has_plain_control) {
            continue;
        }
        // These may start with an unwind pending, which `pending` assumes of no function.
        if function.is_runtime() && symbols.stop.is_some() {
            let values = vec![Known::Nothing; code.instructions.len()];
            *body = tidy::rewrite(&code, &values, &|_| true)?.into();
        } else if code.instructions.iter().any(is_ours) {
            let values = pending::find(&code.instructions, &unwinding)?.values;
            *body = tidy::rewrite(&code, &values, &is_ours)?.into();
        }
    }
    Ok(())
}

fn find_unwinding(
    module: &Module,
    map: &Map,
    global: u32,
    graph: &CallGraph,
    starts: &[u32],
) -> Result<Unwinding> {
    let mut unwinding = Unwinding {
        global,
        callees: graph.unwinds(starts, |_| false),
        catch: map.function(module, abi::CATCH),
        catch_any: map.function(module, abi::CATCH_ANY),
        has_longjmp: map.global(abi::JUMP_LABEL).is_some(),
    };
    let Some(catch_any) = unwinding.catch_any.filter(|_| !unwinding.has_longjmp) else {
        return Ok(unwinding);
    };

    let mut catchers: Vec<(Node, Code)> = Vec::new();
    for function in graph.callers_of(catch_any) {
        let code = Code::decode(&module.bodies[function - module.imports.len()])?;
        catchers
            .extend(code.instructions.iter().all(has_plain_control).then_some((function, code)));
    }
    let mut clear: HashSet<Node> = HashSet::new();
    for _ in 0..ROUNDS {
        let before = clear.len();
        for (function, code) in &catchers {
            if !clear.contains(function)
                && !pending::find(&code.instructions, &unwinding)?.may_unwind
            {
                clear.insert(*function);
            }
        }
        if clear.len() == before {
            break;
        }
        unwinding.callees = graph.unwinds(starts, |node| clear.contains(&node));
    }
    Ok(unwinding)
}

/// LLVM's backend writes no `if`.
fn has_plain_control(instruction: &Instruction) -> bool {
    instruction.has_simple_branches() && !matches!(instruction.operator, Operator::If { .. })
}
