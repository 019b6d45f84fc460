//! Which value one piece of a variable has at any point of the coroutine.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::assignments::Piece;
use super::body::Body;
use super::reaching;
use crate::analysis::crossing::Point;
use crate::coro::formula::Formula;

/// If pieces times suspends exceeds this, a variable keeps its value only while that is live. Debug
/// info would otherwise grow with that product.
const MOST_PIECES_TIMES_SUSPENDS: usize = 2000;

pub(super) struct History<'a> {
    pub(super) piece: &'a Piece,
    body: &'a Body,
    /// The assignments in each block, with their indices there.
    assignments: HashMap<usize, Vec<(usize, &'a Formula)>>,
    /// The blocks outside which the piece loses its value at a suspend.
    live: Option<HashSet<usize>>,
    /// Has only the blocks that a value reaches.
    on_entry: BTreeMap<usize, Formula>,
}

impl<'a> History<'a> {
    /// Of the pieces that the coroutine itself declares.
    pub(super) fn of_own(pieces: &'a [Piece], body: &'a Body) -> Vec<Self> {
        let own = || pieces.iter().filter(|piece| !piece.record.variable.is_inlined());
        let keeps_dead = own().count() * body.suspends().count() <= MOST_PIECES_TIMES_SUSPENDS;
        own().map(|piece| Self::of(piece, body, keeps_dead)).collect()
    }

    fn of(piece: &'a Piece, body: &'a Body, keeps_dead: bool) -> Self {
        let values = piece.assignments.iter().flat_map(|assignment| assignment.formula.values());
        let live = (!keeps_dead).then(|| body.live_blocks(values)).flatten();
        let mut assignments: HashMap<usize, Vec<(usize, &Formula)>> = HashMap::new();
        for assignment in &piece.assignments {
            let point = body.point(assignment.next);
            assignments.entry(point.block).or_default().push((point.index, &assignment.formula));
        }
        let mut history = Self { piece, body, assignments, live, on_entry: BTreeMap::new() };
        history.on_entry = reaching::solve(
            &body.order,
            history.assignments.keys().copied(),
            |block| Some(history.last_change(Point { block, index: usize::MAX })?.1),
            |block, incoming| body.phi_of(block, incoming),
        );
        history
    }

    /// The blocks in which the piece may have a value, in order.
    pub(super) fn blocks(&self) -> impl Iterator<Item = usize> + use<> {
        let blocks = self.on_entry.keys().chain(self.assignments.keys());
        blocks.copied().collect::<BTreeSet<usize>>().into_iter()
    }

    /// The value just before the instruction at `point` runs.
    pub(super) fn value_at(&self, point: Point) -> Formula {
        let changed = self.last_change(point).map(|(_, formula)| formula);
        changed.or_else(|| self.on_entry.get(&point.block).cloned()).unwrap_or_default()
    }

    /// Whether the piece may get a value in the ramp and lose it there, where no record in a resume
    /// function tells of the loss.
    pub(super) fn may_be_lost_in_ramp(&self) -> bool {
        let gets_value = self.assignments.iter().any(|(&block, assigned)| {
            self.body.is_only_in_ramp(block) && assigned.iter().any(|(_, f)| !f.is_nowhere())
        });
        gets_value && self.body.first_suspends.iter().any(|&at| self.value_at(at).is_nowhere())
    }

    /// What a record at `point` must say, if anything. That is nowhere if a value reaches the block
    /// on only some paths.
    pub(super) fn to_restate_at(&self, point: Point) -> Option<Formula> {
        match self.last_change(point) {
            Some((index, formula)) => {
                (index != point.index && !formula.is_nowhere()).then_some(formula)
            }
            None => self.on_entry.get(&point.block).cloned(),
        }
    }

    /// The last assignment in the block up to `point`, with its index. A suspend at which the piece
    /// loses its value counts as one.
    fn last_change(&self, point: Point) -> Option<(usize, Formula)> {
        let assigned = self.assignments.get(&point.block).into_iter().flatten();
        let ends = self.body.ends_of(self.piece.record.variable, point.block, self.live.as_ref());
        let changes = assigned
            .map(|&(index, formula)| (index, Some(formula)))
            .chain(ends.map(|index| (index, None)));
        let (index, formula) =
            changes.filter(|&(index, _)| index <= point.index).max_by_key(|&(index, _)| index)?;
        Some((index, formula.cloned().unwrap_or_default()))
    }
}
