//! `keep`: every variable stays in memory, and so in the frame for as long as it is in scope.

use std::collections::{HashMap, HashSet};

use crate::ir::debug::{Selection, Variable};
use crate::ir::{Builder, Function, Value};

const ESCAPE: &str = "";

/// Lets each variable's address escape. Tells whether there was any to do that for.
pub(super) fn run(coroutine: Function) -> bool {
    let Some(begin) = super::before::frame_of(coroutine) else { return false };
    let records = coroutine.debug_records(Selection::All);
    // A parameter has two homes, and the coroutine's own copy is the later.
    let mut homes: HashMap<Variable, Value> = HashMap::new();
    for record in records.iter().map(|placed| &placed.record) {
        homes.extend(record.address().operands.first().map(|&home| (record.variable, home)));
    }
    let homes: HashSet<Value> = homes.into_values().collect();

    let has_escaped = |home: Value| {
        let calls = home.users().into_iter().filter_map(Value::as_call);
        calls.into_iter().any(|call| call.callee().asm_text().as_deref() == Some(ESCAPE))
    };
    let objects = coroutine.entry().instructions().filter(|object| object.is_static_alloca());
    let objects: Vec<Value> = objects
        .map(|object| object.value())
        .filter(|&o| homes.contains(&o) && !has_escaped(o))
        .collect();
    let builder = Builder::before(begin.next().expect("a call does not end a block"));
    for &object in &objects {
        let escape = builder.volatile_asm(coroutine.module().void(), ESCAPE, "r", &[object]);
        escape.add_flag("nounwind");
    }
    !objects.is_empty()
}
