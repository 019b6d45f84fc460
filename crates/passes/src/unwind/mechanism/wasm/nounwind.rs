//! Lets a longjmp pass through frames that expect no exception.
//!
//! In this mechanism a longjmp is a Wasm exception. The front end does not know that, so it marks
//! calls that may longjmp as `nounwind`, and makes `noexcept` functions terminate on every tag.

use std::collections::HashSet;

use once_cell::unsync::Lazy;

use super::abi::{CATCH, CXX_TAG};
use super::funclets::Exits;
use crate::analysis::effects::Effects;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Opcode};

pub(super) fn let_longjmps_through(functions: &[Function], effects: &Effects) {
    let may_jump = |function: &Function| function.calls().filter(|&call| effects.of(call).jumps());
    let dead_ends: Vec<Instruction> = (functions.iter())
        .filter(|function| may_jump(function).any(|call| call.handler().is_some()))
        .flat_map(|&function| dead_ends(function))
        .collect();
    // The backend may put a `nounwind` call inside the `try` of another call, whose handler would
    // then see the longjmp.
    let misplaced: Vec<Call> =
        functions.iter().flat_map(may_jump).filter(|call| call.has_flag("nounwind")).collect();

    drop_from(misplaced, effects);
    dead_ends.into_iter().for_each(catch_only_cxx);
}

/// Drops `nounwind` from `calls`, and from each function and call below them that a longjmp may
/// pass through.
pub(super) fn drop_from(mut calls: Vec<Call>, effects: &Effects) {
    let mut seen: HashSet<Function> = HashSet::new();
    while let Some(call) = calls.pop() {
        call.remove_flag("nounwind");
        if let Some(callee) = call.called_function().filter(|&callee| seen.insert(callee)) {
            callee.remove_flag("nounwind");
            calls.extend(callee.calls().filter(|&inner| effects.of(inner).jumps()));
        }
    }
}

/// The cleanups that nothing unwinds out of, such as those that call `std::terminate`.
fn dead_ends(function: Function) -> Vec<Instruction> {
    let exits = Lazy::new(|| Exits::of(&function.blocks().collect::<Vec<Block>>()));
    let cleanups = function.pads().filter(|pad| pad.opcode() == Opcode::CleanupPad);
    cleanups.filter(|&pad| !exits.is_left(pad)).collect()
}

/// Turns `cleanup` into a catch of the C++ tag. Any other tag then goes straight to the caller,
/// even if the cleanup is nested in a funclet.
fn catch_only_cxx(cleanup: Instruction) {
    let (dispatch, module) = (cleanup.block(), cleanup.function().module());
    let handler = cleanup.split_before("terminate");
    let builder = Builder::replacing_terminator(dispatch).within(cleanup.parent_pad());
    let switch = builder.catch_switch(&[handler], None);

    let builder = Builder::before(cleanup);
    let pad = builder.catch_pad(switch);
    builder.call(CATCH.get(module), &[module.int(32).constant(CXX_TAG)]);
    cleanup.replace_with(pad.value());
}
