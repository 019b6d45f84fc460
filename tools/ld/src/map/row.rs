//! One line of a map.

use std::ops::Range;

use bstr::{BStr, ByteSlice};

/// The indentation of each column after the numbers.
const COLUMN: &[u8] = b"        ";

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) address: &'a str,
    pub(super) offset: u64,
    pub(super) size: u64,
    /// 0 for a section, 1 for a part of one, and 2 for a symbol in that.
    pub(super) depth: usize,
    pub(super) text: &'a BStr,
}

impl<'a> Row<'a> {
    pub(super) fn parse(mut line: &'a [u8]) -> Option<Self> {
        let mut field = || {
            let (field, rest) = line.trim_ascii_start().split_once_str(" ")?;
            line = rest;
            field.to_str().ok()
        };
        let (address, offset, size) = (field()?, field()?, field()?);
        let (offset, size) =
            (u64::from_str_radix(offset, 16).ok()?, u64::from_str_radix(size, 16).ok()?);
        let depth = line.chunks(COLUMN.len()).take(2).take_while(|&start| start == COLUMN).count();
        Some(Self { address, offset, size, depth, text: line[depth * COLUMN.len()..].as_bstr() })
    }

    pub(super) fn at(place: &Range<u64>, depth: usize, text: &'a str) -> Self {
        Self {
            address: "-",
            offset: place.start,
            size: place.end - place.start,
            depth,
            text: text.into(),
        }
    }

    pub(super) fn write(self, map: &mut Vec<u8>) {
        let Self { address, offset, size, depth, text } = self;
        let numbers = format!("{address:>8} {offset:8x} {size:8x} ");
        map.extend([numbers.as_bytes(), &COLUMN.repeat(depth), text, b"\n"].concat());
    }
}
