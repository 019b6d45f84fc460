//! The `name` section. A name is kept as bytes, because wasm-ld writes ones that are not UTF-8.

use std::borrow::Cow;

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, Result};

use crate::describe::{FUNCTIONS, read};
use crate::module::{Module, encoded};

/// Its other subsections.
const LOCALS: u8 = 2;
const LABELS: u8 = 3;
const GLOBALS: u8 = 7;
const TAGS: u8 = 11;

/// Names the added functions. Labels are numbered by their order, so an edited function loses their names.
pub(crate) fn rewrite(module: &Module, old: &[u8]) -> Result<Vec<u8>> {
    let (mut reader, mut new, numbers) = (BinaryReader::new(old, 0), vec![], &module.renumbering);
    let is_unedited = |function: u32| {
        module.defined_functions().contains(&function)
            && matches!(module.code(function).bytes, Cow::Borrowed(_))
    };
    while !reader.eof() {
        let (id, mut contents) = (reader.read_u8()?, reader.read_reader()?);
        let contents = match id {
            FUNCTIONS => {
                let first_added = (module.imports.len() + module.old_ranges.len()) as u32;
                let added = module.added_functions.iter().map(|added| added.name.as_bytes());
                let all = read(&mut contents)?.into_iter().chain((first_added..).zip(added));
                write(all.filter_map(|(f, name)| Some((numbers.kept_function(f)?, encoded(name)))))
            }
            LOCALS | LABELS => {
                let mut lists: Vec<(u32, Vec<u8>)> = Vec::new();
                for _ in 0..contents.read_var_u32()? {
                    let (function, names) = (contents.read_var_u32()?, read(&mut contents)?);
                    let list = write(names.into_iter().map(|(at, name)| (at, encoded(name))));
                    let is_kept = id == LOCALS || is_unedited(function);
                    lists.extend(
                        numbers.kept_function(function).filter(|_| is_kept).zip(Some(list)),
                    );
                }
                write(lists)
            }
            GLOBALS => write(
                read(&mut contents)?
                    .into_iter()
                    .map(|(g, name)| (numbers.global(g), encoded(name))),
            ),
            TAGS if numbers.removes_exceptions() => continue,
            _ => contents.read_bytes(contents.bytes_remaining())?.to_vec(),
        };
        new.push(id);
        contents.encode(&mut new);
    }
    Ok(new)
}

fn write(entries: impl IntoIterator<Item = (u32, Vec<u8>)>) -> Vec<u8> {
    let entries: Vec<Vec<u8>> =
        entries.into_iter().map(|(index, entry)| [encoded(index), entry].concat()).collect();
    [encoded(entries.len()), entries.concat()].concat()
}
