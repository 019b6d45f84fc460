//! The calls that have no check, because the compiler could not see that `--wrap` makes them unwind.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use wasmlower_wasm::{CallGraph, Callee, Module, Op, Reach};

use super::link::Provider;
use super::sequel::{Sequel, Sequels};
use super::symbols::Symbols;

/// For each function, the places of the calls without a check that an unwind from a wrapper may come out of.
pub(super) fn unchecked_calls(
    module: &Module,
    symbols: &Symbols,
    graph: &CallGraph,
    unwinds: &Reach,
) -> HashMap<u32, BTreeSet<usize>> {
    // By its name, because the option may have been given to a partial link.
    let wrappers = symbols.definitions().filter(|&(function, definition)| {
        definition.provider != Provider::Runtime
            && definition.names().any(|name| name.starts_with_str("__wrap_"))
            && unwinds.has(function)
    });
    let mut pending: Vec<u32> = wrappers.map(|(function, _)| function).collect();
    let mut seen: BTreeSet<u32> = pending.iter().copied().collect();
    let mut unchecked: HashMap<u32, BTreeSet<usize>> = HashMap::new();
    while let Some(callee) = pending.pop() {
        // Lowered code expects an unwind from each function of the runtime's that can start one.
        for caller in
            graph.callers_of(callee).filter(|&f| symbols.provider_of(f) != Provider::Runtime)
        {
            let body = module.body(caller);
            let sequels = Sequels::new(&body, symbols);
            for (at, instruction) in body.instructions.iter().enumerate() {
                let sequel = match instruction.op {
                    Op::Call(Callee::Direct(function)) if function == callee => sequels.of(at),
                    Op::TailCall(Callee::Direct(function)) if function == callee => Sequel::Returns,
                    _ => continue,
                };
                match sequel {
                    Sequel::Checks => {}
                    Sequel::Returns => pending.extend(seen.insert(caller).then_some(caller)),
                    Sequel::RunsOn => _ = unchecked.entry(caller).or_default().insert(at),
                }
            }
        }
    }
    unchecked
}
