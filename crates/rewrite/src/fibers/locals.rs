//! The locals that saving and resuming add to a function, and the layout of its saved frame.

use std::collections::{BTreeSet, HashMap};

use wasm_encoder::{MemArg, ValType};
use wasmparser::Operator;

use super::results::{Slot, slots};
use super::sites::{Plan, Site};
use crate::code::Instruction;

/// A saved frame has the label before the locals, and the runtime's `FrameEnd` after them.
const LABEL_SIZE: u32 = 4;
const END_SIZE: u32 = 8;

/// The function's locals, with those that are added.
pub(super) struct Locals {
    pub(super) types: Vec<ValType>,
    saved: BTreeSet<u32>,
    /// The label of the site that has suspended, and then the address of the saved frame.
    pub(super) scratch: u32,
    /// On the way through loops to a site, that site's label. Otherwise 0.
    pub(super) label: u32,
    /// These hold a site's results, and the operands below them, while its block ends.
    pub(super) results: Vec<(Slot, u32)>,
    operands: HashMap<Slot, u32>,
}

impl Locals {
    pub(super) fn new(plan: &Plan, code: &[Instruction]) -> Self {
        let (mut types, mut saved) = (plan.locals.clone(), plan.saved.clone());
        let mut add = |ty: ValType| {
            types.push(ty);
            types.len() as u32 - 1
        };
        let (scratch, label) = (add(ValType::I32), add(ValType::I32));
        let (mut results, mut operands): (Vec<(Slot, u32)>, HashMap<Slot, u32>) =
            Default::default();
        for site in &plan.sites {
            for slot in slots(kept_results(site, code)) {
                if results.iter().all(|&(known, _)| known != slot) {
                    results.push((slot, add(slot.0)));
                }
            }
            saved.extend(
                slots(&site.below)
                    .into_iter()
                    .map(|slot| *operands.entry(slot).or_insert_with(|| add(slot.0))),
            );
        }
        Self { types, saved, scratch, label, results, operands }
    }

    /// The locals for the whole operand stack after `site`, from the bottom.
    pub(super) fn of_stack(&self, site: &Site, code: &[Instruction]) -> Vec<u32> {
        let result = |slot: Slot| {
            self.results.iter().find(|&&(known, _)| known == slot).expect("it was added").1
        };
        let below = slots(&site.below).into_iter().map(|slot| self.operands[&slot]);
        below.chain(slots(kept_results(site, code)).into_iter().map(result)).collect()
    }

    /// Each saved local with its place in the frame, and the frame's size.
    pub(super) fn frame(&self) -> (Vec<(u32, ValType, MemArg)>, u32) {
        let mut size = LABEL_SIZE;
        let place = |&local: &u32| {
            let (ty, offset) = (self.types[local as usize], size.into());
            size += match ty {
                ValType::I64 | ValType::F64 => 8,
                ValType::V128 => 16,
                _ => 4,
            };
            (local, ty, word_at(offset))
        };
        (self.saved.iter().map(place).collect(), size + END_SIZE)
    }
}

pub(super) fn word_at(offset: u64) -> MemArg {
    MemArg { offset, align: 2, memory_index: 0 }
}

pub(super) fn is_dropped(site: &Site, code: &[Instruction]) -> bool {
    site.results.len() == 1 && code[site.at + 1].operator == Operator::Drop
}

fn kept_results<'a>(site: &'a Site, code: &[Instruction]) -> &'a [ValType] {
    if is_dropped(site, code) { &[] } else { &site.results }
}
