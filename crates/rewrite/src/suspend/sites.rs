//! Finds the calls of one function that may suspend, and the constructs around them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Display};

use wasm_encoder::{BlockType, RefType, ValType};
use wasmlower_wasm::types::has_zero;
use wasmlower_wasm::{Body, Construct, Instruction, Label, Module, Op, Outline, Plain, Signature};

use super::protocol::Rules;

/// Why a function cannot be resumed.
pub(crate) enum Obstacle {
    /// A resumed callee would throw past the handlers of its saved caller.
    Try,
    /// There is no value to stand in for one, or no way to spell its type.
    TypedReference,
}

pub(super) struct Plan {
    pub(super) outline: Outline,
    /// The results of each site, by the index of its call.
    pub(super) calls: HashMap<usize, Vec<ValType>>,
    /// Those of them that a resume repeats.
    pub(super) repeated: HashSet<usize>,
    /// Whether any last call may suspend.
    pub(super) has_last_calls: bool,
    /// The constructs that hold a site, except the function.
    pub(super) holders: HashMap<Label, Holder>,
    /// The legacy handlers that do, by the index of their `catch`, with their payloads.
    pub(super) handlers: HashMap<usize, Vec<ValType>>,
    /// The legacy handlers that have a `rethrow`.
    pub(super) rethrown: HashSet<usize>,
    /// For each label, whether it is a block that takes and leaves nothing.
    pub(super) is_bare: Vec<bool>,
}

pub(super) struct Holder {
    pub(super) parameters: Vec<ValType>,
    /// The types of blocks that take nothing, and leave its results or its parameters.
    pub(super) leaves_results: BlockType,
    pub(super) leaves_parameters: BlockType,
}

impl Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Try => "which may suspend inside a `try` of Wasm's exception handling",
            Self::TypedReference => "which holds or returns a typed reference of Wasm's GC",
        })
    }
}

pub(super) fn plan(
    module: &mut Module,
    body: &Body,
    signature: &Signature,
    rules: &Rules,
) -> Result<Plan, Obstacle> {
    let (calls, repeated, holders, handlers, rethrown) = Default::default();
    let (outline, is_bare) = (Outline::of(body), vec![false; body.label_count()]);
    let mut plan = Plan {
        outline,
        calls,
        repeated,
        has_last_calls: false,
        holders,
        handlers,
        rethrown,
        is_bare,
    };
    check_results(&signature.results)?;
    let mut is_in_try: Vec<bool> = vec![false; body.label_count()];
    let (mut sites, mut last_calls): (BTreeMap<usize, Vec<ValType>>, Vec<_>) = Default::default();
    for (at, instruction) in body.instructions.iter().enumerate() {
        let has_try = is_in_try[plan.outline.scope(at).index()];
        match instruction.op {
            Op::Open(label, ref construct, ty) => {
                plan.is_bare[label.index()] =
                    matches!((construct, ty), (Construct::Block, BlockType::Empty));
                is_in_try[label.index()] = has_try || instruction.op.opens_try();
            }
            Op::Rethrow(label) => plan.rethrown.extend(plan.arm_around(label, at)),
            Op::Call(callee) if !plan.outline.is_dead(at) && (rules.suspends)(callee) => {
                let results = module.signature_of_callee(callee).results.clone();
                check_results(&results)?;
                if has_try && !rules.nests_callees {
                    return Err(Obstacle::Try);
                } else if (rules.repeats)(callee) {
                    plan.repeated.insert(at);
                    sites.insert(at, results);
                } else if !has_try && is_last(&body.instructions[at + 1..], &results, signature) {
                    last_calls.push((at, results));
                } else {
                    sites.insert(at, results);
                }
            }
            _ => {}
        }
    }
    plan.has_last_calls = !last_calls.is_empty();
    if !sites.is_empty() && !rules.skips_last_calls {
        sites.extend(last_calls);
    }
    sites.keys().for_each(|&at| plan.hold(module, body, at));
    plan.calls.extend(sites);
    if !plan.calls.is_empty() && !body.locals.iter().copied().all(has_zero) {
        return Err(Obstacle::TypedReference);
    }
    Ok(plan)
}

impl Plan {
    /// Makes holders of the constructs around this instruction.
    fn hold(&mut self, module: &mut Module, body: &Body, mut at: usize) {
        while let label = self.outline.scope(at)
            && let Some(opening) = self.outline.extent(label).opening
            && let ref op @ Op::Open(_, _, ty) = body.instructions[opening].op
        {
            if let Some(arm) = self.arm_around(label, at)
                && let Op::Catch(_, tag) = body.instructions[arm].op
            {
                self.handlers.insert(arm, tag.map_or(vec![], |tag| module.payload_of(tag).into()));
            }
            if self.holders.contains_key(&label) {
                return;
            }
            let Signature { parameters, results } = module.signature_of_block(ty);
            let again = if op.opens_loop() { parameters.clone() } else { Vec::new() };
            let leaves_parameters = module.add_block_type(again);
            let leaves_results = module.add_block_type(results);
            self.holders.insert(label, Holder { parameters, leaves_results, leaves_parameters });
            at = opening;
        }
    }

    /// `None` if the instruction is in the construct's first arm.
    fn arm_around(&self, label: Label, at: usize) -> Option<usize> {
        let arms = &self.outline.extent(label).arms;
        arms[..arms.partition_point(|&arm| arm < at)].last().copied()
    }
}

/// A result passes through a global of its exact type, on which the callee and the caller must agree.
pub(crate) fn check_results(results: &[ValType]) -> Result<(), Obstacle> {
    let has_no_subtypes = |ty: &ValType| match ty {
        ValType::Ref(ty) => [RefType::FUNCREF, RefType::EXTERNREF, RefType::EXNREF].contains(ty),
        _ => true,
    };
    if results.iter().all(has_no_subtypes) { Ok(()) } else { Err(Obstacle::TypedReference) }
}

/// Whether the function only returns what the call does, or nothing.
fn is_last(rest: &[Instruction], results: &[ValType], signature: &Signature) -> bool {
    let drops = signature.results.is_empty() && matches!(rest[0].op, Op::Plain(Plain::Drop));
    let mut rest = rest[usize::from(drops)..].iter().map(|instruction| &instruction.op);
    let returns = match rest.find(|op| !matches!(op, Op::End(_))) {
        None => true,
        Some(next) => matches!(next, Op::Plain(Plain::Return)),
    };
    returns && (signature.results.is_empty() || results == signature.results)
}
