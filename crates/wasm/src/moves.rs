//! Where the input's code has gone. All numbers are addresses, which count from the code section's start.

use std::collections::HashMap;
use std::ops::Range;

use crate::body::Origin;
use crate::code::Run;
use crate::module::{Module, encoded};

pub struct Moves<'a> {
    /// For each body of the input, that function as it is now and then each copy of it.
    placements: Vec<Vec<Placement<'a>>>,
}

/// One function of the output that has the code of one of the input.
pub(crate) struct Placement<'a> {
    pub(crate) function: u32,
    pub(crate) old: Range<u32>,
    pub(crate) new: Range<u32>,
    runs: &'a [Run],
}

impl Module<'_> {
    /// The addresses are final once the module is settled, unless a function but the last is then changed.
    pub fn moves(&self) -> Moves<'_> {
        let mut placements: Vec<Vec<Placement>> = self.old_ranges.iter().map(|_| vec![]).collect();
        let originals: HashMap<usize, u32> = (self.old_ranges.len()..)
            .zip(&self.added_functions)
            .filter_map(|(body, added)| Some((body, added.original?)))
            .collect();
        let mut end = encoded(self.code.len()).len() as u32;
        for ((body, code), function) in self.code.iter().enumerate().zip(self.defined_functions()) {
            let start = end + encoded(code.bytes.len()).len() as u32;
            end = start + code.bytes.len() as u32;
            let source = originals.get(&body).map_or(body, |&f| f as usize - self.imports.len());
            if let Some(old) = self.old_ranges.get(source).cloned() {
                placements[source].push(Placement {
                    function,
                    old,
                    new: start..end,
                    runs: &code.runs,
                });
            }
        }
        Moves { placements }
    }
}

impl<'a> Moves<'a> {
    /// Where that instruction is now, not counting copies.
    pub fn address_of(&self, origin: Origin) -> u32 {
        let placements = self.at(origin.start).expect("an origin is in a function");
        placements[0].start_of(origin.start)
    }

    pub(crate) fn are_none(&self) -> bool {
        let stays = |placement: &Placement| {
            placement.old == placement.new
                && matches!(placement.runs, [run] if run.old == placement.old)
        };
        self.placements.iter().all(|all| matches!(&all[..], [only] if stays(only)))
    }

    pub(crate) fn of_body(&self, body: usize) -> Option<&[Placement<'a>]> {
        self.placements.get(body).map(Vec::as_slice)
    }

    /// Those of the function that had this address.
    pub(crate) fn at(&self, old: u32) -> Option<&[Placement<'a>]> {
        self.within(old..old.saturating_add(1)).next()
    }

    /// Those of each function that had an address in this range.
    pub(crate) fn within(&self, old: Range<u32>) -> impl Iterator<Item = &[Placement<'a>]> {
        let first = self.placements.partition_point(|all| all[0].old.end <= old.start);
        let later = self.placements[first..].iter().map(Vec::as_slice);
        later.take_while(move |all| all[0].old.start < old.end)
    }
}

impl Placement<'_> {
    /// The address of the instruction that began at `old`, or if that is gone, of the next one.
    pub(crate) fn start_of(&self, old: u32) -> u32 {
        if old <= self.old.start {
            return self.new.start;
        }
        match self.runs.get(self.runs.partition_point(|run| run.old.end <= old)) {
            Some(run) => {
                self.new.start + run.new.end.min(run.new.start + old.saturating_sub(run.old.start))
            }
            None => self.new.end,
        }
    }

    /// `None` if the instruction that began at `old` is gone.
    pub(crate) fn exact_start_of(&self, old: u32) -> Option<u32> {
        let run = self.runs.get(self.runs.partition_point(|run| run.old.end <= old))?;
        run.old.contains(&old).then(|| self.start_of(old))
    }

    /// The end of the instruction that ended at `old`, before any code that was added after it.
    pub(crate) fn end_of(&self, old: u32) -> Option<u32> {
        let run = self.runs.get(self.runs.partition_point(|run| run.old.end < old))?;
        match old {
            _ if old <= run.old.start => None,
            _ if old == run.old.end => Some(self.new.start + run.new.end),
            _ => Some(self.start_of(old)),
        }
    }

    /// What has become of the part of `old` that lay in this function.
    pub(crate) fn range_of(&self, old: &Range<u32>) -> Range<u32> {
        self.start_of(old.start)..self.start_of(old.end)
    }
}
