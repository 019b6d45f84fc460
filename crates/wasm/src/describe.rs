//! Names a function in a message.

use wasmparser::{KnownCustom, Name, Parser, Payload};

/// By its name if the module has that, and otherwise by its index. The module need not be valid.
pub(crate) fn describe(module: &[u8], function: u32) -> String {
    let sections = Parser::new(0).parse_all(module).map_while(Result::ok);
    let subsections = sections.filter_map(|payload| match payload {
        Payload::CustomSection(section) => match section.as_known() {
            KnownCustom::Name(subsections) => Some(subsections.map_while(Result::ok)),
            _ => None,
        },
        _ => None,
    });
    let lists = subsections.flatten().filter_map(|subsection| match subsection {
        Name::Function(names) => Some(names.into_iter().map_while(Result::ok)),
        _ => None,
    });
    match lists.flatten().find(|naming| naming.index == function) {
        Some(naming) => format!("`{}`", naming.name),
        None => format!("function {function}"),
    }
}
