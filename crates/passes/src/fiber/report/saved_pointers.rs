//! Finds the pointers to a thread's state that the program keeps across a suspend and then uses.
//!
//! The search follows a pointer through offsets, variables, fields and copies of whole objects, into
//! the functions that get it or an object that holds it, and out of those that return it or store it
//! for their caller. Merely comparing such a pointer is not reported.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use indexmap::IndexSet;

use super::body::{Access, Body, Encounter};
use super::places::Place;
use crate::fiber::suspends::Suspends;
use crate::fiber::thread::{self, Sources};
use wasmlower_ir::{Call, Function, Instruction, Module, Opcode, Value};

/// Following a place may take a walk through its whole function, so only this many are followed in
/// each.
const MOST_PLACES: usize = 256;
/// A function is searched separately for this many of its calls, and once for all the others.
const MOST_CALLS: usize = 32;
/// The prefix of the function through which C++ reaches a thread-local that may need initialising.
const WRAPPER_PREFIX: &str = "_ZTW";
/// The operators that by convention return their left operand, as in `log << "read " << read()`.
const CHAINING_OPERATORS: [&str; 4] = ["<<", ">>", "=", "+="];

pub(super) struct Fault {
    pub(super) user: Instruction,
    /// Where the program got the pointer, and from what.
    pub(super) source: Instruction,
    pub(super) subject: Value,
    pub(super) suspend: Instruction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    /// An address that the pass computes again at each use.
    Recomputed,
    /// A pointer that the program has kept, with no suspend since it was computed.
    Fresh,
    /// A pointer that the program may have kept across this suspend.
    Stale(Instruction),
}

/// Where the search goes on when a function returns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callers {
    /// The pointer comes from this function or from a callee, so every caller gets it.
    All,
    /// It came in through the call with this number in [`Search::calls`]. Other callers may pass
    /// something else.
    One(usize),
    None,
}

/// What has the pointer.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    /// The pointer itself, or a small object in registers that has it at this offset.
    Value(Value, u64),
    /// A place in memory, from an instruction on, or else from the start of the function.
    Memory(Place, Option<Instruction>),
}

#[derive(Clone, Copy)]
struct Pointer {
    function: Function,
    callers: Callers,
    age: Age,
    source: Instruction,
    subject: Value,
}

impl Pointer {
    fn after(self, suspend: Option<Instruction>) -> Self {
        let stale = suspend.filter(|_| self.age == Age::Fresh).map(Age::Stale);
        Self { age: stale.unwrap_or(self.age), ..self }
    }

    fn kept(self) -> Self {
        Self { age: if self.age == Age::Recomputed { Age::Fresh } else { self.age }, ..self }
    }
}

/// In module order.
pub(super) fn find(module: Module, sources: &Sources, suspends: &Suspends) -> Vec<Fault> {
    let mut search = Search {
        module,
        sources,
        suspends,
        bodies: HashMap::new(),
        pending: Vec::new(),
        calls: IndexSet::new(),
        calls_of: HashMap::new(),
        faults: HashMap::new(),
    };
    // On Apple's systems, only the file that defines a thread-local has the body of its wrapper.
    let is_wrapper = |f: &Function| f.is_declaration() && f.name().starts_with(WRAPPER_PREFIX);
    let wrappers = module.functions().filter(is_wrapper).flat_map(Function::call_sites);
    let wrapped = wrappers.map(|call| (call.instruction(), call.callee()));
    for (source, subject) in sources.list(module).into_iter().chain(wrapped) {
        let is_variable = subject.is_thread_local();
        if source.ty() == module.pointer() && (!is_variable || thread::is_plain_read(source)) {
            let age = if is_variable { Age::Recomputed } else { Age::Fresh };
            let pointer = Pointer {
                function: source.function(),
                callers: Callers::All,
                age,
                source,
                subject,
            };
            search.pending.push((Holder::Value(source.value(), 0), pointer));
        }
    }
    search.run();
    let functions = module.definitions().filter(|function| search.bodies.contains_key(function));
    functions
        .flat_map(Function::instructions)
        .filter_map(|user| search.faults.remove(&user))
        .collect()
}

/// Whether this calls a chaining operator whose body we cannot see.
fn returns_first_argument(user: Instruction) -> bool {
    let callee = user.as_call().and_then(Call::called_function).filter(|f| f.is_declaration());
    callee.filter(|callee| user.ty() == callee.module().pointer()).is_some_and(|callee| {
        let name = callee.value().source_name();
        let symbol = name.rsplit_once("operator").map_or("", |(_, symbol)| symbol);
        CHAINING_OPERATORS.iter().any(|known| symbol.starts_with(known))
    })
}

struct Search<'a> {
    module: Module,
    sources: &'a Sources,
    suspends: &'a Suspends,
    bodies: HashMap<Function, Body>,
    pending: Vec<(Holder, Pointer)>,
    /// The calls that the search has gone into, each with where it goes on after their function.
    calls: IndexSet<(Call, Callers)>,
    calls_of: HashMap<Function, usize>,
    faults: HashMap<Instruction, Fault>,
}

impl Search<'_> {
    fn run(&mut self) {
        let mut seen = HashSet::new();
        let mut places_in: HashMap<(Function, Callers), usize> = HashMap::new();
        while let Some((holder, pointer)) = self.pending.pop() {
            let Pointer { function, callers, age, .. } = pointer;
            if !seen.insert((holder.clone(), function, callers, discriminant(&age))) {
                continue;
            }
            match holder {
                Holder::Value(value, offset) => {
                    for ((user, operand), suspend) in self.body(function).uses_of(value) {
                        self.follow_use(user, operand, offset, pointer.after(suspend));
                    }
                }
                Holder::Memory(place, start) => {
                    let count = places_in.entry((function, callers)).or_default();
                    *count += 1;
                    if *count <= MOST_PLACES && !self.is_thread_local(&place) {
                        for encounter in self.body(function).encounters(&place, start) {
                            self.follow_access(
                                &place,
                                &encounter,
                                pointer.after(encounter.suspend),
                            );
                        }
                    }
                }
            }
        }
    }

    fn body(&mut self, function: Function) -> &Body {
        self.bodies.entry(function).or_insert_with(|| Body::of(function, self.suspends))
    }

    /// After a suspend, a thread-local holds what the new thread put there.
    fn is_thread_local(&self, place: &Place) -> bool {
        let root = place.root.as_instruction();
        place.root.is_thread_local() || root.is_some_and(|i| self.sources.named_by(i).is_some())
    }

    fn follow_use(&mut self, user: Instruction, operand: u32, offset: u64, pointer: Pointer) {
        let is_pointer = user.operand(operand).ty() == self.module.pointer();
        let result = Holder::Value(user.value(), offset);
        match (user.opcode(), pointer.age) {
            _ if thread::is_offset(user) => self.pending.push((result, pointer)),
            (Opcode::Phi | Opcode::Select, _) => self.pending.push((result, pointer.kept())),
            (Opcode::ExtractValue, _) => {
                if let Some(offset) = user.extracted_part(offset) {
                    self.pending.push((Holder::Value(user.value(), offset), pointer));
                }
            }
            (Opcode::Store, _) if operand == 0 => {
                self.store(user.operand(1), &[offset as i64], user, pointer.kept());
            }
            // The callers that would use it are in other files.
            (Opcode::Ret, Age::Stale(suspend))
                if is_pointer && pointer.function.call_sites().next().is_none() =>
            {
                self.report(user, pointer, suspend);
            }
            (Opcode::Ret, _) => {
                for (call, pointer) in self.leave(pointer.kept()) {
                    self.pending.push((Holder::Value(call.value(), offset), pointer));
                }
            }
            (_, Age::Stale(suspend))
                if is_pointer
                    && (thread::is_dereference(user, operand) || user.as_call().is_some()) =>
            {
                self.report(user, pointer, suspend);
            }
            _ if operand == 0 && is_pointer && returns_first_argument(user) => {
                self.pending.push((result, pointer.kept()));
            }
            _ => {
                let callee = user.as_call().and_then(Call::called_function);
                let defined = callee.filter(|callee| !callee.is_declaration());
                if let Some(parameter) = defined.and_then(|f| f.parameters().nth(operand as usize))
                {
                    self.enter(user, Holder::Value(parameter, offset), pointer.kept());
                }
            }
        }
    }

    fn report(&mut self, user: Instruction, pointer: Pointer, suspend: Instruction) {
        let Pointer { source, subject, .. } = pointer;
        self.faults.entry(user).or_insert(Fault { user, source, subject, suspend });
    }

    fn follow_access(&mut self, place: &Place, encounter: &Encounter, pointer: Pointer) {
        let Encounter { instruction, access, ref path, .. } = *encounter;
        match access {
            Access::Load { size } => {
                let word = self.module.size_of(self.module.pointer());
                if let [offset] = path[..]
                    && offset as u64 + word <= size
                {
                    self.pending.push((Holder::Value(instruction.value(), offset as u64), pointer));
                }
            }
            Access::CopyFrom { .. } => {
                self.store(instruction.operand(0), path, instruction, pointer);
            }
            Access::Lend { parameter } => {
                let place = Place { root: parameter, path: path.clone() };
                self.enter(instruction, Holder::Memory(place, None), pointer);
            }
            Access::Return => {
                let index =
                    pointer.function.parameters().position(|parameter| parameter == place.root);
                if index.is_some() || place.root.is_constant() {
                    for (call, pointer) in self.leave(pointer) {
                        let address = index
                            .map_or(Some(place.root), |index| call.arguments().get(index).copied());
                        address.inspect(|&address| {
                            self.store(address, path, call.instruction(), pointer);
                        });
                    }
                }
            }
            Access::Overwrite { .. } => {}
        }
    }

    /// From `instruction` on, the pointer is at the end of `path` from `address`.
    fn store(&mut self, address: Value, path: &[i64], instruction: Instruction, pointer: Pointer) {
        let start = self.body(pointer.function).places.at(address);
        let place = start.and_then(|start| start.follow(path));
        self.pending.extend(place.map(|place| (Holder::Memory(place, Some(instruction)), pointer)));
    }

    fn enter(&mut self, call: Instruction, holder: Holder, pointer: Pointer) {
        let call = call.as_call().expect("only a call has parameters");
        let function = call.called_function().expect("the call is direct");
        let count = self.calls_of.entry(function).or_default();
        if *count < MOST_CALLS {
            *count += usize::from(self.calls.insert((call, pointer.callers)));
        }
        let callers =
            self.calls.get_index_of(&(call, pointer.callers)).map_or(Callers::None, Callers::One);
        self.pending.push((holder, Pointer { function, callers, ..pointer }));
    }

    /// The calls that the pointer's function returns to, each with the pointer as it is there.
    fn leave(&self, pointer: Pointer) -> Vec<(Call, Pointer)> {
        let calls: Vec<(Call, Callers)> = match pointer.callers {
            Callers::All => {
                pointer.function.call_sites().map(|call| (call, Callers::All)).collect()
            }
            Callers::One(number) => vec![self.calls[number]],
            Callers::None => Vec::new(),
        };
        let at = |(call, callers): (Call, Callers)| {
            (call, Pointer { function: call.instruction().function(), callers, ..pointer })
        };
        calls.into_iter().map(at).collect()
    }
}
