//! Finds the pointers to a thread's state that the program keeps across a suspend and then uses.
//!
//! The search follows a pointer through offsets, variables and fields, into the functions that it
//! is passed to, and out of the functions that compute and return it. Merely comparing such a
//! pointer is not reported.

use std::collections::{HashMap, HashSet};

use super::places::{Body, Place};
use crate::fiber::suspends::Suspends;
use crate::fiber::thread::{self, Sources, ThreadUse};
use wasmlower_ir::{Function, Instruction, Module, Opcode, Value};

/// Following a store may take a walk through its whole function.
const MOST_STORES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Age {
    /// An address that the pass computes again at each use.
    Recomputed,
    /// A pointer that the program has kept, with no suspend since it was computed.
    Fresh,
    /// A pointer that the program may have kept across a suspend.
    Stale,
}

#[derive(Clone, Copy)]
struct Pointer {
    value: Value,
    function: Function,
    age: Age,
    subject: Value,
    /// Such a pointer is not followed out through a return, because the function's other callers
    /// may pass something else.
    is_from_parameter: bool,
}

pub(super) fn find(module: Module, sources: &Sources, suspends: &Suspends) -> Vec<ThreadUse> {
    let mut search =
        Search { sources, pending: Vec::new(), faults: HashMap::new(), stores: HashMap::new() };
    for (source, subject) in sources.list(module) {
        let is_variable = subject.is_thread_local();
        if source.ty() == module.pointer() && (!is_variable || thread::is_plain_read(source)) {
            let age = if is_variable { Age::Recomputed } else { Age::Fresh };
            let (value, function) = (source.value(), source.function());
            search.pending.push(Pointer {
                value,
                function,
                age,
                subject,
                is_from_parameter: false,
            });
        }
    }

    let mut bodies: HashMap<Function, Body> = HashMap::new();
    let mut seen: HashSet<(Value, Age, bool)> = HashSet::new();
    while let Some(pointer) = search.pending.pop() {
        if !seen.insert((pointer.value, pointer.age, pointer.is_from_parameter)) {
            continue;
        }
        let function = pointer.function;
        let body = bodies.entry(function).or_insert_with(|| Body::of(function, suspends));
        for ((user, operand), has_suspended) in body.uses_of(pointer.value) {
            let is_stale = has_suspended && pointer.age != Age::Recomputed;
            let age = if is_stale { Age::Stale } else { pointer.age };
            search.follow(Pointer { age, ..pointer }, user, operand, body);
        }
    }

    let functions = module.definitions().filter(|function| bodies.contains_key(function));
    let instructions = functions.flat_map(Function::instructions);
    instructions.filter_map(|user| Some((user, *search.faults.get(&user)?))).collect()
}

struct Search<'a> {
    sources: &'a Sources,
    pending: Vec<Pointer>,
    faults: HashMap<Instruction, Value>,
    /// How many stores have been followed in each function.
    stores: HashMap<Function, usize>,
}

impl Search<'_> {
    fn follow(&mut self, pointer: Pointer, user: Instruction, operand: u32, body: &Body) {
        let is_stale = pointer.age == Age::Stale;
        let kept = Pointer { age: if is_stale { Age::Stale } else { Age::Fresh }, ..pointer };
        match user.opcode() {
            _ if thread::is_offset(user) => {
                self.pending.push(Pointer { value: user.value(), ..pointer });
            }
            Opcode::Phi | Opcode::Select => {
                self.pending.push(Pointer { value: user.value(), ..kept });
            }
            Opcode::Store if operand == 0 => self.follow_store(kept, user, body),
            Opcode::Ret if !pointer.is_from_parameter => {
                self.pending.extend(pointer.function.call_sites().map(|call| Pointer {
                    value: call.value(),
                    function: call.instruction().function(),
                    ..kept
                }));
            }
            _ if is_stale
                && (thread::is_dereference(user, operand) || user.as_call().is_some()) =>
            {
                self.faults.insert(user, pointer.subject);
            }
            _ => {
                let callee = user.as_call().and_then(|call| call.called_function());
                if let Some(function) = callee.filter(|callee| !callee.is_declaration())
                    && let Some(value) = function.parameters().nth(operand as usize)
                {
                    self.pending.push(Pointer { value, function, is_from_parameter: true, ..kept });
                }
            }
        }
    }

    fn follow_store(&mut self, pointer: Pointer, store: Instruction, body: &Body) {
        let count = self.stores.entry(pointer.function).or_default();
        *count += 1;
        if *count > MOST_STORES {
            return;
        }
        let place = Place::at(store.operand(1), pointer.function.module());
        let root = place.root.as_instruction();
        // After a suspend, a thread-local holds what the new thread put there.
        if place.root.is_thread_local() || root.is_some_and(|i| self.sources.named_by(i).is_some())
        {
            return;
        }
        self.pending.extend(body.loads_after(store, &place).into_iter().map(|(value, is_late)| {
            Pointer { value, age: if is_late { Age::Stale } else { pointer.age }, ..pointer }
        }));
    }
}
