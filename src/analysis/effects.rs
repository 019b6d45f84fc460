//! Which calls may throw, and which may longjmp.
//!
//! A call starts from what its attributes and its callee's name allow. Where the callee's body is
//! sure to be the one that runs, the call does no more than the calls in that body do.

use std::collections::HashMap;

use super::graph::Graph;
use crate::ir::{Call, Function, Module};

/// The ways in which a call may end, other than by returning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unwinds {
    pub(crate) throws: bool,
    pub(crate) jumps: bool,
}

impl Unwinds {
    pub(crate) const NEVER: Self = Self { throws: false, jumps: false };
    pub(crate) const THROWS: Self = Self { throws: true, jumps: false };
    pub(crate) const JUMPS: Self = Self { throws: false, jumps: true };
    pub(crate) const ANYHOW: Self = Self { throws: true, jumps: true };

    fn and(self, other: Self) -> Self {
        Self { throws: self.throws && other.throws, jumps: self.jumps && other.jumps }
    }
}

#[derive(Default)]
pub(crate) struct Effects {
    inferred: HashMap<Function, Unwinds>,
}

impl Effects {
    /// Looks into function bodies. `Effects::default()` trusts attributes and names alone.
    pub(crate) fn infer(module: Module) -> Self {
        let functions: Vec<Function> =
            module.functions().filter(|function| function.has_exact_definition()).collect();
        let nodes: HashMap<Function, usize> = functions.iter().copied().zip(0..).collect();
        // An invoke counts as a call: its handler may not match, or may be dropped.
        let calls: Vec<CallEdge> = (0..functions.len())
            .flat_map(|caller| functions[caller].calls().map(move |call| (caller, call)))
            .map(|(caller, call)| CallEdge {
                caller,
                callee: call.called_function().and_then(|callee| nodes.get(&callee).copied()),
                declared: declared(call),
            })
            .collect();
        let solved = solve(functions.len(), &calls);
        Self { inferred: functions.into_iter().zip(solved).collect() }
    }

    pub(crate) fn of(&self, call: Call) -> Unwinds {
        let inferred = call.called_function().and_then(|callee| self.inferred.get(&callee));
        declared(call).and(inferred.copied().unwrap_or(Unwinds::ANYHOW))
    }
}

fn declared(call: Call) -> Unwinds {
    let is_nounwind = call.has_flag("nounwind");
    let callee = call.callee();
    let by_callee = match callee.as_function() {
        Some(function) if function.is_intrinsic() && is_nounwind => Unwinds::NEVER,
        Some(function) if function.is_declaration() => runtime_function(&function.name()),
        None if callee.is_inline_asm() && !callee.is_asm_that_unwinds() => Unwinds::NEVER,
        _ => Unwinds::ANYHOW,
    };
    promised(|flag| call.has_flag(flag), call.writes_only_through_arguments()).and(by_callee)
}

/// What a function's own attributes allow.
pub(crate) fn declared_by(function: Function) -> Unwinds {
    promised(|flag| function.has_flag(flag), function.writes_only_through_arguments())
}

fn promised(has_flag: impl Fn(&str) -> bool, writes_only_through_arguments: bool) -> Unwinds {
    // `nounwind` alone says nothing of longjmp: every C function has it. But a longjmp writes the
    // runtime's state, and does not return.
    let is_nounwind = has_flag("nounwind");
    let surely_returns = is_nounwind && has_flag("willreturn") && writes_only_through_arguments;
    Unwinds { throws: !is_nounwind, jumps: !surely_returns }
}

/// `malloc`, `std::terminate` and `__cxa_end_catch` are absent: each can run the user's code.
fn runtime_function(name: &str) -> Unwinds {
    match name {
        "setjmp" | "_setjmp" | "__wasm_setjmp" | "__wasm_setjmp_test" => Unwinds::NEVER,
        "getTempRet0" | "setTempRet0" | "llvm_eh_typeid_for" => Unwinds::NEVER,
        "__cxa_begin_catch" | "__cxa_get_exception_ptr" => Unwinds::NEVER,
        "__cxa_allocate_exception" | "__cxa_free_exception" => Unwinds::NEVER,
        "__cxa_throw" | "__cxa_rethrow" | "__resumeException" => Unwinds::THROWS,
        "longjmp" | "_longjmp" | "emscripten_longjmp" | "__wasm_longjmp" => Unwinds::JUMPS,
        _ => Unwinds::ANYHOW,
    }
}

struct CallEdge {
    caller: usize,
    /// `None` if the callee's body is unknown.
    callee: Option<usize>,
    declared: Unwinds,
}

/// The least solution, so functions that only call each other cannot unwind.
fn solve(functions: usize, calls: &[CallEdge]) -> Vec<Unwinds> {
    let propagate = |allows: fn(Unwinds) -> bool| {
        let carriers = || calls.iter().filter(move |call| allows(call.declared));
        let to_callers = carriers().filter_map(|call| Some((call.callee?, call.caller)));
        let sources = carriers().filter(|call| call.callee.is_none()).map(|call| call.caller);
        Graph::new(functions, to_callers).reachable(sources)
    };
    let (throws, jumps) = (propagate(|kind| kind.throws), propagate(|kind| kind.jumps));
    throws.into_iter().zip(jumps).map(|(throws, jumps)| Unwinds { throws, jumps }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(caller: usize, callee: Option<usize>, declared: Unwinds) -> CallEdge {
        CallEdge { caller, callee, declared }
    }

    #[test]
    fn recursion_alone_does_not_unwind() {
        let calls = [call(0, Some(1), Unwinds::ANYHOW), call(1, Some(0), Unwinds::ANYHOW)];
        assert_eq!(solve(2, &calls), [Unwinds::NEVER; 2]);
    }

    #[test]
    fn an_unknown_callee_taints_callers_but_not_callees() {
        let calls = [
            call(0, Some(1), Unwinds::ANYHOW),
            call(1, None, Unwinds::THROWS),
            call(1, Some(2), Unwinds::ANYHOW),
        ];
        assert_eq!(solve(3, &calls), [Unwinds::THROWS, Unwinds::THROWS, Unwinds::NEVER]);
    }

    #[test]
    fn a_nounwind_call_stops_exceptions_only() {
        let calls = [call(0, Some(1), Unwinds::JUMPS), call(1, None, Unwinds::ANYHOW)];
        assert_eq!(solve(2, &calls), [Unwinds::JUMPS, Unwinds::ANYHOW]);
    }
}
