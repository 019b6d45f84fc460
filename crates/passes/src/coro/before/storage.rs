//! Variable storage: the variables that live in allocas, here called *objects*.
//!
//! Such a variable can normally be read from memory. The exception is an assignment whose store the
//! optimiser has deleted or delayed: memory is then out of date until the next store. We divide the
//! object into *parts*, so that an assignment to one field does not hide the others.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::analysis::crossing::Point;
use crate::coro::formula::Formula;
use wasmlower_ir::debug::{Expression, Fragment, Kind, Placed, Record, Variable};
use wasmlower_ir::{Instruction, Value};

/// An object that would have more parts than this is not divided.
const MOST_PARTS: usize = 32;

/// A variable or a fragment of one, and how to read it from its object.
pub(super) type Part = (Record, Formula);

#[derive(Default)]
pub(super) struct Storage {
    parts: HashMap<Value, Vec<Part>>,
    /// For each store that the optimiser has moved away from its record, the object and the record.
    late_stores: HashMap<Instruction, Vec<(Value, Record)>>,
}

impl Storage {
    pub(super) fn of(records: &[Placed], points: &HashMap<Instruction, Point>) -> Self {
        let mut storage = Self::default();
        let mut bounds: HashMap<(Value, Variable), BTreeSet<u64>> = HashMap::new();
        let mut unsteady: HashSet<(Value, Variable)> = HashSet::new();
        for placed in records {
            let (record, Some(object)) = (&placed.record, object_of(&placed.record)) else {
                continue;
            };
            let ends = record.fragment.into_iter().flat_map(|f| [f.offset, f.offset + f.size]);
            bounds.entry((object, record.variable)).or_default().extend(ends);
            if !is_in_memory(placed, points) {
                unsteady.insert((object, record.variable));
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
                let bounds =
                    if unsteady.contains(&key) { bounds[&key].clone() } else { BTreeSet::new() };
                storage.parts.entry(object).or_default().extend(cut(record, bounds));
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

    /// The parts that can be read from memory once `instruction` has run, though no record says so.
    /// That is so after a delayed store, and after a `lifetime.start`, because all of an object's
    /// records may lie before an earlier suspend.
    pub(super) fn filled_by(&self, instruction: Instruction) -> impl Iterator<Item = &Part> {
        let start = instruction.as_call().filter(|call| call.is_intrinsic("llvm.lifetime.start"));
        let born = start.and_then(|call| call.marked_object()).map(|object| (object, None));
        let stored = self.late_stores.get(&instruction).into_iter().flatten();
        let subjects =
            born.into_iter().chain(stored.map(|(object, record)| (*object, Some(record))));
        subjects.flat_map(|(object, record)| self.parts(object, record))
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
