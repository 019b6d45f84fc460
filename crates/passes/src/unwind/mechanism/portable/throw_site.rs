//! Records the source name of each thrown type and the place of the throw, which the runtime prints
//! for an uncaught exception. A demangler in the program would be larger than all these strings.
//!
//! The place of a throw inside the C++ library says little. So the program's call of a function that is
//! known for throwing records its own place too.

use std::collections::HashMap;

use super::abi::{self, LIBRARY_CALLER, THROW_SITE};
use super::barriers::abridge;
use wasmlower_ir::{Block, Builder, Call, Function, Location, Module, Value};

/// The library's functions that throw for a bad argument, by the last part of their names. Each other one
/// would cost code at many calls that never throw.
const FALLIBLE: [&str; 14] = [
    "at",
    "value",
    "get",
    "substr",
    "any_cast",
    "basic_regex",
    "stoi",
    "stol",
    "stoll",
    "stoul",
    "stoull",
    "stof",
    "stod",
    "stold",
];
/// Every growing container calls these helpers, which throw only for want of memory.
const FOR_MEMORY: [&str; 3] =
    ["__throw_length_error", "__throw_bad_alloc", "__throw_bad_array_new_length"];

/// The module's descriptions and their texts, each made once.
#[derive(Default)]
pub(super) struct ThrowSites {
    sites: HashMap<[Value; 2], Value>,
    texts: HashMap<String, Value>,
    /// For each callee so far, whether it is a function of the library that is known for throwing.
    is_fallible: HashMap<Function, bool>,
}

impl ThrowSites {
    pub(super) fn describe_all(&mut self, function: Function) {
        let makes_exception = |call: &Call| {
            let callee = call.called_function().filter(|callee| callee.is_declaration());
            callee.is_some_and(|callee| abi::MAKE_EXCEPTION.contains(&callee.name().as_str()))
        };
        let module = function.module();
        for call in Vec::from_iter(function.calls().filter(makes_exception)) {
            let ty = call.arguments().get(1).copied().and_then(type_name);
            let ty = ty.map_or(module.pointer().zero(), |name| self.text(module, name));
            let fields = [ty, self.text(module, place_of(call, Location::of(call.instruction())))];
            let table = || module.add_table("wasmlower.throw_site", &fields);
            let site = *self.sites.entry(fields).or_insert_with(table);
            THROW_SITE.set(&Builder::before(call.instruction()), site);
        }
        // There the engine prints a backtrace, and the runtime may be an earlier release's.
        if !module.targets_emscripten() {
            self.describe_library_calls(function);
        }
    }

    fn describe_library_calls(&mut self, function: Function) {
        let is_fallible = |call: &Call| {
            let callee = call
                .called_function()
                .filter(|_| !call.has_flag("nounwind") && !call.is_must_tail());
            callee.is_some_and(|f| *self.is_fallible.entry(f).or_insert_with(|| is_fallible(f)))
        };
        let calls: Vec<Call> = function.calls().filter(is_fallible).collect();
        if calls.is_empty() || name_in_library(function).is_some() {
            return;
        }
        let module = function.module();
        for call in calls {
            let place =
                self.text(module, place_of(call, Location::of(call.instruction()).outermost()));
            LIBRARY_CALLER.set(&Builder::before(call.instruction()), place);
            // If it throws, the runtime clears the global.
            if !call.has_flag("noreturn") {
                let next = call.normal_destination().and_then(Block::first_insertion_point);
                let next = next.unwrap_or_else(|| call.next());
                LIBRARY_CALLER.set(&Builder::before(next), place.ty().zero());
            }
        }
    }

    fn text(&mut self, module: Module, text: String) -> Value {
        *self
            .texts
            .entry(text)
            .or_insert_with_key(|text| module.add_text("wasmlower.text", text, 1))
    }
}

/// `None` where the optimiser has merged the throws of several types.
fn type_name(type_info: Value) -> Option<String> {
    Some(type_info.source_name().strip_prefix("typeinfo for ")?.to_owned())
}

fn name_in_library(function: Function) -> Option<String> {
    let name = function.name().contains("St").then(|| abridge(&function.value().source_name()));
    name.filter(|name| name.starts_with("std::"))
}

fn is_fallible(function: Function) -> bool {
    let Some(name) = name_in_library(function) else { return false };
    // A tag such as `[abi:ne220100]` may follow.
    let last = name.rsplit("::").next().and_then(|last| last.split('[').next()).unwrap_or(&name);
    FALLIBLE.contains(&last)
        || (last.starts_with("__throw_") && !FOR_MEMORY.contains(&last))
        || (name.contains("::filesystem::__") && function.is_declaration())
}

fn place_of(call: Call, location: Location) -> String {
    let mut function = abridge(&call.block().function().value().source_name());
    if function == "__main_argc_argv" {
        function = "main".to_owned();
    }
    match location.file_and_line() {
        Some((file, line)) => format!("{function}, at {file}:{line}"),
        None => function,
    }
}
