//! Which calls may throw, and which may longjmp.
//!
//! A call's attributes and its callee's name give a first answer. If the callee's body is sure to
//! be the one that runs, the answer is narrowed: the call can unwind only in the ways that the
//! calls in that body can.

use std::collections::HashMap;
use std::iter::successors;

use super::calls::possible_callees;
use super::graph::Graph;
use wasmlower_ir::{Call, Function, Module};

/// A way in which a call may end, other than by returning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Throw,
    Jump,
}

impl Kind {
    pub(crate) const ALL: [Self; 2] = [Self::Throw, Self::Jump];

    /// The verb that completes "this call may" in a remark.
    pub(crate) fn verb(self) -> &'static str {
        match self {
            Self::Throw => "throw",
            Self::Jump => "longjmp",
        }
    }
}

/// A set of [`Kind`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unwinds(u8);

impl Unwinds {
    pub(crate) const NEVER: Self = Self(0);
    pub(crate) const THROWS: Self = Self(1 << Kind::Throw as u8);
    pub(crate) const JUMPS: Self = Self(1 << Kind::Jump as u8);
    pub(crate) const ANYHOW: Self = Self((1 << Kind::ALL.len()) - 1);

    fn those_where(holds: impl Fn(Kind) -> bool) -> Self {
        Self(Kind::ALL.into_iter().filter(|&kind| holds(kind)).map(|kind| 1 << kind as u8).sum())
    }

    pub(crate) fn has(self, kind: Kind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }

    pub(crate) fn throws(self) -> bool {
        self.has(Kind::Throw)
    }

    pub(crate) fn jumps(self) -> bool {
        self.has(Kind::Jump)
    }
}

/// How a function of some runtime library unwinds, given its name. `None` for any other function.
pub(crate) type RuntimeEffects = fn(&str) -> Option<Unwinds>;

/// The name under which a [`RuntimeEffects`] is asked about inline assembly that makes a call.
pub(crate) const CALL_IN_ASSEMBLY: &str = "<call in assembly>";

/// The target of a call. `None` is an unknown target, behind a pointer or in inline assembly.
pub(crate) type Callee = Option<Function>;

pub(crate) struct Effects {
    runtime: RuntimeEffects,
    /// For each function whose body is known, and each [`Kind`] of unwind that may leave it, the
    /// callee that is to blame. That is the first callee on a shortest chain of calls to where the
    /// unwind may start.
    culprits: HashMap<Function, [Option<Callee>; Kind::ALL.len()]>,
}

impl Effects {
    /// Analyses the bodies of the functions that `is_known` accepts, and judges the others by their
    /// attributes and names.
    pub(crate) fn infer(
        module: Module,
        runtime: RuntimeEffects,
        is_known: impl Fn(Function) -> bool,
    ) -> Self {
        let functions: Vec<Function> = module.functions().filter(|&f| is_known(f)).collect();
        let nodes: HashMap<Function, usize> = functions.iter().copied().zip(0..).collect();
        let (mut edges, mut callees): (Vec<CallEdge>, Vec<Callee>) = Default::default();
        for (caller, function) in functions.iter().enumerate() {
            // An invoke counts as a call, because its handler may not match or may be dropped.
            let calls = function.calls().map(|call| (call, declared(call, runtime)));
            for (call, declared) in calls.filter(|&(_, declared)| declared != Unwinds::NEVER) {
                for callee in callees_of(call) {
                    let node = callee.and_then(|callee| nodes.get(&callee).copied());
                    edges.push(CallEdge { caller, callee: node, declared });
                    callees.push(callee);
                }
            }
        }
        let by_kind = Kind::ALL.map(|kind| solve(functions.len(), &edges, kind));
        let culprits_of = |node: usize| by_kind.each_ref().map(|calls| Some(callees[calls[node]?]));
        Self { runtime, culprits: functions.into_iter().zip((0..).map(culprits_of)).collect() }
    }

    pub(crate) fn of(&self, call: Call) -> Unwinds {
        let declared = declared(call, self.runtime);
        let callees = if declared == Unwinds::NEVER { Vec::new() } else { callees_of(call) };
        Unwinds::those_where(|kind| {
            declared.has(kind) && callees.iter().any(|&callee| self.may(callee, kind))
        })
    }

    /// Whether `function` is a library function whose effects we know from its name.
    pub(crate) fn knows_by_name(&self, function: Function) -> bool {
        by_name(&function.name(), self.runtime).is_some()
    }

    /// The chain of callees that explains why `call` may unwind by `kind`. It starts with the
    /// call's own callee, and ends with one whose body is unknown.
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

fn declared(call: Call, runtime: RuntimeEffects) -> Unwinds {
    let is_nounwind = call.has_flag("nounwind");
    let callee = call.callee();
    let by_callee = match callee.as_function() {
        Some(function) if function.is_intrinsic() && is_nounwind => Unwinds::NEVER,
        Some(function) if function.is_declaration() => {
            by_name(&function.name(), runtime).unwrap_or(Unwinds::ANYHOW)
        }
        None if callee.is_inline_asm() && !callee.is_asm_that_unwinds() => {
            let calls = callee.asm_text().is_some_and(|text| text.contains("call"))
                && !call.instruction().function().has_flag("naked");
            runtime(CALL_IN_ASSEMBLY).filter(|_| calls).unwrap_or(Unwinds::NEVER)
        }
        _ => Unwinds::ANYHOW,
    };
    let allowed = by_attributes(|flag| call.has_flag(flag), call.writes_only_through_arguments());
    Unwinds::those_where(|kind| allowed.has(kind) && by_callee.has(kind))
}

/// What a function's own attributes allow.
pub(crate) fn declared_by(function: Function) -> Unwinds {
    by_attributes(|flag| function.has_flag(flag), function.writes_only_through_arguments())
}

fn by_attributes(has_flag: impl Fn(&str) -> bool, writes_only_through_arguments: bool) -> Unwinds {
    // `nounwind` alone says nothing about longjmp, since every C function has it. But a longjmp
    // writes the runtime's state and does not return, so two more attributes rule it out.
    let is_nounwind = has_flag("nounwind");
    let surely_returns = is_nounwind && has_flag("willreturn") && writes_only_through_arguments;
    Unwinds::those_where(|kind| match kind {
        Kind::Throw => !is_nounwind,
        Kind::Jump => !surely_returns,
    })
}

/// How a function of the C library, of the C++ library or of `runtime` unwinds.
///
/// `malloc`, `std::terminate` and `__cxa_end_catch` are absent, because each can run the user's code.
pub(crate) fn by_name(name: &str, runtime: RuntimeEffects) -> Option<Unwinds> {
    match name {
        "setjmp" | "_setjmp" | "sigsetjmp" => Some(Unwinds::NEVER),
        "__cxa_begin_catch" | "__cxa_get_exception_ptr" => Some(Unwinds::NEVER),
        "__cxa_allocate_exception" | "__cxa_free_exception" => Some(Unwinds::NEVER),
        "_ZSt15get_new_handlerv" => Some(Unwinds::NEVER),
        "__cxa_throw" | "__cxa_rethrow" => Some(Unwinds::THROWS),
        "longjmp" | "_longjmp" | "siglongjmp" => Some(Unwinds::JUMPS),
        _ => runtime(name),
    }
}

struct CallEdge {
    caller: usize,
    /// `None` if the callee's body is unknown.
    callee: Option<usize>,
    declared: Unwinds,
}

/// For each function that may unwind by `kind`, the index of the call that starts the shortest
/// chain to an unknown callee. This is the least fixed point, so functions that only call each
/// other cannot unwind.
fn solve(functions: usize, calls: &[CallEdge], kind: Kind) -> Vec<Option<usize>> {
    // The calls are nodes too, after the functions.
    let carriers = || (functions..).zip(calls).filter(|(_, call)| call.declared.has(kind));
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
        let by_kind = Kind::ALL.map(|kind| super::solve(functions, calls, kind));
        (0..functions).map(|f| Unwinds::those_where(|k| by_kind[k as usize][f].is_some())).collect()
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
