//! The input's DWARF.

use std::convert::Infallible;
use std::ops::Range;

use gimli::{EndianSlice, LittleEndian};

use crate::module::Module;

pub(super) type Reader<'a> = EndianSlice<'a, LittleEndian>;

pub(super) fn load<'a>(module: &'a Module) -> gimli::Dwarf<Reader<'a>> {
    let Ok(dwarf) = gimli::Dwarf::load(|id| {
        let data = module.custom_sections(id.name()).next().unwrap_or_default();
        Ok::<_, Infallible>(Reader::new(data, LittleEndian))
    });
    dwarf
}

/// `None` for code that a tool has deleted. wasm-ld gives that the address -1 or -2, and Binaryen 0.
pub(super) fn live(start: u64, end: u64) -> Option<Range<u32>> {
    let range = u32::try_from(start).ok()?..u32::try_from(end).ok()?;
    (1..u32::MAX - 1).contains(&range.start).then_some(range)
}
