//! Which calls may hand control to the host of a Wasm module.
//!
//! A host can do what no C function does: suspend the Wasm stack, abandon it, or call an export
//! while it waits. Any function without a body here may be one of the host's, or may call one.

use std::collections::{HashMap, HashSet};

use super::calls::possible_callees;
use super::graph::Graph;
use wasmlower_ir::{Call, Function, Module};

#[derive(Default)]
pub(crate) struct HostCalls {
    /// The functions that never reach the host.
    contained: HashSet<Function>,
}

impl HostCalls {
    /// `is_harmless` names the functions that count as not reaching the host, whatever they call.
    pub(crate) fn infer(module: Module, is_harmless: impl Fn(Function) -> bool) -> Self {
        let functions: Vec<Function> = module.functions().collect();
        let nodes: HashMap<Function, usize> = functions.iter().copied().zip(0..).collect();
        let (mut sources, mut to_callers): (Vec<usize>, Vec<(usize, usize)>) = Default::default();
        for (node, &function) in functions.iter().enumerate() {
            if function.is_intrinsic() || is_harmless(function) {
                continue;
            }
            if !has_representative_body(function) {
                sources.push(node);
                continue;
            }
            for call in function.calls() {
                match callees_of(call) {
                    Some(callees) => to_callers.extend(callees.iter().map(|f| (nodes[f], node))),
                    None => sources.push(node),
                }
            }
        }
        let reaches_host = Graph::new(functions.len(), to_callers).reachable(sources);
        let pairs = functions.into_iter().zip(reaches_host);
        Self { contained: pairs.filter_map(|(f, reaches)| (!reaches).then_some(f)).collect() }
    }

    pub(crate) fn may_be_made_by(&self, call: Call) -> bool {
        callees_of(call).is_none_or(|callees| callees.into_iter().any(|f| self.may_be_within(f)))
    }

    pub(crate) fn may_be_within(&self, function: Function) -> bool {
        !function.is_intrinsic() && !self.contained.contains(&function)
    }
}

/// Whether another file has the definition of `function`.
pub(crate) fn is_elsewhere(function: Function) -> bool {
    function.is_declaration() || function.is_only_for_inlining()
}

/// `None` if they are unknown. Empty assembly, which programs use as a barrier, calls nothing.
fn callees_of(call: Call) -> Option<Vec<Function>> {
    match call.callee().asm_text() {
        Some(text) => text.is_empty().then(Vec::new),
        None => possible_callees(call),
    }
}

/// Whether this body tells what a call of `function` does. The linker may choose another file's
/// copy of an inline function, which may be optimised differently but has the same effects.
fn has_representative_body(function: Function) -> bool {
    let is_copy = function.value().is_discardable() || function.is_only_for_inlining();
    function.has_final_definition() || (is_copy && !function.is_interposable())
}
