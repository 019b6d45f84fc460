//! A unit's entries, with their ranges of code and their lists of locations.

use std::ops::Range;

use anyhow::Result;
use gimli::write::{
    Address, AttributeValue, ConvertUnit, ConvertUnitEntry, Location, LocationList, RangeList,
    UnitEntryId,
};
use gimli::{Attribute, DwAt, Expression, Operation, UnitOffset, constants as dw};

use super::input::{Reader, live};
use crate::moves::{Moves, Placement};
use crate::renumbering::Renumbering;

type Entry<'a, 'b> = ConvertUnitEntry<'a, Reader<'b>>;

/// Which of the functions that have some old code an entry is to describe.
#[derive(Clone, Copy)]
enum Scope<'a> {
    /// For the unit itself.
    All,
    Originals,
    Copy(&'a Placement<'a>),
}

struct Converter<'a, 'u, 'b> {
    unit: &'a mut ConvertUnit<'u, Reader<'b>>,
    moves: &'a Moves<'a>,
    numbers: &'a Renumbering,
    scope: Scope<'a>,
}

pub(super) fn convert<'u, 'b>(
    unit: &mut ConvertUnit<'u, Reader<'b>>,
    mut entry: Entry<'u, 'b>,
    moves: &Moves,
    numbers: &Renumbering,
) -> Result<()> {
    let root = unit.unit.root();
    let mut converter = Converter { unit, moves, numbers, scope: Scope::All };
    converter.attributes(root, &entry)?;

    converter.scope = Scope::Originals;
    let mut copies: Vec<(UnitOffset, UnitEntryId, &Placement)> = Vec::new();
    while let Some(reserved) = converter.unit.read_entry(&mut entry)? {
        let id = converter.unit.add_entry(reserved, &entry);
        converter.attributes(id, &entry)?;
        if entry.tag == dw::DW_TAG_subprogram
            && let Some(old) = old_ranges(&entry)?.first()
            && let Some([_, others @ ..]) = moves.at(old.start)
        {
            copies.extend(
                others.iter().map(|copy| (entry.offset, entry.parent.unwrap_or(root), copy)),
            );
        }
    }
    for (subprogram, parent, copy) in copies {
        converter.scope = Scope::Copy(copy);
        converter.copy_tree(subprogram, parent)?;
    }
    Ok(())
}

impl<'a, 'b> Converter<'a, '_, 'b> {
    /// What these entries refer to, such as a type, is not copied.
    fn copy_tree(&mut self, top: UnitOffset, parent: UnitEntryId) -> Result<()> {
        let unit = self.unit.read_unit;
        let (mut cursor, mut parents) = (unit.entries_at_offset(top)?, vec![parent]);
        while let Some(old) = cursor.next_dfs()?.filter(|old| old.offset == top || old.depth > 0) {
            let mut entry = Entry::read(unit, old.offset)?;
            parents.truncate(old.depth as usize + 1);
            entry.parent = parents.last().copied();
            let id = self.unit.add_entry(None, &entry);
            self.attributes(id, &entry)?;
            parents.push(id);
        }
        Ok(())
    }

    fn attributes(&mut self, id: UnitEntryId, entry: &Entry<'_, 'b>) -> Result<()> {
        let has_extent = entry.has_attr(dw::DW_AT_high_pc) || entry.has_attr(dw::DW_AT_ranges);
        if has_extent {
            for (name, value) in self.extent(entry)? {
                self.unit.unit.get_mut(id).set(name, value);
            }
        }
        for attribute in &entry.attrs {
            let value = match attribute.name() {
                dw::DW_AT_low_pc | dw::DW_AT_high_pc | dw::DW_AT_ranges if has_extent => None,
                // This promises an index that is left out.
                dw::DW_AT_GNU_pubnames => None,
                dw::DW_AT_low_pc
                | dw::DW_AT_entry_pc
                | dw::DW_AT_call_pc
                | dw::DW_AT_call_return_pc => self.place(entry, attribute)?,
                _ => Some(self.other(entry, attribute)?),
            };
            value
                .into_iter()
                .for_each(|value| self.unit.unit.get_mut(id).set(attribute.name(), value));
        }
        Ok(())
    }

    /// The attributes that say which code an entry covers.
    fn extent(&mut self, entry: &Entry<'_, 'b>) -> Result<Vec<(DwAt, AttributeValue)>> {
        let new: Vec<Range<u32>> =
            old_ranges(entry)?.iter().flat_map(|old| self.ranges(old)).collect();
        let low_pc =
            |address: u64| (dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(address)));
        let high_pc = |length: usize| (dw::DW_AT_high_pc, AttributeValue::Data4(length as u32));
        Ok(match (self.scope, &new[..]) {
            (Scope::Originals | Scope::Copy(_), []) => vec![low_pc(self.tombstone()), high_pc(0)],
            (Scope::Originals | Scope::Copy(_), [only]) => {
                vec![low_pc(only.start.into()), high_pc(only.len())]
            }
            _ => {
                let list = new
                    .iter()
                    .map(bounds)
                    .map(|(begin, end)| gimli::write::Range::StartEnd { begin, end });
                let list = self.unit.unit.ranges.add(RangeList(list.collect()));
                // The lists of the unit count from this.
                let base = matches!(self.scope, Scope::All).then(|| low_pc(0));
                base.into_iter()
                    .chain([(dw::DW_AT_ranges, AttributeValue::RangeListRef(list))])
                    .collect()
            }
        })
    }

    /// For an attribute that is one address of code. `None` if it is relative to another.
    fn place(
        &self,
        entry: &Entry<'_, 'b>,
        attribute: &Attribute<Reader<'b>>,
    ) -> Result<Option<AttributeValue>> {
        let Some(old) = entry.read_unit.attr_address(attribute.value())? else { return Ok(None) };
        let is_after_call =
            attribute.name() == dw::DW_AT_call_return_pc || entry.tag == dw::DW_TAG_GNU_call_site;
        let new = live(old, old).and_then(|Range { start: old, .. }| {
            let within = old - u32::from(is_after_call);
            let placement = self.placements(within..within + 1).next()?;
            if is_after_call { placement.end_of(old) } else { Some(placement.start_of(old)) }
        });
        let address = if matches!(self.scope, Scope::All) {
            0
        } else {
            new.map_or(self.tombstone(), u64::from)
        };
        Ok(Some(AttributeValue::Address(Address::Constant(address))))
    }

    fn other(
        &mut self,
        entry: &Entry<'_, 'b>,
        attribute: &Attribute<Reader<'b>>,
    ) -> Result<AttributeValue> {
        // What is left are addresses of data.
        let same = |address: u64| Some(Address::Constant(address));
        if let gimli::AttributeValue::Exprloc(old) = attribute.value() {
            let old = self.renumbered(entry, old);
            return Ok(AttributeValue::Exprloc(self.unit.convert_expression(
                entry.read_unit,
                old,
                &same,
            )?));
        }
        let Some(mut old) = entry.read_unit.attr_locations(attribute.value())? else {
            return Ok(self.unit.convert_attribute_value(entry.read_unit, attribute, &same)?);
        };
        let mut new: Vec<Location> = Vec::new();
        while let Some(location) = old.next()? {
            for range in live(location.range.begin, location.range.end)
                .iter()
                .flat_map(|old| self.ranges(old))
            {
                let (begin, end) = bounds(&range);
                let data = self.renumbered(entry, location.data);
                let data = self.unit.convert_expression(entry.read_unit, data, &same)?;
                new.push(Location::StartEnd { begin, end, data });
            }
        }
        Ok(AttributeValue::LocationListRef(self.unit.unit.locations.add(LocationList(new))))
    }

    /// A location that is relative to a global, as a thread-local variable's is, begins with that.
    fn renumbered(&self, entry: &Entry, old: Expression<Reader<'b>>) -> Expression<Reader<'b>> {
        const GLOBAL: [u8; 2] = [dw::DW_OP_WASM_location.0, 3];
        let mut rest = old.0;
        match Operation::parse(&mut rest, entry.read_unit.encoding()) {
            Ok(Operation::WasmGlobal { index }) if self.numbers.global(index) != index => {
                let new = [&GLOBAL[..], &self.numbers.global(index).to_le_bytes(), &rest].concat();
                // gimli converts only what lives as long as the input.
                Expression(Reader::new(new.leak(), gimli::LittleEndian))
            }
            _ => old,
        }
    }

    /// What has become of `old`, without the parts that are empty.
    fn ranges(&self, old: &Range<u32>) -> Vec<Range<u32>> {
        let new = self.placements(old.clone()).map(|placement| placement.range_of(old));
        new.filter(|new| !new.is_empty()).collect()
    }

    fn placements(&self, old: Range<u32>) -> impl Iterator<Item = &'a Placement<'a>> + use<'a> {
        let scope = self.scope;
        self.moves.within(old).flat_map(move |all| match scope {
            Scope::All => all,
            Scope::Originals => &all[..1],
            Scope::Copy(copy) if copy.old == all[0].old => std::slice::from_ref(copy),
            Scope::Copy(_) => &[],
        })
    }

    /// The address of code that is gone.
    fn tombstone(&self) -> u64 {
        u64::MAX >> (u64::BITS - 8 * u32::from(self.unit.unit.address_size()))
    }
}

fn old_ranges(entry: &Entry) -> Result<Vec<Range<u32>>> {
    let (unit, mut ranges) = (entry.read_unit, Vec::new());
    let address =
        |name: DwAt| entry.attr_value(name).map_or(Ok(None), |value| unit.attr_address(value));
    if let Some(list) = entry.attr_value(dw::DW_AT_ranges) {
        let mut list = unit.attr_ranges(list)?;
        while let Some(range) = list.as_mut().map_or(Ok(None), |list| list.next())? {
            ranges.extend(live(range.begin, range.end));
        }
    } else if let Some(start) = address(dw::DW_AT_low_pc)? {
        let length = entry.attr_value(dw::DW_AT_high_pc).and_then(|value| value.udata_value());
        let end = address(dw::DW_AT_high_pc)?.or(length.map(|length| start.saturating_add(length)));
        ranges.extend(end.and_then(|end| live(start, end)));
    }
    Ok(ranges)
}

fn bounds(range: &Range<u32>) -> (Address, Address) {
    (Address::Constant(range.start.into()), Address::Constant(range.end.into()))
}
