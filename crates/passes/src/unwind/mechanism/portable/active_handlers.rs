//! Records in the global `ACTIVE_HANDLERS` that a function has a `catch` or a setjmp.
//!
//! An unwind must not return from `main`, a constructor or an export, because their callers do not
//! check for it. The pass cannot know which functions the linker will export, so the runtime tracks
//! the handlers on the stack instead. A function that has handlers adds them on entry, and restores
//! the old value when it returns. The runtime stops the program if there is no handler for an
//! unwind when it starts, or when it leaves a function that has handlers.
//!
//! A function that catches only some types links a *handler list* of those types from its frame. An
//! exception that no list matches then terminates at the throw, where a backtrace is most useful.

use indexmap::IndexSet;

use super::abi::{self, ACTIVE_HANDLERS};
use super::landing_pad::Tables;
use crate::analysis::flow::Flow;
use crate::unwind::frame::Frame;
use crate::unwind::mechanism::itanium::only_terminates;
use wasmlower_ir::{Block, Builder, Function, Instruction, Opcode, TypeKind, Value};

/// What one function adds to [`ACTIVE_HANDLERS`].
pub(super) struct OwnHandlers {
    /// The flags that it sets.
    bits: i64,
    /// The types for its handler list. Empty if it catches nothing, or may catch any type.
    types: Vec<Value>,
}

impl OwnHandlers {
    /// The function must still have its landing pads.
    pub(super) fn of(function: Function, has_setjmp: bool) -> Self {
        let catches = catches(function);
        // JSPI lets calls overlap on one stack, where a list could be overwritten.
        let has_list = catches && !function.module().targets_emscripten();
        let types = if has_list { caught_types(function) } else { Vec::new() };
        // The runtime searches the lists only while `HAS_SETJMP_OR_LIST` is set, because exports
        // that the first release compiled clear the flags but leave the pointer.
        let bits = i64::from(catches && types.is_empty()) * abi::CATCHES_ALL
            + i64::from(has_setjmp || !types.is_empty()) * abi::HAS_SETJMP_OR_LIST;
        Self { bits, types }
    }

    pub(super) fn is_nothing(&self) -> bool {
        self.bits == 0
    }

    /// Emits the code that adds these handlers on entry and removes them at each return. `leave` is
    /// the block that returns during an unwind.
    pub(super) fn announce(self, function: Function, leave: Option<Block>, tables: &mut Tables) {
        if self.is_nothing() {
            return;
        }
        let list = (!self.types.is_empty()).then(|| Frame::new(function, "handlers"));
        let builder = Builder::before(function.hoist_allocas());
        let outer = ACTIVE_HANDLERS.get(&builder);
        let base = match list {
            Some(list) => link(&builder, list, outer, tables.of(function.module(), self.types)),
            None => outer,
        };
        ACTIVE_HANDLERS.set(&builder, builder.or(base, outer.ty().constant(self.bits)));

        for block in function.blocks().filter(|&block| returns(block)) {
            let builder = Builder::before(end_of_activation(block));
            if Some(block) == leave {
                builder.call(abi::PASS_ON.get(function.module()), &[outer]);
            } else {
                ACTIVE_HANDLERS.set(&builder, outer);
            }
        }
    }
}

/// Fills in a handler list, which is the runtime's `struct Handlers`. Returns its address combined
/// with the callers' `CATCHES_ALL` flag.
fn link(builder: &Builder, mut list: Frame, outer: Value, types: Value) -> Value {
    for field in [outer.ty().zero(), outer, types] {
        // Volatile, because LLVM assumes that a call marked `tail` does not read this frame.
        list.slot(field.ty()).store_volatile(builder, field);
    }
    // Each list needs a frame of its own. The runtime accepts the next list only at a higher
    // address, which is how it rejects stale ones.
    builder.function().forbid_inlining();
    let inherited = builder.and(outer, outer.ty().constant(abi::CATCHES_ALL));
    builder.or(builder.cast(list.address(), outer.ty()), inherited)
}

/// The types in the function's catch clauses. Empty if a pad has `catch (...)` or an exception
/// specification.
fn caught_types(function: Function) -> Vec<Value> {
    let pads = function.pads().filter(|&pad| !only_terminates(pad));
    let clauses: IndexSet<Value> = pads.flat_map(|pad| pad.value().operands()).collect();
    let is_type = |clause: &Value| clause.ty().kind() == TypeKind::Pointer && !clause.is_null();
    if clauses.iter().all(is_type) { Vec::from_iter(clauses) } else { Vec::new() }
}

/// Whether a landing pad of `function` can do more than clean up or terminate.
fn catches(function: Function) -> bool {
    if function.personality().is_none() {
        return false;
    }
    let handles = |block: Block| {
        let mut callees = block.instructions().filter_map(|i| i.as_call()?.called_function());
        callees.any(|f| matches!(f.name().as_str(), "__cxa_begin_catch" | "__cxa_call_unexpected"))
    };
    let flow = Flow::of(function);
    let after_pads = flow.select(&flow.reachable(function.pads().map(Instruction::block)));
    after_pads.into_iter().any(|block| returns(block) || handles(block))
}

fn returns(block: Block) -> bool {
    block.terminator().opcode() == Opcode::Ret
}

fn end_of_activation(block: Block) -> Instruction {
    let is_tail_call = |i: &Instruction| i.as_call().is_some_and(|call| call.is_must_tail());
    block.instructions().find(is_tail_call).unwrap_or(block.terminator())
}
