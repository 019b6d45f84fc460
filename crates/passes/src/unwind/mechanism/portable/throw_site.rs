//! Records the source name of each thrown type and the place of the throw, which the runtime prints
//! for an uncaught exception. A demangler in the program would be larger than all these strings.

use std::collections::HashMap;

use super::abi::{self, THROW_SITE};
use super::barriers::abridge;
use wasmlower_ir::{Builder, Call, Function, Location, Module, Value};

/// The module's descriptions and their texts, each made once.
#[derive(Default)]
pub(super) struct ThrowSites {
    sites: HashMap<[Value; 2], Value>,
    texts: HashMap<String, Value>,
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
            let fields = [ty, self.text(module, place_of(call))];
            let table = || module.add_table("wasmlower.throw_site", &fields);
            let site = *self.sites.entry(fields).or_insert_with(table);
            THROW_SITE.set(&Builder::before(call.instruction()), site);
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

fn place_of(call: Call) -> String {
    let function = abridge(&call.block().function().value().source_name());
    match Location::of(call.instruction()).file_and_line() {
        Some((file, line)) => format!("{function}, at {file}:{line}"),
        None => function,
    }
}
