//! Branch hints, and the other sections that annotate single instructions in the same format.

use std::collections::BTreeMap;

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, Result};

use crate::module::{Module, encoded};
use crate::moves::{Moves, Placement};

pub(crate) const PREFIX: &str = "metadata.code.";

pub(crate) fn rewrite(module: &Module, moves: &Moves, old: &[u8]) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(old, 0);
    let mut functions: BTreeMap<u32, Vec<(u32, &[u8])>> = BTreeMap::new();
    for _ in 0..reader.read_var_u32()? {
        let body = (reader.read_var_u32()? as usize).checked_sub(module.imports.len());
        for _ in 0..reader.read_var_u32()? {
            let (offset, length) = (reader.read_var_u32()?, reader.read_var_u32()?);
            let annotation = reader.read_bytes(length as usize)?;
            for placement in body.and_then(|body| moves.of_body(body)).unwrap_or_default() {
                if let Some(offset) = new_offset(module, placement, offset) {
                    let function = module.renumbering.function(placement.function);
                    functions.entry(function).or_default().push((offset, annotation));
                }
            }
        }
    }

    let mut new = encoded(functions.len());
    for (function, annotations) in functions {
        function.encode(&mut new);
        annotations.len().encode(&mut new);
        for (offset, annotation) in annotations {
            offset.encode(&mut new);
            annotation.encode(&mut new);
        }
    }
    Ok(new)
}

/// `None` if the instruction is gone, or a pass has made another of it. Offset 0 is the whole function.
fn new_offset(module: &Module, placement: &Placement, old_offset: u32) -> Option<u32> {
    if old_offset == 0 {
        return Some(0);
    }
    let old = placement.old.start.checked_add(old_offset)?;
    let new_offset = placement.exact_start_of(old)? - placement.new.start;
    let opcode = module.code(placement.function).bytes.get(new_offset as usize)?;
    (*opcode == module.input[module.old_code_start + old as usize]).then_some(new_offset)
}
