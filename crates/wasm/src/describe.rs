//! The names of functions. The module need not be valid.

use std::borrow::Cow;

use wasmparser::{BinaryReader, Parser, Payload, Result};

pub(crate) const SECTION: &str = "name";
/// A subsection of that.
pub(crate) const FUNCTIONS: u8 = 1;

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
        Payload::CustomSection(section) if section.name() == SECTION => {
            of_functions(BinaryReader::new(section.data(), 0)).ok()
        }
        _ => None,
    });
    lists.flatten().map(|(function, name)| (function, String::from_utf8_lossy(name)))
}

type Names<'a> = Vec<(u32, &'a [u8])>;

fn of_functions(mut section: BinaryReader) -> Result<Names> {
    loop {
        if let (FUNCTIONS, mut contents) = (section.read_u8()?, section.read_reader()?) {
            return read(&mut contents);
        }
    }
}

pub(crate) fn read<'a>(reader: &mut BinaryReader<'a>) -> Result<Names<'a>> {
    let naming = |reader: &mut BinaryReader<'a>| {
        let (index, length) = (reader.read_var_u32()?, reader.read_var_u32()?);
        Ok((index, reader.read_bytes(length as usize)?))
    };
    (0..reader.read_var_u32()?).map(|_| naming(reader)).collect()
}
