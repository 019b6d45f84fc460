//! Frames that were not lowered, and so would run on after an unwind.
//!
//! A lowered file defines a *marker* symbol for each function that may unwind. A call to a function
//! that may lack one has a *fence*: if the linker finds no marker, the callee's name replaces the
//! takers for as long as it runs, and an unwind that would have to cross it stops the program.

use std::collections::{HashMap, HashSet};

use super::abi::{self, ACTIVE_HANDLERS};
use crate::analysis::group::group;
use crate::unwind::config::Config;
use crate::unwind::runtime::OUR_PREFIX;
use wasmlower_ir::{Builder, Call, Function, Module, Type, Value};

/// They run the program's handlers, and never return to a check.
const EXITS: [&str; 2] = ["exit", "quick_exit"];

/// A call through a pointer compares it with at most this many functions.
const MOST_POINTED_TO: usize = 64;

pub(super) struct Barriers {
    module: Module,
    checks_all: bool,
    /// The functions of other files whose address this one takes, by type.
    pointed_to: HashMap<Type, Vec<Function>>,
    /// For each of those types, what fences a call through a pointer.
    resolvers: HashMap<Type, Function>,
    names: HashMap<Function, Value>,
}

impl Barriers {
    pub(super) fn new(module: Module, config: &Config) -> Self {
        let (pointed_to, resolvers, names) = Default::default();
        Self { module, checks_all: config.checks_frames, pointed_to, resolvers, names }
    }

    /// Defines the markers of the functions that are about to be `lowered`.
    pub(super) fn begin(&mut self, lowered: &[Function]) {
        mark(self.module, lowered);
        let is_pointed_to =
            |&f: &Function| self.checks_all && is_elsewhere(f) && f.has_address_taken();
        let by_type = group(self.module.functions().filter(is_pointed_to).map(|f| (f.ty(), f)));
        self.pointed_to =
            by_type.into_iter().filter(|(_, all)| all.len() <= MOST_POINTED_TO).collect();
    }

    /// Fences `call`, which must not be an invoke, if it needs that. Tells whether it did.
    pub(super) fn surround(&mut self, call: Call) -> bool {
        let builder = Builder::before(call.instruction());
        let outer = match call.called_function() {
            Some(callee) if self.needs_barrier(callee) => {
                builder.call(abi::RAISE_BARRIER.get(self.module), &self.marker_and_name(callee))
            }
            None if self.may_point_elsewhere(call) => {
                builder.call(self.resolver(call), &[call.callee()])
            }
            _ => return false,
        };
        let next = call.next();
        ACTIVE_HANDLERS.set(&Builder::before(next), outer.value());
        true
    }

    /// Notices an unlowered caller that had no fence, if it calls again after an unwind.
    pub(super) fn check_entry(&mut self, function: Function) {
        if self.checks_all && (!function.value().is_discardable() || function.has_address_taken()) {
            let builder = Builder::before(function.hoist_allocas());
            builder.call(abi::CHECK_ENTRY.get(self.module), &[self.name_of(function)]);
        }
    }

    fn needs_barrier(&self, callee: Function) -> bool {
        if is_elsewhere(callee) {
            self.checks_all || callee.is_wasm_import() || EXITS.contains(&callee.name().as_str())
        } else {
            // The linker may take an inline function from any file that has a copy.
            self.checks_all && callee.value().has_comdat() && !callee.value().has_local_linkage()
        }
    }

    fn may_point_elsewhere(&self, call: Call) -> bool {
        let callee = call.callee();
        self.pointed_to.contains_key(&call.function_type())
            && callee.ty() == self.module.pointer()
            && !callee.is_inline_asm()
    }

    fn marker_and_name(&mut self, callee: Function) -> [Value; 2] {
        [self.module.optional_symbol(&abi::marker_of(callee.value())), self.name_of(callee)]
    }

    fn resolver(&mut self, call: Call) -> Function {
        let (module, ty) = (self.module, call.function_type());
        if let Some(&resolver) = self.resolvers.get(&ty) {
            return resolver;
        }
        let signature = module.address_int().function(&[module.pointer()], false);
        let resolver =
            call.instruction().function().add_helper(&format!("{OUR_PREFIX}fence"), signature);
        abi::mark_lowered(resolver);
        let builder = Builder::at_end(resolver.append_block(""));
        let pointer = resolver.parameters().next().expect("it has one");
        // Any other pointer passes, as it serves for a marker that is not null.
        let mut chosen: [Value; 2] = [pointer; 2];
        for callee in self.pointed_to[&ty].clone() {
            let (is_it, own) =
                (builder.equal(pointer, callee.value()), self.marker_and_name(callee));
            chosen = [0, 1].map(|index| builder.select(is_it, own[index], chosen[index]));
        }
        builder.ret(Some(builder.call(abi::RAISE_BARRIER.get(module), &chosen).value()));
        self.resolvers.insert(ty, resolver);
        resolver
    }

    fn name_of(&mut self, function: Function) -> Value {
        *self.names.entry(function).or_insert_with(|| {
            let name = abridge(&function.value().source_name());
            self.module.add_text(&format!("{OUR_PREFIX}name"), &name, abi::NAME_ALIGNMENT)
        })
    }
}

/// Whether the body that runs is another file's, and not the runtime's.
fn is_elsewhere(function: Function) -> bool {
    (function.is_declaration() || function.is_only_for_inlining())
        && !function.is_intrinsic()
        && !abi::is_runtime(function)
}

/// Leaves out template arguments, which can be most of a debug build's data.
pub(super) fn abridge(name: &str) -> String {
    let Some((start, _)) = name.split_once('<') else { return name.to_owned() };
    match name.rsplit_once(">::") {
        Some((_, member)) => {
            format!("{start}<...>::{}", member.split('<').next().unwrap_or(member))
        }
        None => start.to_owned(),
    }
}

/// Markers cost a linked program nothing unless it checks frames.
fn mark(module: Module, lowered: &[Function]) {
    let emitted = lowered.iter().filter(|f| !f.is_only_for_inlining()).map(|f| f.value());
    let bodies: HashSet<Value> = emitted.clone().collect();
    let aliases = module.aliases().filter(|alias| bodies.contains(&alias.without_alias()));
    for function in emitted.chain(aliases).filter(|function| !function.has_local_linkage()) {
        module.add_marker(&abi::marker_of(function), function.without_alias());
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn abridges_templates() {
        assert_eq!(super::abridge("ns::plain"), "ns::plain");
        assert_eq!(super::abridge("sort<vector<int>>"), "sort");
        assert_eq!(super::abridge("map<int, set<int>>::find<long>"), "map<...>::find");
    }
}
