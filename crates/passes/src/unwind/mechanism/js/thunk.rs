//! Supports the calls that a JavaScript wrapper cannot make directly.
//!
//! The wrapper calls a *thunk* instead, which is a small function of ours that makes the real call.
//! Values that JavaScript would change or reject are passed through the caller's stack.

use std::collections::HashMap;

use super::abi::letter;
use crate::unwind::frame::{Frame, Slot};
use crate::unwind::runtime::OUR_PREFIX;
use wasmlower_ir::{Builder, Call, Function, Type, Value};

/// A call to make in place of the real one.
pub(super) struct Packed {
    pub(super) thunk: Function,
    pub(super) arguments: Vec<Value>,
    /// Where the result is left, unless the thunk returns it.
    pub(super) result: Option<Slot>,
}

/// How the callee or an argument gets to the thunk.
#[derive(Clone, Copy)]
enum Route {
    /// The thunk has it as a constant.
    Fixed(Value),
    Parameter,
    Memory(Slot),
}

/// What two calls must agree on to share a thunk.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    ty: Type,
    convention: u32,
    attributes: usize,
    /// The type of the callee and of each argument, and its value if that is fixed.
    operands: Vec<(Type, Option<Value>)>,
}

#[derive(Default)]
pub(super) struct Thunks(HashMap<Shape, Function>);

impl Thunks {
    pub(super) fn pack(&mut self, builder: &Builder, call: Call, scratch: &mut Frame) -> Packed {
        let (module, callee) = (builder.module(), call.callee());
        // Assembly may need an argument to be a constant.
        let is_fixed = |value: Value| {
            value.is_inline_asm()
                || (value.is_constant() && (value == callee || callee.is_inline_asm()))
        };
        let operands: Vec<Value> = [callee].into_iter().chain(call.arguments()).collect();

        scratch.reuse();
        let mut arguments = vec![scratch.address()];
        let mut slot_for = |ty: Type| letter(module, ty).is_none().then(|| scratch.slot(ty));
        let result = slot_for(call.value().ty());
        let mut route = |&value: &Value| {
            if is_fixed(value) {
                Route::Fixed(value)
            } else if let Some(slot) = slot_for(value.ty()) {
                slot.store(builder, value);
                Route::Memory(slot)
            } else {
                arguments.push(value);
                Route::Parameter
            }
        };
        let routes: Vec<Route> = operands.iter().map(&mut route).collect();

        let shape = Shape {
            ty: call.function_type(),
            convention: call.convention(),
            attributes: call.attributes_identity(),
            operands: operands.iter().map(|&v| (v.ty(), is_fixed(v).then_some(v))).collect(),
        };
        let define = || define(call, &arguments, &routes, result);
        Packed { thunk: *self.0.entry(shape).or_insert_with(define), arguments, result }
    }
}

fn define(call: Call, arguments: &[Value], routes: &[Route], result: Option<Slot>) -> Function {
    let caller = call.instruction().function();
    let void = caller.module().void();
    let returned = if result.is_some() { void } else { call.value().ty() };
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
    let thunk = caller.add_helper(&format!("{OUR_PREFIX}thunk"), returned.function(&types, false));

    let builder = Builder::at_end(thunk.append_block(""));
    let mut parameters = thunk.parameters();
    let mut next_parameter = || parameters.next().expect("each has been counted");
    let scratch = next_parameter();
    let operand = |route: &Route| match *route {
        Route::Fixed(value) => value,
        Route::Parameter => next_parameter(),
        Route::Memory(slot) => slot.seen_from(scratch).load(&builder, ""),
    };
    let operands: Vec<Value> = routes.iter().map(operand).collect();
    let inner = builder.call_as(call.function_type(), operands[0], &operands[1..]);
    inner.set_convention(call.convention());
    inner.copy_attributes_from(call);
    if let Some(slot) = result {
        slot.seen_from(scratch).store(&builder, inner.value());
    }
    builder.ret((returned != void).then(|| inner.value()));
    thunk
}
