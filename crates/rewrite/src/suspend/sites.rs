//! Finds the calls of one function that may suspend, and the constructs around them.

use std::collections::HashMap;
use std::fmt::{self, Display};

use wasm_encoder::{BlockType, RefType, ValType};
use wasmlower_wasm::snippets::has_zero;
use wasmlower_wasm::{Body, Instruction, Label, Module, Op, Outline, Plain, Reach, Signature};

/// Why a function cannot be resumed.
pub(super) enum Obstacle {
    /// A resumed callee would throw past the handlers of its saved caller.
    Try,
    /// There is no value to stand in for one, or no way to spell its type.
    TypedReference,
}

pub(super) struct Plan {
    pub(super) outline: Outline,
    /// The results of each site, by the index of its call.
    pub(super) calls: HashMap<usize, Vec<ValType>>,
    /// The constructs that hold a site, except the function.
    pub(super) holders: HashMap<Label, Holder>,
    /// For each label, whether a branch to it surely carries no values.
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
    suspends: &Reach,
) -> Result<Plan, Obstacle> {
    let (calls, holders, is_bare) =
        (HashMap::new(), HashMap::new(), vec![signature.results.is_empty(); body.label_count()]);
    let mut plan = Plan { outline: Outline::of(body), calls, holders, is_bare };
    check_results(&signature.results)?;
    let mut is_in_try: Vec<bool> = vec![false; body.label_count()];
    for (at, instruction) in body.instructions.iter().enumerate() {
        if let Op::Open(label, _, ty) = instruction.op {
            plan.is_bare[label.index()] = matches!(ty, BlockType::Empty);
            is_in_try[label.index()] =
                instruction.op.opens_try() || is_in_try[plan.outline.scope(at).index()];
        }
        let Op::Call(callee) = instruction.op else { continue };
        if plan.outline.is_dead(at) || !suspends.has_callee(callee) {
            continue;
        }
        let results = module.signature_of_callee(callee).results.clone();
        check_results(&results)?;
        if is_in_try[plan.outline.scope(at).index()] {
            return Err(Obstacle::Try);
        }
        if !is_tail(&body.instructions[at + 1..], &results, signature) {
            plan.hold(module, body, plan.outline.scope(at));
            plan.calls.insert(at, results);
        }
    }
    if !plan.calls.is_empty() && !body.locals.iter().copied().all(has_zero) {
        return Err(Obstacle::TypedReference);
    }
    Ok(plan)
}

impl Plan {
    /// Makes holders of this construct and of those around it.
    fn hold(&mut self, module: &mut Module, body: &Body, mut label: Label) {
        while let Some(opening) = self.outline.extent(label).opening
            && let ref op @ Op::Open(_, _, ty) = body.instructions[opening].op
            && !self.holders.contains_key(&label)
        {
            let Signature { parameters, results } = module.signature_of_block(ty);
            let leaves_parameters = module.add_block_type(if op.opens_loop() {
                parameters.clone()
            } else {
                Vec::new()
            });
            let leaves_results = module.add_block_type(results);
            self.holders.insert(label, Holder { parameters, leaves_results, leaves_parameters });
            label = self.outline.extent(label).parent;
        }
    }
}

/// A result passes through a global of its exact type, on which the callee and the caller must agree.
fn check_results(results: &[ValType]) -> Result<(), Obstacle> {
    let has_no_subtypes = |ty: &ValType| match ty {
        ValType::Ref(ty) => [RefType::FUNCREF, RefType::EXTERNREF, RefType::EXNREF].contains(ty),
        _ => true,
    };
    if results.iter().all(has_no_subtypes) { Ok(()) } else { Err(Obstacle::TypedReference) }
}

/// Whether the function only returns what the call does, or nothing. It then needs no saved frame, because
/// the scheduler can hand the callee's result straight to this function's caller.
fn is_tail(rest: &[Instruction], results: &[ValType], signature: &Signature) -> bool {
    let drops = signature.results.is_empty() && matches!(rest[0].op, Op::Plain(Plain::Drop));
    let mut rest = rest[usize::from(drops)..].iter().map(|instruction| &instruction.op);
    let returns = match rest.find(|op| !matches!(op, Op::End(_))) {
        None => true,
        Some(next) => matches!(next, Op::Plain(Plain::Return)),
    };
    returns && (signature.results.is_empty() || results == signature.results)
}
