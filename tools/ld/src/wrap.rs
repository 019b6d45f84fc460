//! `--wrap=NAME`, which sends each call of NAME to `__wrap_NAME` after the compiler has done its work.
//!
//! The plugin gives some functions the runtime's names, so the option must use those. And the compiler
//! leaves out the check after a call that it knows not to unwind, which the wrapper may do after all.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};
use wasmparser::Operator;

use crate::abi;
use crate::calls::{CallGraph, Reach};
use crate::code::Code;
use crate::map::{Function, Map, Symbols};
use crate::module::Module;
use crate::sequel::{Sequel, Sequels};

/// No call of these is left in a lowered program.
const NEVER_CALLED: [&str; 8] = [
    "setjmp",
    "_setjmp",
    "sigsetjmp",
    "__gxx_personality_v0",
    "__gcc_personality_v0",
    "_Unwind_RaiseException",
    "_Unwind_Resume",
    "_Unwind_DeleteException",
];

/// The symbol that lowered code calls in place of `name`. The runtime's `wrap.c` leads from its wrapper
/// to the user's.
pub(crate) fn symbol_for(name: &BString) -> Result<BString> {
    if NEVER_CALLED.iter().any(|never| name == never) {
        bail!(
            "--wrap={name} has no effect, because lowering removes each call of it; leave it out"
        );
    }
    let renamed = abi::RENAMED.iter().find(|(standard, _)| name == standard);
    Ok(renamed.map_or(name.clone(), |&(_, ours)| ours.into()))
}

/// For each body, the places of the calls without a check that an unwind from a wrapper may come out of.
pub(crate) fn unchecked_calls(
    module: &Module,
    map: &Map,
    symbols: &Symbols,
    (graph, unwinds): (&CallGraph, &Reach),
) -> Result<BTreeMap<usize, BTreeSet<usize>>> {
    // By its name, because the option may have been given to a partial link.
    let is_wrapper = |function: &Function| {
        !function.is_runtime() && function.names().any(|name| name.starts_with_str("__wrap_"))
    };
    let wrappers: BTreeSet<usize> = (0..map.functions.len())
        .filter(|&body| is_wrapper(&map.functions[body]))
        .filter(|&body| unwinds.has(module.index_of(body)))
        .collect();

    let (mut pending, mut seen) = (Vec::from_iter(wrappers.iter().copied()), wrappers);
    let mut unchecked: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    while let Some(callee) = pending.pop() {
        let function_index = module.index_of(callee);
        for caller in graph.callers_of(function_index) {
            let caller = caller - module.imports.len();
            // Lowered code expects an unwind from each function of the runtime's that can start one.
            if map.functions[caller].is_runtime() {
                continue;
            }
            let code = Code::decode(&module.bodies[caller])?.instructions;
            let sequels = Sequels::new(&code, symbols);
            for (at, call) in code.iter().enumerate() {
                let sequel = if call.operator == (Operator::Call { function_index }) {
                    sequels.of(at)
                } else if call.operator == (Operator::ReturnCall { function_index }) {
                    Sequel::Returns
                } else {
                    continue;
                };
                match sequel {
                    Sequel::Checks => {}
                    Sequel::Returns => pending.extend(seen.insert(caller).then_some(caller)),
                    Sequel::RunsOn => _ = unchecked.entry(caller).or_default().insert(at),
                }
            }
        }
    }
    Ok(unchecked)
}
