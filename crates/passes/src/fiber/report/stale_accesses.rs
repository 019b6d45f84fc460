//! Finds the accesses that LLVM may get wrong without this pass: those that can follow a suspend in
//! their function, once callees have been inlined. Even a function's only access counts, because
//! LLVM can schedule the computation of its address before the call.

use std::collections::{HashMap, HashSet};

use crate::analysis::flow::Flow;
use crate::fiber::suspends::{self, Suspends};
use crate::fiber::thread::{self, Sources, ThreadUse};
use wasmlower_ir::{Block, Call, Function, Instruction, Module, Value};

pub(super) fn find(module: Module, sources: &Sources, suspends: &Suspends) -> Vec<ThreadUse> {
    let accesses = accesses(module, sources);
    let mut findings: Vec<ThreadUse> = Vec::new();
    for function in module.definitions().filter(|&function| suspends.within(function)) {
        let flow = Flow::of(function);
        let suspending = function.instructions().filter(|&i| suspends.at(i));
        let blocks: HashSet<Block> = suspending.map(Instruction::block).collect();
        let is_stale = flow.reachable(blocks.into_iter().flat_map(|block| block.successors()));
        for (block, mut has_suspended) in flow.blocks.iter().zip(is_stale) {
            for instruction in block.instructions() {
                let subject = accesses.get(&instruction).filter(|_| has_suspended);
                findings.extend(subject.map(|&subject| (instruction, subject)));
                has_suspended |= suspends.at(instruction);
            }
        }
    }
    findings
}

/// The instructions that count as accesses, each with its subject: uses of a thread-local's
/// address, the other sources, and calls that LLVM may replace by either.
fn accesses(module: Module, sources: &Sources) -> HashMap<Instruction, Value> {
    let mut accesses: HashMap<Instruction, Value> = HashMap::new();
    let mut exposed: HashSet<Function> = HashSet::new();
    let mut pending: Vec<(Instruction, Value, bool)> = Vec::new();
    for (source, subject) in sources.list(module) {
        let is_address = source.as_call().and_then(thread::variable_of).is_some();
        pending.push((source, subject, is_address));
    }
    while let Some((instruction, subject, is_address)) = pending.pop() {
        if is_address {
            let users = instruction.value().users().into_iter().filter_map(Value::as_instruction);
            pending.extend(users.map(|user| (user, subject, thread::is_offset(user))));
            continue;
        }
        accesses.insert(instruction, subject);
        let function = instruction.function();
        if exposed.insert(function) {
            // Even a function that is never inlined may have its recursion turned into a loop.
            let is_transparent = is_transparent(function);
            let calls = function.call_sites().map(Call::instruction);
            let merged = calls.filter(|call| is_transparent || call.function() == function);
            pending.extend(merged.map(|call| (call, subject, false)));
        }
    }
    accesses
}

/// Whether LLVM may inline the function, or merge its calls as those of a `const` accessor.
fn is_transparent(function: Function) -> bool {
    // At -O0 every function is `noinline`, which says nothing of other builds.
    !function.has_flag("noinline")
        || function.has_flag("optnone")
        || (function.ty().result() == function.module().pointer()
            && !function.instructions().any(suspends::is_opaque))
}
