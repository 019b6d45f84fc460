//! `keep` mode: forces every variable to stay in memory, so that it is in the frame for as long as
//! it is in scope. It also has a coroutine clear its frame's header as it is destroyed, so that a
//! debugger can tell that whatever the allocator.

use std::collections::{HashMap, HashSet};

use super::table::Header;
use wasmlower_ir::debug::{Selection, Variable};
use wasmlower_ir::{Builder, Call, Function, Value};

const ESCAPE: &str = "";

/// Passes each variable's address to empty inline assembly. The address then escapes, so the
/// optimiser cannot promote the variable to a register.
pub(super) fn run(coroutine: Function) {
    let Some(begin) = coroutine.coroutine_frame() else { return };
    let records = coroutine.debug_records(Selection::All);
    // A parameter has two allocas. We want the coroutine's own copy, whose record comes later.
    let mut variable_objects: HashMap<Variable, Value> = HashMap::new();
    for record in records.iter().map(|placed| &placed.record) {
        variable_objects
            .extend(record.address().operands.first().map(|&object| (record.variable, object)));
    }
    let variable_objects: HashSet<Value> = variable_objects.into_values().collect();

    let has_escaped = |object: Value| {
        let calls = object.users().into_iter().filter_map(Value::as_call);
        calls.into_iter().any(|call| call.callee().asm_text().as_deref() == Some(ESCAPE))
    };
    let objects = coroutine.entry().instructions().filter(|object| object.is_static_alloca());
    let objects: Vec<Value> = objects
        .map(|object| object.value())
        .filter(|&o| variable_objects.contains(&o) && !has_escaped(o))
        .collect();
    let builder = Builder::before(begin.next().expect("a call does not end a block"));
    for &object in &objects {
        let escape = builder.volatile_asm(coroutine.module().void(), ESCAPE, "r", &[object]);
        escape.add_flag("nounwind");
    }
    if Header::of(begin).is_some_and(|header| !header.is_cleared) {
        clear_when_destroyed(coroutine, begin.value());
    }
}

fn clear_when_destroyed(coroutine: Function, frame: Value) {
    let module = coroutine.module();
    let frees = coroutine.calls().filter(|call| call.is_intrinsic("llvm.coro.free"));
    for free in frees.collect::<Vec<Call>>() {
        let builder = Builder::before(free.instruction());
        for offset in [0, module.size_of(module.pointer())] {
            builder.store_volatile(module.pointer().zero(), builder.offset(frame, offset));
        }
    }
    Header::note_clearing(coroutine);
}
