//! Removes the checks that cannot fire.
//!
//! A compiler has to check after each call of another file's function. Once all of them are known, most
//! turn out never to unwind. If every unwind is an exception, none gets past a `noexcept` or a
//! `catch (...)` either.
//!
//! `pending` finds the checks whose outcome is sure, and `tidy` writes the function again without
//! them and without the code that only they led to.

mod pending;
mod protocol;
mod tidy;

use std::collections::HashSet;

use wasmlower_wasm::{Body, CallGraph, Module, Reach, Typing};

pub use self::protocol::Protocol;

/// Each round can clear the functions whose handlers call only those that are clear already. Three
/// lead from `std::terminate` to a `noexcept` function that calls another.
const ROUNDS: usize = 3;

/// Each of `functions` must be called only while the flag is 0.
pub fn fold(
    module: &mut Module,
    functions: impl IntoIterator<Item = u32>,
    graph: &CallGraph,
    protocol: &Protocol,
) {
    let (unwinds, typing) = (find_unwinds(module, graph, protocol), Typing::of(module));
    for function in functions {
        let body = module.body(function);
        let values = pending::find(&body, protocol, &unwinds).values;
        let new = tidy::rewrite(body, &values, typing.stack(module, function));
        module.replace_body(function, &new);
    }
}

fn find_unwinds(module: &Module, graph: &CallGraph, protocol: &Protocol) -> Reach {
    let catchers = protocol.always_catches.into_iter().flat_map(|catch| graph.callers_of(catch));
    let mut catchers: Vec<(u32, Body)> = catchers.map(|f| (f, module.body(f))).collect();
    let mut clear: HashSet<u32> = HashSet::new();
    let reach =
        |clear: &HashSet<u32>| graph.reach(protocol.sources.clone(), |f| clear.contains(&f));
    let mut unwinds = reach(&clear);
    for _ in 0..ROUNDS {
        let before = clear.len();
        let is_clear =
            |(_, body): &mut (u32, Body)| !pending::find(body, protocol, &unwinds).may_unwind;
        clear.extend(catchers.extract_if(.., is_clear).map(|(function, _)| function));
        if clear.len() == before {
            break;
        }
        unwinds = reach(&clear);
    }
    unwinds
}
