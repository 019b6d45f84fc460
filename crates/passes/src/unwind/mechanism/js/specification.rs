//! What happens when an exception violates a `throw(...)` specification.
//!
//! Emscripten's `__cxa_call_unexpected` only aborts, so each specification gets an *enforcer*: a
//! function that does what the C++ standard requires. It is built with landing pads, and then
//! lowered like the user's own functions:
//!
//! ```text
//! try { std::unexpected(); } catch (ALLOWED) { throw; } catch (...) {}
//! try { throw std::bad_exception(); } catch (ALLOWED) { throw; } catch (...) { std::terminate(); }
//! ```

use std::collections::HashMap;

use super::clauses::{Clauses, is_among};
use crate::diagnostic::Refusal;
use crate::unwind::runtime::CType::{Address, Pointer, Void};
use crate::unwind::runtime::{OUR_PREFIX, Routine};
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Module, Value};

const BEGIN_CATCH: Routine = Routine::new("__cxa_begin_catch", Pointer, &[Pointer], "nounwind");
const END_CATCH: Routine = Routine::new("__cxa_end_catch", Void, &[], "cold");
const ALLOCATE: Routine = Routine::new("__cxa_allocate_exception", Pointer, &[Address], "nounwind");
const THROW: Routine = Routine::new("__cxa_throw", Void, &[Pointer, Pointer, Pointer], "noreturn");
const UNEXPECTED: Routine = Routine::new("_ZSt10unexpectedv", Void, &[], "noreturn");
const TERMINATE: Routine = Routine::new("_ZSt9terminatev", Void, &[], "noreturn");

/// The enforcer of each specification, keyed by the types that the specification allows.
#[derive(Default)]
pub(super) struct Enforcers(HashMap<Vec<Value>, Function>);

impl Enforcers {
    /// Defines the enforcers that `function` needs. [`check`] must have passed.
    pub(super) fn add_for(&mut self, function: Function) {
        for (pad, allowed) in specifications(function) {
            self.0.entry(allowed).or_insert_with_key(|allowed| define(pad, allowed));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn of(&self, allowed: &[Value]) -> Value {
        self.0[allowed].value()
    }
}

pub(super) fn check(function: Function) -> Result<(), Refusal> {
    if specifications(function).is_empty() {
        return Ok(());
    }
    let routines = [BEGIN_CATCH, END_CATCH, ALLOCATE, THROW, UNEXPECTED, TERMINATE];
    routines.iter().try_for_each(|routine| routine.check(function.module()))
}

/// Each exception specification of each landing pad, as the types that it allows.
fn specifications(function: Function) -> Vec<(Instruction, Vec<Value>)> {
    let of_pad = |pad| Clauses::of(pad).filters.into_iter().map(move |f| (pad, f.allowed));
    function.pads().flat_map(of_pad).collect()
}

pub(super) fn is_violation(call: Call) -> bool {
    let callee = call.called_function().filter(|callee| callee.is_declaration());
    callee.is_some_and(|callee| callee.name() == "__cxa_call_unexpected")
}

fn define(pad: Instruction, allowed: &[Value]) -> Function {
    let (user, module) = (pad.function(), pad.function().module());
    let ty = module.void().function(&[module.pointer()], false);
    let enforcer = user.add_helper(&format!("{OUR_PREFIX}unexpected"), ty);
    enforcer.set_personality(user.personality().expect("it has a landing pad"));

    // Wraps `call`, which always throws, in a `try`. An allowed exception propagates, and any other
    // is caught. Returns a builder in that catch.
    let attempt = |builder: Builder, call: Call| -> Builder {
        let [thrown, leave, caught]: [Block; 3] =
            ["thrown", "allowed", "forbidden"].map(|name| enforcer.append_block(name));
        builder.unreachable();
        let builder = Builder::at_end(thrown);
        let exception = builder.landing_pad(pad.ty(), allowed);
        builder.branch_if(
            is_among(&builder, builder.extract(exception, 1), allowed),
            leave,
            caught,
        );
        call.add_handler(thrown);

        let builder = Builder::at_end(leave);
        builder.call(END_CATCH.get(module), &[]);
        builder.resume(exception);

        let builder = Builder::at_end(caught);
        builder.call(BEGIN_CATCH.get(module), &[builder.extract(exception, 0)]);
        builder
    };

    let builder = Builder::at_end(enforcer.append_block(""));
    builder.call(BEGIN_CATCH.get(module), &Vec::from_iter(enforcer.parameters()));
    let call = builder.call(UNEXPECTED.get(module), &[]);
    let builder = attempt(builder, call);
    builder.call(END_CATCH.get(module), &[]);
    let call = throw_bad_exception(module, &builder);
    let builder = attempt(builder, call);
    builder.call(TERMINATE.get(module), &[]);
    builder.unreachable();
    enforcer
}

fn throw_bad_exception(module: Module, builder: &Builder) -> Call {
    let (pointer, word) = (module.pointer(), module.size_of(module.address_int()));
    let size = module.address_int().constant(word as i64);
    let object = builder.call(ALLOCATE.get(module), &[size]).value();
    // An object points past the first two words of its virtual table.
    let table = module.variable("_ZTVSt13bad_exception", pointer);
    builder.store(builder.offset(table, 2 * word), object);
    let type_info = module.variable("_ZTISt13bad_exception", pointer);
    builder.call(THROW.get(module), &[object, type_info, pointer.zero()])
}
