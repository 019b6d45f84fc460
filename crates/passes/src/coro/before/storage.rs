//! Variable storage: the variables that live in allocas, here called *objects*.
//!
//! Such a variable can normally be read from memory. The exception is an assignment whose store the
//! optimiser has deleted or delayed: memory is then out of date until the next store. We divide the
//! object into *parts*, so that an assignment to one field does not hide the others.
//!
//! That next store may have no record, because it goes through a pointer or is made by a callee.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use crate::analysis::crossing::Point;
use crate::coro::formula::Formula;
use crate::coro::keep;
use crate::coro::watch::lost_stores;
use wasmlower_ir::debug::{Expression, Fragment, Kind, Placed, Record, Variable, op};
use wasmlower_ir::{Instruction, Opcode, Position, Value};

/// An object that would have more parts than this is not divided.
const MOST_PARTS: usize = 32;

/// A variable or a fragment of one, and how to read it from its object.
pub(super) type Part = (Record, Formula);

#[derive(Default)]
pub(super) struct Storage {
    parts: HashMap<Value, Vec<Part>>,
    /// For each store that the optimiser has moved away from its record, the object and the record.
    late_stores: HashMap<Instruction, Vec<(Value, Record)>>,
    /// For each access without a record, the parts that were perhaps out of date, as it leaves them.
    untracked: HashMap<Instruction, Vec<Part>>,
    /// The parts that `keep` holds in memory, though some records say otherwise. Other code may read
    /// them at a suspend, so they are up to date there.
    kept: Vec<Part>,
}

impl Storage {
    pub(super) fn of(records: &[Placed], points: &HashMap<Instruction, Point>) -> Self {
        let mut storage = Self::default();
        let mut bounds: HashMap<(Value, Variable), BTreeSet<u64>> = HashMap::new();
        let mut unsteady: IndexMap<(Value, Variable), HashSet<Option<Fragment>>> = IndexMap::new();
        for placed in records {
            let (record, Some(object)) = (&placed.record, object_of(&placed.record)) else {
                continue;
            };
            let ends = record.fragment.into_iter().flat_map(|f| [f.offset, f.offset + f.size]);
            bounds.entry((object, record.variable)).or_default().extend(ends);
            if !is_in_memory(placed, points) {
                unsteady.entry((object, record.variable)).or_default().insert(record.fragment);
                for &store in &record.stores {
                    storage.late_stores.entry(store).or_default().push((object, record.clone()));
                }
            }
        }
        // A variable's first record usually covers all of it that lies in the object.
        for record in records.iter().map(|placed| &placed.record) {
            let Some(object) = object_of(record) else { continue };
            if storage.parts(object, Some(record)).next().is_none() {
                let key = (object, record.variable);
                let bounds = if unsteady.contains_key(&key) {
                    bounds[&key].clone()
                } else {
                    BTreeSet::new()
                };
                storage.parts.entry(object).or_default().extend(cut(record, bounds));
            }
        }
        // Without assignment tracking, LLVM describes a scalar by the values that are stored to it,
        // and by its object only at a call that gets the address.
        let mut seen: HashSet<Variable> = HashSet::new();
        for record in records.iter().map(|placed| &placed.record) {
            if let (Kind::Value, &[object], [op::DEREF]) =
                (record.kind, &record.expression.operands[..], &record.expression.words[..])
                && !record.variable.is_inlined()
                && object.is_alloca()
                && seen.insert(record.variable)
                && keep::is_kept(object)
            {
                storage.kept.push((record.clone(), Formula::of(object).then(&[op::DEREF])));
            }
        }
        for ((object, variable), fragments) in
            unsteady.into_iter().filter(|((object, _), _)| object.is_alloca())
        {
            let is_unsteady = |(part, _): &&Part| {
                part.variable == variable
                    && fragments.iter().any(|&other| Fragment::overlap(other, part.fragment))
            };
            let parts: Vec<Part> =
                storage.parts(object, None).filter(is_unsteady).cloned().collect();
            if !variable.is_inlined() && keep::is_kept(object) {
                storage.kept.extend(parts.iter().cloned());
            }
            for (user, operand) in lost_stores::uses_through_offsets(object) {
                let after = parts.iter().filter_map(|part| after_access(part, user, operand));
                storage.untracked.entry(user).or_default().extend(after);
            }
        }
        storage
    }

    /// The parts of `object` that `record` overlaps, or all its parts if there is no record.
    pub(super) fn parts(
        &self,
        object: Value,
        record: Option<&Record>,
    ) -> impl Iterator<Item = &Part> {
        let is_meant = move |(part, _): &&Part| {
            record.is_none_or(|r| {
                r.variable == part.variable && Fragment::overlap(r.fragment, part.fragment)
            })
        };
        self.parts.get(&object).into_iter().flatten().filter(is_meant)
    }

    /// The parts that have a new location once `instruction` has run, though no record says so. That
    /// is so after a delayed or untracked store, as a suspend begins, and after a `lifetime.start`,
    /// because all of an object's records may lie before an earlier suspend.
    pub(super) fn changed_by(&self, instruction: Instruction) -> impl Iterator<Item = &Part> {
        let start = instruction.as_call().filter(|call| call.is_intrinsic("llvm.lifetime.start"));
        let born = start.and_then(|call| call.marked_object()).map(|object| (object, None));
        let stored = self.late_stores.get(&instruction).into_iter().flatten();
        let subjects =
            born.into_iter().chain(stored.map(|(object, record)| (*object, Some(record))));
        let untracked = self.untracked.get(&instruction).into_iter().flatten();
        let suspends =
            instruction.as_call().is_some_and(|call| call.is_intrinsic("llvm.coro.save"));
        let kept = suspends.then_some(&self.kept).into_iter().flatten();
        subjects
            .flat_map(|(object, record)| self.parts(object, record))
            .chain(untracked)
            .chain(kept)
    }
}

/// Where `part` is after `user` has accessed its object through `operand`, if that changes anything.
fn after_access(part: &Part, user: Instruction, operand: u32) -> Option<Part> {
    let (module, (record, in_memory)) = (user.function().module(), part);
    let lost = || Some((record.clone(), Formula::default()));
    let size = match user.as_call() {
        _ if user.is_tracked_assignment() => return None,
        None if (user.opcode(), operand) == (Opcode::Store, 1) => Some(user.operand(0).ty())
            .filter(|ty| !ty.is_scalable())
            .map(|ty| module.stored_size_of(ty)),
        Some(call) if call.is_intrinsic("llvm.mem") && operand == 0 => user.operand(2).as_number(),
        Some(call) if !call.is_intrinsic("") => {
            // The optimiser keeps every store that the callee may read.
            let has = |name: &str| call.abi_attribute(Position::Param(operand), name).is_some();
            return if has("readnone") {
                None
            } else if has("writeonly") {
                lost()
            } else {
                Some(part.clone())
            };
        }
        _ => return None,
    };
    let (base, written) = user.operand(operand).base_and_offset(module);
    let own = in_memory
        .as_address(record)
        .map(|(start, offset)| start.base_and_offset(module).1 + offset as i64);
    let (Some(size), Some(start), Some(bits), true) = (size, own, record.bits, base.is_alloca())
    else {
        return lost();
    };
    let (end, written_end) =
        (start + bits.div_ceil(8) as i64, written.saturating_add_unsigned(size));
    if written <= start && end <= written_end {
        Some(part.clone())
    } else {
        lost().filter(|_| written < end && start < written_end)
    }
}

/// The object in which `record` places its variable. The record of a store to a field has the
/// field's address, so this looks through offsets.
pub(super) fn object_of(record: &Record) -> Option<Value> {
    let address = *record.address().operands.first()?;
    let object = address.underlying_object();
    Some(if object.is_alloca() { object } else { address })
}

/// Whether memory already holds the record's value at the position of the record.
pub(super) fn is_in_memory(placed: &Placed, points: &HashMap<Instruction, Point>) -> bool {
    let here = points[&placed.position()];
    let has_run = |store: &Instruction| {
        points.get(store).is_some_and(|&at| at.block == here.block && at < here)
    };
    placed.record.kind == Kind::Declare || placed.record.stores.iter().any(has_run)
}

fn cut(record: &Record, mut bounds: BTreeSet<u64>) -> Vec<Part> {
    let address: &Expression = record.address();
    let start = record.fragment.map_or(0, |fragment| fragment.offset);
    let end = start + record.bits.unwrap_or(0);
    bounds.retain(|&bit| start < bit && bit < end && bit % 8 == 0);
    if bounds.is_empty() || bounds.len() >= MOST_PARTS {
        return vec![(record.clone(), Formula::at(address, 0).unwrap_or_default())];
    }
    let bounds: Vec<u64> = [start].into_iter().chain(bounds).chain([end]).collect();
    let part = |pair: &[u64]| {
        let fragment = Fragment { offset: pair[0], size: pair[1] - pair[0] };
        let part = Record { fragment: Some(fragment), bits: Some(fragment.size), ..record.clone() };
        (part, Formula::at(address, (pair[0] - start) / 8).unwrap_or_default())
    };
    bounds.windows(2).map(part).collect()
}
