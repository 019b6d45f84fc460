//! The names of functions. The module need not be valid.

use std::borrow::Cow;

use wasmparser::{BinaryReader, Parser, Payload};

use crate::debug::names;

/// For a message: by its name if the module has that, and otherwise by its index.
pub(crate) fn describe(module: &[u8], function: u32) -> String {
    match function_names(module).find(|(index, _)| *index == function) {
        Some((_, name)) => format!("`{name}`"),
        None => format!("function {function}"),
    }
}

pub(crate) fn function_names(module: &[u8]) -> impl Iterator<Item = (u32, Cow<'_, str>)> {
    let sections = Parser::new(0).parse_all(module).map_while(Result::ok);
    let lists = sections.filter_map(|payload| match payload {
        Payload::CustomSection(section) if section.name() == names::SECTION => {
            names::of_functions(BinaryReader::new(section.data(), 0)).ok()
        }
        _ => None,
    });
    lists.flatten().map(|(function, name)| (function, String::from_utf8_lossy(name)))
}
