//! Finds the calls of one function that may suspend, and what must be saved at each.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use wasm_encoder::ValType;
use wasmparser::{
    BinaryReader, BlockType, FuncToValidate, FuncValidator, Operator, Parser, ValidPayload,
    Validator, ValidatorResources, WasmFeatures,
};

use super::liveness;
use super::runtime::Runtime;
use crate::calls::Reach;
use crate::code::{Code, Instruction};
use crate::module::Signature;

type Unvalidated = FuncToValidate<ValidatorResources>;

/// Why a frame cannot be saved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Obstacle {
    Marked,
    Reference,
    Shape,
}

pub(super) struct Site {
    /// The index of the call among the instructions.
    pub(super) at: usize,
    /// The operands that wait below the call's results, and the results.
    pub(super) below: Vec<ValType>,
    pub(super) results: Vec<ValType>,
    /// The index of the `br_if` of a check for an unwind, if one follows with nothing of note between.
    /// The test for a suspend can then be on that check's cold side.
    pub(super) check: Option<usize>,
}

pub(super) struct Plan {
    /// Parameters first.
    pub(super) locals: Vec<ValType>,
    pub(super) sites: Vec<Site>,
    /// The locals that are live after some site.
    pub(super) saved: BTreeSet<u32>,
    /// The calls after which a suspend stops the program.
    pub(super) refused: Vec<(usize, Obstacle)>,
}

/// Each function's index, what validates it, and its body.
pub(super) fn validators(module: &[u8]) -> Result<Vec<(u32, Unvalidated, &[u8])>> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut functions = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            functions.push((function.index, function, body.as_bytes()));
        }
    }
    Ok(functions)
}

impl Obstacle {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::Marked => "which is marked as never suspending",
            Self::Reference => "which holds an externref or a funcref",
            Self::Shape => "whose blocks cannot be entered again",
        }
    }
}

impl Plan {
    pub(super) fn new(
        code: &Code,
        signature: &Signature,
        validator: Unvalidated,
        suspends: &Reach,
        runtime: &Runtime,
        never_suspends: bool,
    ) -> Result<Self> {
        let mut validator = validator.into_validator(Default::default());
        validator.read_locals(&mut BinaryReader::new(code.locals, 1))?;
        let locals =
            (0..validator.len_locals()).map(|local| convert(validator.get_local_type(local)));
        let mut plan = Self {
            locals: locals.collect::<Result<_>>()?,
            sites: Vec::new(),
            saved: BTreeSet::new(),
            refused: Vec::new(),
        };

        let code = &code.instructions[..];
        let has_known_branches = code.iter().all(Instruction::has_simple_branches);
        // For each open block, whether a branch from the top of the function could get into it.
        let mut can_enter: Vec<bool> = vec![has_known_branches];
        for (at, Instruction { operator, .. }) in code.iter().enumerate() {
            let is_live = !validator.get_control_frame(0).is_some_and(|frame| frame.unreachable);
            let (is_inside, height) =
                (can_enter.last() == Some(&true), validator.operand_stack_height());
            let arity = suspends
                .has_call(operator)
                .then(|| operator.operator_arity(&validator.visitor(at + 1)))
                .flatten();
            validator.op(at + 1, operator)?;
            let is_plain = matches!(operator, Operator::Block { blockty } | Operator::Loop { blockty } if !matches!(blockty, BlockType::FuncType(_)));
            can_enter.resize(
                validator.control_stack_height() as usize,
                is_inside && is_plain && is_live && height == 0,
            );

            let Some((_, results)) = arity.filter(|_| is_live) else { continue };
            if code[at].is_tail_call() {
                // The function has no frame left to save.
            } else if never_suspends {
                plan.refused.push((at, Obstacle::Marked));
            } else if !is_inside {
                plan.refused.push((at, Obstacle::Shape));
            } else {
                let mut below = operands(&validator)?;
                let results = below.split_off(below.len() - results as usize);
                let check = check_after(at, code, runtime).filter(|_| below.is_empty());
                let site = Site { at, below, results, check };
                plan.sites.extend(Some(site).filter(|site| !site.is_tail(code, signature)));
            }
        }
        plan.choose_locals(code)?;
        Ok(plan)
    }

    /// Fills `saved`, and refuses the sites at which a reference is live. Memory cannot hold one.
    fn choose_locals(&mut self, code: &[Instruction]) -> Result<()> {
        let places: Vec<usize> = self.sites.iter().map(|site| site.at).collect();
        let live = liveness::after(code, &places, self.locals.len())?;
        for (site, live) in std::mem::take(&mut self.sites).into_iter().zip(live) {
            let mut types = live.ones().map(|local| &self.locals[local]).chain(&site.below);
            if types.any(ValType::is_reference) {
                self.refused.push((site.at, Obstacle::Reference));
            } else {
                self.saved.extend(live.ones().map(|local| local as u32));
                self.sites.push(site);
            }
        }
        Ok(())
    }

    pub(super) fn obstacles(&self) -> impl Iterator<Item = Obstacle> + use<> {
        BTreeSet::from_iter(self.refused.iter().map(|&(_, obstacle)| obstacle)).into_iter()
    }
}

impl Site {
    /// Whether the function only returns what the call does, or nothing. It then needs no saved frame,
    /// because the scheduler can hand the callee's result straight to this function's caller.
    fn is_tail(&self, code: &[Instruction], signature: &Signature) -> bool {
        let rest = &code[self.at + 1..];
        let drops = usize::from(signature.results.is_empty() && rest[0].operator == Operator::Drop);
        let next = rest[drops..].iter().find(|instruction| instruction.operator != Operator::End);
        self.below.is_empty()
            && (signature.results.is_empty() || self.results == signature.results)
            && next.is_none_or(|next| next.operator == Operator::Return)
    }
}

/// The whole operand stack, from the bottom.
fn operands(validator: &FuncValidator<ValidatorResources>) -> Result<Vec<ValType>> {
    let depths = (0..validator.operand_stack_height() as usize).rev();
    depths.map(|depth| convert(validator.get_operand_type(depth).flatten())).collect()
}

fn convert(ty: Option<wasmparser::ValType>) -> Result<ValType> {
    Ok(ty.context("a value has no type")?.try_into()?)
}

/// A local that is written on the way to the check is dead after the call, so it is not saved.
fn check_after(call: usize, code: &[Instruction], runtime: &Runtime) -> Option<usize> {
    use Operator::*;
    let is_idle = |i: &&Instruction| {
        matches!(
            i.operator,
            LocalSet { .. }
                | Drop
                | I32Const { .. }
                | I64Const { .. }
                | F32Const { .. }
                | F64Const { .. }
        )
    };
    let read = call + 1 + code[call + 1..].iter().take_while(is_idle).count();
    let branch = read + 1 + usize::from(code.get(read + 1)?.operator == I32Eqz);
    let is_check = code[read].operator == GlobalGet { global_index: runtime.unwinding }
        && matches!(code.get(branch)?.operator, BrIf { .. });
    is_check.then_some(branch)
}
