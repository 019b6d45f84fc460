//! The *home* of a variable: the alloca in which it lives before the optimiser has run.

use std::collections::HashMap;

use indexmap::IndexMap;

use wasmlower_ir::debug::{Selection, Variable};
use wasmlower_ir::{Function, Value};

/// In the order of the variables' first records.
pub(super) fn of(coroutine: Function) -> IndexMap<Variable, Value> {
    let objects = coroutine.entry().instructions().filter(|object| object.is_static_alloca());
    let ranks: HashMap<Value, usize> = objects.map(|object| object.value()).zip(0..).collect();
    let mut homes: IndexMap<Variable, Value> = IndexMap::new();
    for placed in coroutine.debug_records(Selection::All) {
        // The record of a store to a field has the field's address.
        let object = placed.record.address().operands.first().map(|at| at.underlying_object());
        let Some(object) = object.filter(|object| ranks.contains_key(object)) else { continue };
        // A parameter has two allocas. The later one is the coroutine's own copy.
        let home = homes.entry(placed.record.variable).or_insert(object);
        if ranks[&object] > ranks[home] {
            *home = object;
        }
    }
    homes
}
