//! Frames that were not lowered, and so would run on after an unwind.
//!
//! A lowered file defines a *marker* symbol for each function that may unwind. A call to a function
//! that may lack one has a *fence*: if the linker finds no marker, the callee's name replaces the
//! takers for as long as it runs, and an unwind that would have to cross it stops the program.

use std::collections::{HashMap, HashSet};

use super::abi::{self, TAKERS};
use crate::analysis::group::group;
use crate::ir::{Builder, Call, Function, Module, Type, Value};
use crate::passes::ehsjlj::config::Config;
use crate::passes::ehsjlj::runtime::OUR_PREFIX;

/// They run the program's handlers, and never return to a check.
const EXITS: [&str; 2] = ["exit", "quick_exit"];

pub(super) struct Foreign {
    module: Module,
    checks_all: bool,
    /// The functions of other files whose address this one takes, by type.
    pointed_to: HashMap<Type, Vec<Function>>,
    /// For each of those types, what gives the takers for a call through a pointer.
    resolvers: HashMap<Type, Function>,
    names: HashMap<Function, Value>,
}

impl Foreign {
    /// Defines the markers of `lowered`.
    pub(super) fn new(module: Module, config: &Config, lowered: &[Function]) -> Self {
        mark(module, lowered);
        let checks_all = config.checks_frames;
        let is_pointed_to = |&f: &Function| checks_all && is_elsewhere(f) && is_used_as_value(f);
        let by_type = group(module.functions().filter(is_pointed_to).map(|f| (f.ty(), f)));
        let pointed_to = by_type.into_iter().collect();
        Self { module, checks_all, pointed_to, resolvers: HashMap::new(), names: HashMap::new() }
    }

    /// Fences `call` if it needs that. It must not be an invoke.
    pub(super) fn fence(&mut self, call: Call) {
        let builder = Builder::before(call.instruction());
        let outer: Value;
        let inner = match call.called_function() {
            Some(callee) if self.needs_fence(callee) => {
                outer = TAKERS.get(&builder);
                self.takers_within(&builder, callee, outer)
            }
            None if self.may_point_elsewhere(call) => {
                outer = TAKERS.get(&builder);
                builder.call(self.resolver(call), &[call.callee(), outer]).value()
            }
            _ => return,
        };
        TAKERS.set(&builder, inner);
        let next = call.instruction().next().expect("a call does not end a block");
        TAKERS.set(&Builder::before(next), outer);
    }

    /// Notices an unlowered caller that had no fence, if it calls again after an unwind.
    pub(super) fn check_entry(&mut self, function: Function) {
        if self.checks_all && (!function.value().is_discardable() || function.has_address_taken()) {
            let builder = Builder::before(function.hoist_allocas());
            builder.call(abi::CHECK_ENTRY.get(self.module), &[self.name_of(function)]);
        }
    }

    fn needs_fence(&self, callee: Function) -> bool {
        let is_import = || {
            ["wasm-import-name", "wasm-import-module"]
                .iter()
                .any(|key| callee.text_attribute(key).is_some())
        };
        is_elsewhere(callee)
            && (self.checks_all || is_import() || EXITS.contains(&callee.name().as_str()))
    }

    fn may_point_elsewhere(&self, call: Call) -> bool {
        let callee = call.callee();
        self.pointed_to.contains_key(&call.function_type())
            && callee.ty() == self.module.pointer()
            && !callee.is_inline_asm()
    }

    fn takers_within(&mut self, builder: &Builder, callee: Function, outer: Value) -> Value {
        let marker = self.module.optional_symbol(&abi::marker_of(callee.value()));
        let name = builder.cast(self.name_of(callee), outer.ty());
        builder.select(builder.is_zero(marker), name, outer)
    }

    fn resolver(&mut self, call: Call) -> Function {
        let (module, ty) = (self.module, call.function_type());
        if let Some(&resolver) = self.resolvers.get(&ty) {
            return resolver;
        }
        let takers = module.address_int();
        let signature = takers.function(&[module.pointer(), takers], false);
        let resolver =
            call.instruction().function().add_helper(&format!("{OUR_PREFIX}fence"), signature);
        resolver.set_text_attribute(super::LOWERED, "");
        let builder = Builder::at_end(resolver.append_block(""));
        let parameters: Vec<Value> = resolver.parameters().collect();
        let (pointer, outer) = (parameters[0], parameters[1]);
        let inner = self.pointed_to[&ty].clone().into_iter().fold(outer, |otherwise, callee| {
            let within = self.takers_within(&builder, callee, outer);
            builder.select(builder.equal(pointer, callee.value()), within, otherwise)
        });
        builder.ret(Some(inner));
        self.resolvers.insert(ty, resolver);
        resolver
    }

    fn name_of(&mut self, function: Function) -> Value {
        *self.names.entry(function).or_insert_with(|| {
            let name = function.value().source_name();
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

/// A personality is neither called nor linked.
fn is_used_as_value(function: Function) -> bool {
    let is_personality = function.value().users().into_iter().any(|u| u.as_function().is_some());
    function.has_address_taken() && !is_personality
}

/// Markers are names for one byte, so they cost a linked program nothing unless it checks frames.
fn mark(module: Module, lowered: &[Function]) {
    let emitted = lowered.iter().filter(|f| !f.is_only_for_inlining()).map(|f| f.value());
    let bodies: HashSet<Value> = emitted.clone().collect();
    let aliases = module.aliases().filter(|alias| bodies.contains(&alias.without_alias()));
    let visible: Vec<Value> = emitted.chain(aliases).filter(|f| !f.has_local_linkage()).collect();
    let mut byte: Option<Value> = None;
    for function in visible {
        let byte =
            *byte.get_or_insert_with(|| module.add_text(&format!("{OUR_PREFIX}marker"), "", 1));
        module.add_weak_alias(&abi::marker_of(function), byte);
    }
}
