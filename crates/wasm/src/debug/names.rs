//! The `name` section.

use std::borrow::Cow;

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, IndirectNameMap, Result};

use crate::module::{Module, encoded};

pub(crate) const SECTION: &str = "name";

/// Its subsections.
const FUNCTIONS: u8 = 1;
const LABELS: u8 = 3;

/// Names the added functions. Labels are numbered by their order, so an edited function loses their names.
pub(crate) fn extend(module: &Module, old: &[u8]) -> Result<Vec<u8>> {
    let (mut reader, mut new) = (BinaryReader::new(old, 0), Vec::new());
    while !reader.eof() {
        let (id, mut contents) = (reader.read_u8()?, reader.read_reader()?);
        new.push(id);
        match id {
            FUNCTIONS => with_added_functions(module, contents)?.encode(&mut new),
            LABELS => without_edited_functions(module, contents)?.encode(&mut new),
            _ => contents.read_bytes(contents.bytes_remaining())?.encode(&mut new),
        }
    }
    Ok(new)
}

/// The old names are not decoded, because wasm-ld writes ones that are not UTF-8.
fn with_added_functions(module: &Module, mut old: BinaryReader) -> Result<Vec<u8>> {
    let mut new = encoded(old.read_var_u32()? as usize + module.added_functions.len());
    new.extend(old.read_bytes(old.bytes_remaining())?);
    for (added, function) in
        module.added_functions.iter().zip(module.imports.len() + module.old_ranges.len()..)
    {
        function.encode(&mut new);
        added.name.encode(&mut new);
    }
    Ok(new)
}

fn without_edited_functions(module: &Module, old: BinaryReader) -> Result<Vec<u8>> {
    let mut new = wasm_encoder::IndirectNameMap::new();
    for function in IndirectNameMap::new(old)? {
        let (function, mut labels) = (function?, wasm_encoder::NameMap::new());
        if module.defined_functions().contains(&function.index)
            && matches!(module.code(function.index).bytes, Cow::Borrowed(_))
        {
            for label in function.names {
                label.map(|label| labels.append(label.index, label.name))?;
            }
            new.append(function.index, &labels);
        }
    }
    Ok(encoded(new))
}
