//! Makes wasm-ld's map describe the module as we have edited it.
//!
//! The offset of a section is that of its header. That of a function or of data is the section's, plus
//! the distance from the end of the header.

use std::ops::Range;

use anyhow::Result;
use bstr::ByteSlice;
use wasmparser::{Parser, Payload};

use super::row::Row;

/// As the map calls them, by their ids.
const SECTIONS: [&str; 14] = [
    "CUSTOM",
    "TYPE",
    "IMPORT",
    "FUNCTION",
    "TABLE",
    "MEMORY",
    "GLOBAL",
    "EXPORT",
    "START",
    "ELEM",
    "CODE",
    "DATA",
    "DATACOUNT",
    "TAG",
];

/// The file of the functions that we have added.
const OURS: &str = "<wasmlower>";

/// Offsets as the map has them.
#[derive(Default)]
struct Layout {
    sections: Vec<(String, Range<u64>)>,
    functions: Vec<Range<u64>>,
}

/// `added` names the last functions of `module`.
pub(crate) fn correct(map: &[u8], module: &[u8], added: &[String]) -> Result<Vec<u8>> {
    let (layout, rows) = (Layout::of(module)?, Vec::from_iter(map.lines().filter_map(Row::parse)));
    let mut new: Vec<u8> = map.lines_with_terminator().next().unwrap_or_default().into();
    for (name, place) in &layout.sections {
        Row::at(place, 0, name).write(&mut new);
        let mut old = rows.iter().skip_while(|row| row.depth > 0 || row.text != name);
        let old_start = old.next().map_or(0, |section| section.offset);
        let mut functions = layout.functions.iter();
        let mut function = &(0..0);
        for &row in old.take_while(|row| row.depth > 0) {
            if name == "CODE" {
                function = (row.depth == 1).then(|| functions.next()).flatten().unwrap_or(function);
                Row { offset: function.start, size: function.end - function.start, ..row }
                    .write(&mut new);
            } else {
                // What takes no room in the file has 0.
                let offset =
                    row.offset.checked_sub(old_start).map_or(0, |within| place.start + within);
                Row { offset, ..row }.write(&mut new);
            }
        }
        for (function, symbol) in functions.zip(added).filter(|_| name == "CODE") {
            Row::at(function, 1, &format!("{OURS}:({symbol})")).write(&mut new);
        }
    }
    Ok(new)
}

impl Layout {
    fn of(module: &[u8]) -> Result<Self> {
        let (mut layout, mut header, mut end): (Self, u64, u64) = Default::default();
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::Version { range, .. } => end = range.end,
                Payload::CodeSectionEntry(body) => {
                    let (size, end) = (body.as_bytes().len(), body.range().end - header);
                    // With its size, which has seven bits in a byte.
                    layout.functions.push(end - size as u64 - u64::from(size.ilog2() / 7 + 1)..end);
                }
                payload => {
                    let Some((id, contents)) = payload.as_section() else { continue };
                    let mut name = SECTIONS[usize::from(id)].to_owned();
                    if let Payload::CustomSection(section) = payload {
                        name += &format!("({})", section.name());
                    }
                    layout.sections.push((name, end..contents.end));
                    (header, end) = (contents.start - end, contents.end);
                }
            }
        }
        Ok(layout)
    }
}
