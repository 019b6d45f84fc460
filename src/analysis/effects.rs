//! Which calls may throw, and which may longjmp.
//!
//! A call starts from what its attributes and its callee's name allow. Where the callee's body is
//! sure to be the one that runs, the call does no more than the calls in that body do.

use std::collections::HashMap;
use std::iter::successors;

use super::calls::possible_callees;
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Throw,
    Jump,
}

impl Kind {
    fn is_in(self, unwinds: Unwinds) -> bool {
        if self == Self::Throw { unwinds.throws } else { unwinds.jumps }
    }
}

/// What a call reaches. `None` is whatever a pointer or assembly does.
pub(crate) type Callee = Option<Function>;

#[derive(Default)]
pub(crate) struct Effects {
    /// For each function whose body is known, and each [`Kind`] that it may unwind by, the next on
    /// a shortest chain of callees that does.
    culprits: HashMap<Function, [Option<Callee>; 2]>,
}

impl Effects {
    /// Looks into the functions that are `known`. `Effects::default()` trusts attributes and names alone.
    pub(crate) fn infer(module: Module, is_known: impl Fn(Function) -> bool) -> Self {
        let functions: Vec<Function> = module.functions().filter(|&f| is_known(f)).collect();
        let nodes: HashMap<Function, usize> = functions.iter().copied().zip(0..).collect();
        let (mut edges, mut callees): (Vec<CallEdge>, Vec<Callee>) = Default::default();
        for (caller, function) in functions.iter().enumerate() {
            // An invoke counts as a call: its handler may not match, or may be dropped.
            let calls = function.calls().map(|call| (call, declared(call)));
            for (call, declared) in calls.filter(|&(_, declared)| declared != Unwinds::NEVER) {
                for callee in callees_of(call) {
                    let node = callee.and_then(|callee| nodes.get(&callee).copied());
                    edges.push(CallEdge { caller, callee: node, declared });
                    callees.push(callee);
                }
            }
        }
        let [throws, jumps] =
            [Kind::Throw, Kind::Jump].map(|kind| solve(functions.len(), &edges, kind));
        let culprits =
            throws.into_iter().zip(jumps).map(|(a, b)| [a, b].map(|e| Some(callees[e?])));
        Self { culprits: functions.into_iter().zip(culprits).collect() }
    }

    pub(crate) fn of(&self, call: Call) -> Unwinds {
        let declared = declared(call);
        let callees = if declared == Unwinds::NEVER { Vec::new() } else { callees_of(call) };
        let any = |kind: Kind| callees.iter().any(|&callee| self.may(callee, kind));
        declared.and(Unwinds { throws: any(Kind::Throw), jumps: any(Kind::Jump) })
    }

    /// Why `call` may unwind so: its callee, one that that calls, and so on to one whose body is unknown.
    pub(crate) fn chain(&self, call: Call, kind: Kind) -> impl Iterator<Item = Callee> {
        let first = callees_of(call).into_iter().find(|&callee| self.may(callee, kind));
        successors(first, move |&callee| self.culprits.get(&callee?)?[kind as usize])
    }

    fn may(&self, callee: Callee, kind: Kind) -> bool {
        let culprits = callee.and_then(|callee| self.culprits.get(&callee));
        culprits.is_none_or(|culprits| culprits[kind as usize].is_some())
    }
}

fn callees_of(call: Call) -> Vec<Callee> {
    possible_callees(call).map_or(vec![None], |all| all.into_iter().map(Some).collect())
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
pub(crate) fn runtime_function(name: &str) -> Unwinds {
    match name {
        "setjmp" | "_setjmp" | "sigsetjmp" | "__wasmlower_portable_v1_setjmp" => Unwinds::NEVER,
        "__wasm_setjmp" | "__wasm_setjmp_test" => Unwinds::NEVER,
        "getTempRet0" | "setTempRet0" | "llvm_eh_typeid_for" => Unwinds::NEVER,
        "__cxa_begin_catch" | "__cxa_get_exception_ptr" => Unwinds::NEVER,
        "__cxa_allocate_exception" | "__cxa_free_exception" => Unwinds::NEVER,
        "_ZSt15get_new_handlerv" | "__wasmlower_portable_v1_abort" => Unwinds::NEVER,
        "__cxa_throw" | "__cxa_rethrow" | "__resumeException" => Unwinds::THROWS,
        "longjmp" | "_longjmp" | "siglongjmp" | "emscripten_longjmp" | "__wasm_longjmp" => {
            Unwinds::JUMPS
        }
        _ => Unwinds::ANYHOW,
    }
}

struct CallEdge {
    caller: usize,
    /// `None` if the callee's body is unknown.
    callee: Option<usize>,
    declared: Unwinds,
}

/// For each function that may unwind by `kind`, the call that does so in the fewest steps. It is
/// the least solution, so functions that only call each other cannot unwind.
fn solve(functions: usize, calls: &[CallEdge], kind: Kind) -> Vec<Option<usize>> {
    // The calls are nodes too, after the functions.
    let carriers = || (functions..).zip(calls).filter(|(_, call)| kind.is_in(call.declared));
    let into_calls = carriers().filter_map(|(node, call)| Some((call.callee?, node)));
    let into_callers = carriers().map(|(node, call)| (node, call.caller));
    let sources = carriers().filter(|(_, call)| call.callee.is_none()).map(|(node, _)| node);
    let graph = Graph::new(functions + calls.len(), into_calls.chain(into_callers));
    let parents = graph.shortest_paths(sources).into_iter().take(functions);
    parents.map(|call| Some(call? - functions)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(caller: usize, callee: Option<usize>, declared: Unwinds) -> CallEdge {
        CallEdge { caller, callee, declared }
    }

    fn solve(functions: usize, calls: &[CallEdge]) -> Vec<Unwinds> {
        let [throws, jumps] =
            [Kind::Throw, Kind::Jump].map(|kind| super::solve(functions, calls, kind));
        (0..functions)
            .map(|f| Unwinds { throws: throws[f].is_some(), jumps: jumps[f].is_some() })
            .collect()
    }

    #[test]
    fn the_shortest_chain_is_blamed() {
        let calls = [
            call(0, Some(1), Unwinds::ANYHOW),
            call(0, None, Unwinds::THROWS),
            call(1, None, Unwinds::ANYHOW),
        ];
        assert_eq!(super::solve(2, &calls, Kind::Throw), [Some(1), Some(2)]);
        assert_eq!(super::solve(2, &calls, Kind::Jump), [Some(0), Some(2)]);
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
