//! Stops an unwind that would return into a function that was not lowered.
//!
//! Such a function has no checks, so it would keep running as if its callee had returned normally.
//! To detect it, a lowered file defines a *marker* symbol for each function that may unwind, and a
//! caller refers to that symbol weakly. If the marker is null at run time, the caller raises an
//! *unlowered-frame barrier*: it replaces the active handlers by the callee's name until the call
//! returns. An unwind that starts during the call then sees no handler beyond the barrier, so the
//! runtime stops the program and prints that name.
//!
//! Direct calls of `exit`, and of imports other than WASI's, get this code under `Config::guards_host`.
//! Other calls get it under `Config::checks_frames`. Inline assembly that goes on after a call gets a
//! barrier in any case, because its check can only follow the whole statement.

use std::collections::{HashMap, HashSet};

use super::abi::{self, ACTIVE_HANDLERS};
use crate::analysis::group::group;
use crate::unwind::config::Config;
use crate::unwind::runtime::OUR_PREFIX;
use wasmlower_ir::{Builder, Call, Function, Module, Type, Value};

/// These call the program's exit handlers and never return, so no check would see an unwind.
const EXITS: [&str; 2] = ["exit", "quick_exit"];

/// An indirect call compares its callee with at most this many functions. If more have its type, it
/// gets no barrier.
const MOST_POINTED_TO: usize = 64;

pub(super) struct Barriers {
    module: Module,
    checks_all: bool,
    guards_host: bool,
    /// The functions of other files whose address this one takes, by type.
    pointed_to: HashMap<Type, Vec<Function>>,
    /// For each of those types, the helper that raises the barrier for an indirect call.
    resolvers: HashMap<Type, Function>,
    names: HashMap<Function, Value>,
}

impl Barriers {
    pub(super) fn new(module: Module, config: &Config) -> Self {
        let (pointed_to, resolvers, names) = Default::default();
        let (checks_all, guards_host) = (config.checks_frames, config.guards_host);
        Self { module, checks_all, guards_host, pointed_to, resolvers, names }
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

    /// Adds the barrier code around `call` if it needs it, and returns whether it did. `call` must
    /// not be an invoke.
    pub(super) fn surround(&mut self, call: Call) -> bool {
        let builder = Builder::before(call.instruction());
        let outer = match call.called_function() {
            Some(callee) if self.needs_barrier(callee) => {
                builder.call(abi::RAISE_BARRIER.get(self.module), &self.marker_and_name(callee))
            }
            None if self.may_point_elsewhere(call) => {
                builder.call(self.resolver(call), &[call.callee()])
            }
            None if call.callee().asm_text().is_some_and(|text| goes_on_after_call(&text)) => {
                let function = abridge(&builder.function().value().source_name());
                let text = format!(" the assembly in `{function}`, which goes on after its call");
                let name =
                    self.module.add_text(&format!("{OUR_PREFIX}name"), &text, abi::NAME_ALIGNMENT);
                builder.call(abi::RAISE_BARRIER.get(self.module), &[name.ty().zero(), name])
            }
            _ => return false,
        };
        let next = call.next();
        ACTIVE_HANDLERS.set(&Builder::before(next), outer.value());
        true
    }

    /// Makes `function` stop the program if it is entered during an unwind. This detects an
    /// unlowered caller that had no barrier, provided that it calls lowered code again.
    pub(super) fn check_entry(&mut self, function: Function) {
        if self.checks_all && (!function.value().is_discardable() || function.has_address_taken()) {
            let builder = Builder::before(function.hoist_allocas());
            builder.call(abi::CHECK_ENTRY.get(self.module), &[self.name_of(function)]);
        }
    }

    fn needs_barrier(&self, callee: Function) -> bool {
        if is_elsewhere(callee) {
            let leaves = callee.is_wasm_import() || EXITS.contains(&callee.name().as_str());
            self.checks_all || (self.guards_host && leaves)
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
        // Any other callee acts as its own non-null marker, and so raises no barrier.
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

/// Whether more follows a call in this assembly than the moving of values.
fn goes_on_after_call(assembly: &str) -> bool {
    let lines = assembly.lines().filter_map(|line| line.split('#').next());
    let mut mnemonics =
        lines.flat_map(|line| line.split(';')).filter_map(|s| s.split_whitespace().next());
    let is_harmless = |mnemonic: &str| {
        ["local.", "end_", "drop", "nop", "."].iter().any(|start| mnemonic.starts_with(start))
            || mnemonic.ends_with(".const")
    };
    mnemonics.any(|mnemonic| mnemonic.contains("call")) && !mnemonics.all(is_harmless)
}

/// Whether `function` is an import of WASI's, from which no host calls the program.
pub(super) fn is_wasi(function: Function) -> bool {
    let module =
        function.text_attribute("wasm-import-module").filter(|_| function.is_declaration());
    module.is_some_and(|name| name == "wasi_snapshot_preview1" || name.starts_with("wasi:"))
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

/// Defines the markers. The linker discards those to which no barrier refers.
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
    fn sees_what_follows_a_call() {
        let goes_on = super::goes_on_after_call;
        assert!(!goes_on("i32.store 0\ncall f # i32.store\n local.set $0\n"));
        assert!(goes_on("call f\ni32.const 8\ni32.load 0"));
        assert!(goes_on("call_indirect () -> (); call g"));
    }

    #[test]
    fn abridges_templates() {
        assert_eq!(super::abridge("ns::plain"), "ns::plain");
        assert_eq!(super::abridge("sort<vector<int>>"), "sort");
        assert_eq!(super::abridge("map<int, set<int>>::find<long>"), "map<...>::find");
    }
}
