//! A unit's table of lines. Each function gets a sequence of its own.

use anyhow::Result;
use gimli::write::{Address, ConvertLineProgram, ConvertLineSequenceEnd, ConvertUnit, LineRow};

use super::input::{Reader, live};
use crate::moves::{Moves, Placement};

pub(super) fn convert(unit: &mut ConvertUnit<Reader>, moves: &Moves) -> Result<()> {
    let Some(mut program) = unit.read_line_program(None, None)? else { return Ok(()) };
    while let Some(sequence) = program.read_sequence()? {
        let start = sequence.start.unwrap_or(0);
        let end = match sequence.end {
            ConvertLineSequenceEnd::Length(length) => start.saturating_add(length),
            ConvertLineSequenceEnd::Address(address) => address,
        };
        let Some(old) = live(start, end) else { continue };
        let address = |row: &LineRow| old.start.saturating_add(row.address_offset as u32);
        for placement in moves.within(old.clone()).flatten() {
            let from = |bound: u32| sequence.rows.partition_point(|row| address(row) < bound);
            let rows = &sequence.rows[from(placement.old.start)..from(placement.old.end)];
            write(&mut program, rows.iter().map(|row| (address(row), *row)), placement, old.end);
        }
    }
    let (program, files) = program.program();
    unit.set_line_program(program, files);
    Ok(())
}

/// Each row comes with its old address.
fn write(
    program: &mut ConvertLineProgram<Reader>,
    old_rows: impl Iterator<Item = (u32, LineRow)>,
    placement: &Placement,
    old_end: u32,
) {
    let (end, mut rows): (u32, Vec<(u32, LineRow)>) = (placement.start_of(old_end), Vec::new());
    for (old, mut row) in old_rows {
        let address = placement.start_of(old);
        // A row whose code is gone would draw a breakpoint to another line's.
        if let Some((_, gone)) = rows.pop_if(|(last, _)| *last == address) {
            row.prologue_end |= gone.prologue_end;
            row.is_statement |= gone.is_statement && (gone.file, gone.line) == (row.file, row.line);
        }
        rows.extend((address < end).then_some((address, row)));
    }
    let Some(&(start, _)) = rows.first() else { return };
    program.begin_sequence(Some(Address::Constant(start.into())));
    for (address, row) in rows {
        program.generate_row(LineRow { address_offset: (address - start).into(), ..row });
    }
    program.end_sequence((end - start).into());
}
