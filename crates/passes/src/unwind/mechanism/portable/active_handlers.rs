//! Telling the runtime that a function may end an unwind, for as long as it runs.
//!
//! An unwind starts only if some caller may take it, and stops the program when the last of them
//! passes it on. So it never returns from `main`, a constructor or an export, though the pass
//! cannot know which functions the linker will export. A function that catches only some types lists
//! them, so that an exception of any other stops where it is thrown.

use indexmap::IndexSet;

use super::abi::{self, ACTIVE_HANDLERS};
use super::landing_pad::Tables;
use crate::analysis::flow::Flow;
use crate::unwind::frame::Frame;
use crate::unwind::mechanism::itanium::only_terminates;
use wasmlower_ir::{Block, Builder, Function, Instruction, Opcode, TypeKind, Value};

pub(super) struct OwnHandlers {
    /// Some of the bits of [`ACTIVE_HANDLERS`].
    bits: i64,
    /// The types that it catches, unless it may catch any.
    types: Vec<Value>,
}

impl OwnHandlers {
    /// The function must still have its landing pads.
    pub(super) fn of(function: Function, has_setjmp: bool) -> Self {
        let catches = catches(function);
        let types = if catches { caught_types(function) } else { Vec::new() };
        // A list counts only while the second bit is set, which a call from the host clears.
        let bits = i64::from(catches && types.is_empty()) * abi::CATCHES_ALL
            + i64::from(has_setjmp || !types.is_empty()) * abi::HAS_SETJMP_OR_LIST;
        Self { bits, types }
    }

    pub(super) fn is_nothing(&self) -> bool {
        self.bits == 0
    }

    /// `leave` is the block at which unwinds leave the function.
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

/// Fills in the runtime's `Handlers`. Returns its address, with the callers' bit for any exception.
fn link(builder: &Builder, mut list: Frame, outer: Value, types: Value) -> Value {
    for field in [outer.ty().zero(), outer, types] {
        // Volatile, as calls that are marked `tail` are taken not to read the frame.
        list.slot(field.ty()).store_volatile(builder, field);
    }
    // The runtime tells an outer list from a stale one by its higher address.
    builder.function().forbid_inlining();
    let inherited = builder.and(outer, outer.ty().constant(abi::CATCHES_ALL));
    builder.or(builder.cast(list.address(), outer.ty()), inherited)
}

/// Empty if a pad has `catch (...)` or an exception specification.
fn caught_types(function: Function) -> Vec<Value> {
    let pads = function.pads().filter(|&pad| !only_terminates(pad));
    let clauses: IndexSet<Value> = pads.flat_map(|pad| pad.value().operands()).collect();
    let is_type = |clause: &Value| clause.ty().kind() == TypeKind::Pointer && !clause.is_null();
    if clauses.iter().all(is_type) { Vec::from_iter(clauses) } else { Vec::new() }
}

/// Whether a pad can do more than clean up or terminate.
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
