//! Whether a path from a value's definition to a use passes a *marked* instruction, such as a
//! suspend.

use std::collections::{HashMap, HashSet};

use super::graph::Graph;

/// An instruction, by its block and its place there, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Point {
    pub(crate) block: usize,
    pub(crate) index: usize,
}

impl Point {
    pub(crate) const ENTRY: Self = Self { block: 0, index: 0 };
}

pub(crate) struct Crossings {
    flow: Graph,
    predecessors: Graph,
    marked: Vec<Point>,
}

impl Crossings {
    /// `marked` must be sorted.
    pub(crate) fn new(flow: Graph, marked: Vec<Point>) -> Self {
        Self { predecessors: flow.reversed(), flow, marked }
    }

    /// Follows the paths from `start` that pass none of `overwrites`, which must be sorted. For
    /// each use, returns `None` if no such path reaches it, and otherwise whether one of them
    /// passes a marked instruction. The cost is proportional to the live range.
    pub(crate) fn reach(
        &self,
        start: Point,
        overwrites: &[Point],
        uses: &[Point],
    ) -> Vec<Option<bool>> {
        let fates = self.marks_passed(start, overwrites, uses).into_iter();
        fates.map(|fate| fate.map(|mark| mark.is_some())).collect()
    }

    /// Like [`Self::reach`], but names a marked instruction that is passed.
    pub(crate) fn marks_passed(
        &self,
        start: Point,
        overwrites: &[Point],
        uses: &[Point],
    ) -> Vec<Option<Option<Point>>> {
        let mut uses_in: HashMap<usize, Vec<usize>> = HashMap::new();
        uses.iter()
            .zip(0..)
            .for_each(|(point, number)| uses_in.entry(point.block).or_default().push(number));
        let passes = |block: usize| first_after(overwrites, Point { block, index: 0 }).is_none();
        let is_exposed = |point: &&Point| {
            first_after(overwrites, Point { index: 0, ..**point })
                .is_none_or(|end| point.index <= end)
        };
        let exposed = uses.iter().filter(is_exposed).map(|point| point.block);
        let roots = exposed.flat_map(|block| self.predecessors.successors(block)).collect();
        let live_out: HashSet<usize> = self.predecessors.spread(roots, passes).collect();

        let mut fates: Vec<Option<Option<Point>>> = vec![None; uses.len()];
        let mut seen: HashSet<(usize, bool)> = HashSet::new();
        let mut pending = vec![(start, None)];
        while let Some((from, passed)) = pending.pop() {
            let end = first_after(overwrites, from);
            let mark = first_after(&self.marked, from).map(|index| Point { index, ..from });
            for &number in uses_in.get(&from.block).into_iter().flatten() {
                let index = uses[number].index;
                if index > from.index && end.is_none_or(|end| index <= end) {
                    let passed = passed.or(mark.filter(|mark| mark.index < index));
                    fates[number] = fates[number].max(Some(passed));
                }
            }
            if end.is_none() && live_out.contains(&from.block) {
                let passed = passed.or(mark);
                let next = self
                    .flow
                    .successors(from.block)
                    .filter(|&b| seen.insert((b, passed.is_some())));
                pending.extend(next.map(|block| (Point { block, index: 0 }, passed)));
            }
        }
        fates
    }
}

/// The index of the first of the sorted `points` that follows `from` in its block.
fn first_after(points: &[Point], from: Point) -> Option<usize> {
    let next = points.get(points.partition_point(|&point| point <= from))?;
    (next.block == from.block).then_some(next.index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(block: usize, index: usize) -> Point {
        Point { block, index }
    }

    #[test]
    fn a_use_at_the_mark_is_not_past_it() {
        let crossings = Crossings::new(Graph::new(1, []), vec![at(0, 3)]);
        let fates = crossings.reach(at(0, 2), &[at(0, 2)], &[at(0, 1), at(0, 3), at(0, 4)]);
        assert_eq!(fates, [None, Some(false), Some(true)]);
    }

    #[test]
    fn one_path_with_a_mark_is_enough() {
        let diamond = Graph::new(4, [(0, 1), (0, 2), (1, 3), (2, 3)]);
        let crossings = Crossings::new(diamond, vec![at(1, 1)]);
        let uses = [at(2, 1), at(3, 1)];
        assert_eq!(crossings.reach(at(0, 1), &[at(0, 1)], &uses), [Some(false), Some(true)]);
        let refreshed = [at(0, 1), at(1, 2)];
        assert_eq!(crossings.reach(at(0, 1), &refreshed, &uses), [Some(false), Some(false)]);
    }

    #[test]
    fn a_loop_carries_only_what_it_does_not_define_again() {
        let crossings = Crossings::new(Graph::new(2, [(0, 1), (1, 1)]), vec![at(1, 3)]);
        assert_eq!(crossings.reach(at(0, 1), &[at(0, 1)], &[at(1, 2)]), [Some(true)]);
        assert_eq!(crossings.reach(at(1, 1), &[at(1, 1)], &[at(1, 2)]), [Some(false)]);
    }
}
