//! Inlines the runtime where the program switches. Its two calls would take a third of a switch's time.

use std::collections::{HashMap, HashSet};

use wasm_encoder::BlockType;
use wasmlower_wasm::{Body, Callee, Instruction, Module, Op};

/// In instructions.
const LONGEST_CALLEE: usize = 200;
/// Most programs switch in a few places. One that has more keeps its calls, and its size. This counts those
/// of `save_frame` and those in copies too, so it is about a dozen places.
const MOST_CALLS: usize = 48;

/// `save_frame` is inlined only into those that call one of the `switches`. `exempt` stay as they are.
pub(super) fn inline_switches(
    module: &mut Module,
    switches: &[u32],
    save_frame: u32,
    exempt: &HashSet<u32>,
) {
    let mut callees: HashMap<Callee, (Body, BlockType)> = HashMap::new();
    for &function in switches.iter().chain([&save_frame]) {
        let (body, results) =
            (module.body(function), module.signature_of(function).results.clone());
        if body.can_be_inlined() && body.instructions.len() <= LONGEST_CALLEE {
            callees.insert(Callee::Direct(function), (body, module.add_block_type(results)));
        }
    }
    let callee_of = |instruction: &Instruction| match instruction.op {
        Op::Call(callee) => callees.get(&callee),
        _ => None,
    };
    let is_switch =
        |callee: &Callee| *callee != Callee::Direct(save_frame) && callees.contains_key(callee);
    let callers = module
        .defined_functions()
        .filter(|f| !exempt.contains(f) && module.uses(*f).calls.iter().any(is_switch));
    let callers: Vec<(u32, Body)> =
        callers.take(MOST_CALLS + 1).map(|f| (f, module.body(f))).collect();
    if callers.iter().flat_map(|(_, body)| &body.instructions).filter_map(callee_of).count()
        > MOST_CALLS
    {
        return;
    }
    for (function, body) in callers {
        let mut new = body.blank();
        for instruction in body.instructions {
            match callee_of(&instruction) {
                Some((callee, results)) => new.push_inlined(&instruction, callee, *results),
                None => _ = new.push(instruction),
            }
        }
        module.replace_body(function, &new);
    }
}
