//! Moves the guard of a `noexcept` caller into its callee.
//!
//! If every caller of a function terminates the program when it throws, the function can terminate
//! the program itself, after its own cleanups. Its callers then need no wrapper. The calls that it
//! makes need one instead, but most of those have one already or seldom run.

use std::collections::{HashMap, HashSet};

use super::price::{self, TripPrices};
use crate::analysis::effects::Effects;
use crate::diagnostic::Reporter;
use crate::unwind::libc::Libc;
use crate::unwind::mechanism::itanium;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Module, Value};

/// Does so wherever the cost model favours it, and returns the functions that it changed.
pub(super) fn sink(
    module: Module,
    libc: &Libc,
    effects: &Effects,
    prices: &TripPrices,
    reporter: &Reporter,
) -> HashSet<Function> {
    let Some(terminate) = module.symbol(itanium::TERMINATE).and_then(Value::as_function) else {
        return HashSet::new();
    };
    let mut pending: Vec<Function> = module.definitions().collect();
    let mut seen: HashSet<Function> = HashSet::new();
    let mut changed: HashSet<Function> = HashSet::new();
    while let Some(function) = pending.pop() {
        if seen.contains(&function) || libc.is_setjmp_caller(function) {
            continue;
        }
        let Some(callers) = terminating_calls_of(function) else { continue };
        seen.insert(function);
        let is_unguarded = |call: &Call| call.handler().is_none() && effects.of(*call).throws();
        let unguarded: Vec<Call> = function.calls().filter(is_unguarded).collect();
        if effects.of(callers[0]).throws()
            && pays(function, &unguarded, callers.len(), prices.within(function))
            && reporter.may_run("sink-noexcept", Some(function))
        {
            pending.extend(unguarded.iter().filter_map(|call| call.called_function()));
            terminate_within(function, &unguarded, &callers, terminate);
            changed.insert(function);
        }
    }
    changed
}

/// The calls of `function`, provided that each terminates the program on an exception and that
/// nothing else can call this copy of it.
fn terminating_calls_of(function: Function) -> Option<Vec<Call>> {
    let terminates = |user: Value| {
        let call = user.as_call()?;
        let is_argument = call.arguments().contains(&function.value());
        (itanium::only_terminates(call.handler()?.pad()?) && !is_argument).then_some(call)
    };
    let calls: Vec<Call> = function.value().each_user().map(terminates).collect::<Option<_>>()?;
    let is_movable = !function.has_flag("optnone") && !function.is_unsplit_coroutine();
    (!calls.is_empty() && is_movable && function.value().is_private_copy()).then_some(calls)
}

fn pays(function: Function, unguarded: &[Call], callers: usize, trip: f64) -> bool {
    let by_block: HashMap<Block, f64> =
        function.blocks().zip(function.frequencies().iter().map(|f| f.runs)).collect();
    let trips: f64 = unguarded.iter().map(|call| by_block[&call.block()]).sum();
    // The new pad is about as large as a wrapped call.
    let growth = (unguarded.len() as f64 + 1.0 - callers as f64) * price::WRAPPED_CALL;
    let can_wrap = |&call: &Call| !call.is_must_tail() && super::wrapper::check(call).is_ok();
    trips <= 1.0 && growth <= (1.0 - trips) * trip && unguarded.iter().all(can_wrap)
}

fn terminate_within(function: Function, unguarded: &[Call], callers: &[Call], terminate: Function) {
    let model = callers[0].handler().and_then(Block::pad).expect("it unwinds to a pad");
    let end = |builder: &Builder, exception: Value| {
        builder.call(terminate, &[builder.extract(exception, 0)]);
        builder.unreachable();
    };
    for resume in Vec::<Instruction>::from_iter(itanium::resumes(function)) {
        let exception = resume.operand(0);
        end(&Builder::replacing_terminator(resume.block()), exception);
    }
    if !unguarded.is_empty() {
        let pad = function.append_block("terminate");
        let builder = Builder::at_end(pad);
        end(&builder, builder.landing_pad(model.ty(), &[function.module().pointer().zero()]));
        function.hoist_allocas();
        function.set_personality(model.function().personality().expect("it has a landing pad"));
        unguarded.iter().rev().for_each(|call| call.add_handler(pad));
    }
    for call in callers {
        call.without_handler();
    }
    // Other files' copies of the function may still throw, so this one gets a name of its own.
    function.add_flag("nounwind");
    function.name_after(function, ".noexcept");
    function.value().leave_comdat();
}
