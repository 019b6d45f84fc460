//! DWARF, which gimli reads and writes again. We give it each address of code.
//!
//! Locals keep their numbers, so a variable's location changes only in where it holds. A copy
//! of a function gets a copy of its lines and of its entries. The indices of names and addresses are left
//! out, as a debugger can make them again.

mod entries;
mod input;
mod lines;

use std::convert::Infallible;

use anyhow::{Result, bail};
use gimli::write::{EndianVec, Sections};
use gimli::{LittleEndian, UnitType};
use wasm_encoder::CustomSection;

use self::input::load;
use crate::module::Module;
use crate::moves::Moves;

pub(crate) const PREFIX: &str = ".debug_";

/// Why the module's DWARF cannot be written again, if there is such a reason.
pub(crate) fn obstacle(module: &Module) -> Option<&'static str> {
    let has = |name: &str| module.custom_sections(name).next().is_some();
    let dwarf = load(module);
    let headers: Vec<_> = dwarf.units().map_while(Result::ok).collect();
    let is_type = |kind: UnitType<usize>| matches!(kind, UnitType::Type { .. });
    if has(".debug_macinfo") || has(".debug_macro") {
        Some("we cannot correct its macros; compile it without -fdebug-macro")
    } else if has(".debug_types") || headers.iter().any(|header| is_type(header.type_())) {
        Some("we cannot correct its type units; compile it without -fdebug-types-section")
    } else if headers
        .iter()
        .any(|&header| dwarf.unit(header).is_ok_and(|unit| unit.dwo_id.is_some()))
    {
        Some("part of it is in other files; compile it without -gsplit-dwarf and -gmodules")
    } else {
        None
    }
}

/// The sections that replace all of the module's DWARF.
pub(crate) fn rewrite(module: &Module, moves: &Moves) -> Result<Vec<CustomSection<'static>>> {
    if let Some(obstacle) = obstacle(module) {
        bail!(obstacle);
    }
    let (old, mut new) = (load(module), gimli::write::Dwarf::new());
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    let mut units = new.convert(&old)?;
    while let Some((mut unit, root)) = units.read_unit()? {
        lines::convert(&mut unit, moves)?;
        entries::convert(&mut unit, root, moves, &module.renumbering)?;
        unit.write(&mut sections)?;
    }
    new.write(&mut sections)?;

    let mut written: Vec<CustomSection> = Vec::new();
    sections.for_each_mut(|id, data| {
        let section = CustomSection { name: id.name().into(), data: data.take().into() };
        written.extend(Some(section).filter(|section| !section.data.is_empty()));
        Ok::<_, Infallible>(())
    })?;
    Ok(written)
}
