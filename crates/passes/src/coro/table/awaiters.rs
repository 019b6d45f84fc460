//! The source type of each *awaiter*, the object whose `await_suspend` a `co_await` calls.
//!
//! An awaiter is often a temporary, which debug info does not describe. Before the optimiser has run,
//! its class shows in the functions that make it and in the methods that are called on it. A method
//! may be inherited, so we take the class that accounts for most of the object.

use std::collections::{HashMap, HashSet};

use crate::coro::homes;
use crate::coro::watch::lost_stores;
use wasmlower_ir::debug::{Maker, Record, SourceType};
use wasmlower_ir::{Call, Function, Instruction, Opcode, Position, Value};

/// The variable that takes an awaiter's type through the splitter, in a pending record.
const CARRIER: &str = "__coro_awaiter";
/// Unlike `await_suspend`, these are hardly ever templates, which a class does not list.
const METHODS: [&str; 2] = ["await_ready", "await_resume"];

/// Leaves each type on the function in which clang wraps that `await_suspend`.
pub(in crate::coro) fn note_awaiter_types(coroutine: Function) {
    let homes = homes::of(coroutine).into_iter();
    let declared: HashMap<Value, SourceType> =
        homes.filter_map(|(variable, home)| Some((home, variable.ty()?))).collect();
    let mut known: HashMap<Value, Vec<SourceType>> = HashMap::new();
    for call in coroutine.calls().filter(|call| call.is_intrinsic("llvm.coro.await.suspend")) {
        let [awaiter, _, wrapper] = call.arguments()[..] else { continue };
        let Some(wrapper) = wrapper.as_function().filter(|f| f.carried_type().is_none()) else {
            continue;
        };
        let outside = known.entry(awaiter).or_insert_with(|| {
            let types = declared.get(&awaiter).copied().into_iter().chain(types_at(awaiter));
            let mut seen: HashSet<SourceType> = HashSet::new();
            types.filter_map(SourceType::as_class).filter(|&class| seen.insert(class)).collect()
        });
        let classes = class_in(wrapper).into_iter().chain(outside.iter().copied());
        if let Some(class) = choose(classes, awaiter) {
            wrapper.carry_type(class);
        }
    }
}

/// A copy of `model` whose variable has the awaiter's type.
pub(in crate::coro) fn carrier_of(ty: SourceType, model: &Record, coroutine: Function) -> Record {
    let variable = Maker::of(coroutine.module()).variable(coroutine, CARRIER, ty);
    Record { variable, fragment: None, ..model.clone() }
}

/// The reverse of [`carrier_of`].
pub(super) fn type_in(record: &Record) -> Option<SourceType> {
    record.variable.ty().filter(|_| record.variable.name() == CARRIER)
}

fn choose(classes: impl Iterator<Item = SourceType>, awaiter: Value) -> Option<SourceType> {
    let object = awaiter.as_instruction().filter(|object| object.is_static_alloca());
    let bits = object.and_then(Instruction::allocated_size).map(|bytes| 8 * bytes);
    let rank = |class: SourceType| {
        let lineage = lineage_of(class);
        let may_await = |class: &SourceType| {
            class.is_only_declared() || METHODS.iter().any(|name| class.declares_method(name))
        };
        let fits = bits.is_none_or(|bits| class.bits() <= bits);
        (fits && lineage.iter().any(may_await)).then(|| {
            let is_whole = Some(class.bits()) == bits;
            (is_whole, class.is_only_declared(), class.bits(), lineage.len())
        })
    };
    let ranked = classes.filter_map(|class| Some((rank(class)?, class)));
    ranked.max_by_key(|&(rank, _)| rank).map(|(_, class)| class)
}

/// A class and all its bases.
fn lineage_of(class: SourceType) -> HashSet<SourceType> {
    let (mut pending, mut found) = (vec![class], HashSet::from([class]));
    while let Some(class) = pending.pop() {
        pending.extend(class.base_classes().filter(|&base| found.insert(base)));
    }
    found
}

/// The class that declares `await_suspend`, if it lies at the start of the awaiter. The wrapper has
/// not been optimised, so it passes its first parameter through an alloca.
fn class_in(wrapper: Function) -> Option<SourceType> {
    let (store, _) = *wrapper.parameters().next()?.uses().first()?;
    let copy = (store.opcode() == Opcode::Store).then(|| store.operand(1))?;
    let loads = copy.uses().into_iter().map(|(user, _)| user).filter(|user| user.is_plain_load());
    loads.flat_map(|load| types_at(load.value())).find_map(SourceType::as_class)
}

/// The types that calls give to what is at this very address. clang computes the address of a field
/// with an instruction of its own, even at the offset 0.
fn types_at(address: Value) -> Vec<SourceType> {
    let passed = |(user, operand): (Instruction, u32)| {
        let call = user.as_call()?;
        let is_result = |index: u32| call.abi_attribute(Position::Param(index), "sret").is_some();
        if is_result(operand) {
            result_of(call)
        } else if operand == u32::from(is_result(0)) {
            call.called_function()?.source_signature().get(1).copied()??.pointee()
        } else {
            None
        }
    };
    let mut types: Vec<SourceType> = address.uses().into_iter().filter_map(passed).collect();
    if address.is_alloca() {
        let uses = lost_stores::uses_through_offsets(address).into_iter();
        let stores = uses.filter(|&(user, operand)| (user.opcode(), operand) == (Opcode::Store, 1));
        types.extend(stores.filter_map(|(store, _)| result_of(call_behind(store.operand(0))?)));
    }
    types
}

/// The call that has returned `value` in a register.
fn call_behind(value: Value) -> Option<Call> {
    let part = value.as_instruction().filter(|part| part.opcode() == Opcode::ExtractValue);
    part.map_or(value, |part| part.operand(0)).as_call()
}

fn result_of(call: Call) -> Option<SourceType> {
    *call.called_function()?.source_signature().first()?
}
