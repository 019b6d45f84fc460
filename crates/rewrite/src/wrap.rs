//! The calls that have no check, because the compiler could not see that `--wrap` makes them unwind.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bstr::ByteSlice;
use wasmparser::Operator;

use crate::calls::{CallGraph, Reach};
use crate::code::Code;
use crate::map::{Function, Map, Symbols};
use crate::module::Module;
use crate::sequel::{Sequel, Sequels};

/// For each body, the places of the calls without a check that an unwind from a wrapper may come out of.
pub fn unchecked_calls(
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
