//! Which value a variable has on entry to each block. It works on plain data, without LLVM.
//!
//! A block starts with the value that all its predecessors end with, or with a phi that merges
//! theirs, or with none. Loops are solved optimistically. The cost is the number of blocks that
//! some value reaches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::analysis::graph::Graph;

/// A block whose state has changed this often gets no value. Merging values into a phi is not
/// monotonic, so the iteration might otherwise never end.
const MOST_CHANGES: usize = 8;

/// A control-flow graph, with the data that is computed once for all variables.
pub(super) struct Order {
    flow: Graph,
    pub(super) predecessors: Graph,
    /// Each block's place in reverse post-order. An unreachable block has none.
    ranks: Vec<Option<usize>>,
}

impl Order {
    pub(super) fn of(flow: &Graph) -> Self {
        let mut ranks = vec![None; flow.len()];
        flow.reverse_post_order(0)
            .into_iter()
            .zip(0..)
            .for_each(|(block, rank)| ranks[block] = Some(rank));
        Self { flow: flow.clone(), predecessors: flow.reversed(), ranks }
    }
}

/// The state on entry to each block that a value reaches on some path. `V::default()` means that
/// the variable has no value.
///
/// `last` returns a block's last assignment. `assigning` must include every block whose last
/// assignment gives a value. `merge` combines the states of predecessors that disagree.
pub(super) fn solve<V: Clone + Default + PartialEq>(
    order: &Order,
    assigning: impl Iterator<Item = usize>,
    last: impl Fn(usize) -> Option<V>,
    merge: impl Fn(usize, &[(usize, &V)]) -> V,
) -> BTreeMap<usize, V> {
    let sources = assigning.filter(|&block| last(block).is_some_and(|value| value != V::default()));
    let roots = sources.flat_map(|block| order.flow.successors(block)).collect();
    let region = order.flow.spread(roots, |block| last(block).is_none());
    // Each block of the region, with its state once it has one, and how often that has changed.
    let mut states: HashMap<usize, (Option<V>, usize)> =
        region.map(|block| (block, (None, 0))).collect();

    let ranked = |block: usize| Some((order.ranks[block]?, block));
    let mut pending: BTreeSet<(usize, usize)> = states.keys().copied().filter_map(ranked).collect();
    while let Some((_, block)) = pending.pop_first() {
        let on_exit = |from: usize| {
            last(from).or_else(|| {
                states.get(&from).map_or(Some(V::default()), |(state, _)| state.clone())
            })
        };
        let live = order.predecessors.successors(block).filter(|&from| order.ranks[from].is_some());
        let known: Vec<(usize, V)> = live.filter_map(|from| Some((from, on_exit(from)?))).collect();
        let incoming: Vec<(usize, &V)> = known.iter().map(|(from, value)| (*from, value)).collect();
        let (state, changes) = states.get_mut(&block).expect("only the region is pending");
        let joined = match incoming[..] {
            [] => continue,
            _ if *changes >= MOST_CHANGES => V::default(),
            [(_, first), ..] if incoming.iter().all(|&(_, value)| value == first) => first.clone(),
            _ => merge(block, &incoming),
        };
        if state.as_ref() != Some(&joined) {
            (*state, *changes) = (Some(joined), *changes + 1);
            let next = order.flow.successors(block).filter(|next| states.contains_key(next));
            pending.extend(next.filter_map(ranked));
        }
    }
    states.into_iter().map(|(block, (state, _))| (block, state.unwrap_or_default())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 0 -> 1 -> 2 -> 3, where 1 and 2 loop. Block 1 has a phi `p` of `a` and `b`.
    fn solved(assignments: &[(usize, &'static str)]) -> Vec<(usize, &'static str)> {
        let order = Order::of(&Graph::new(4, [(0, 1), (1, 2), (2, 1), (2, 3)]));
        let last: HashMap<usize, &str> = assignments.iter().copied().collect();
        let merge = |_, incoming: &[(usize, &&str)]| {
            if incoming == [(0, &"a"), (2, &"b")] { "p" } else { "" }
        };
        solve(&order, last.keys().copied(), |block| last.get(&block).copied(), merge)
            .into_iter()
            .collect()
    }

    #[test]
    fn a_value_from_before_a_loop_holds_all_through_it() {
        assert_eq!(solved(&[(0, "a")]), [(1, "a"), (2, "a"), (3, "a")]);
    }

    #[test]
    fn two_values_meet_in_their_phi_or_not_at_all() {
        assert_eq!(solved(&[(0, "a"), (2, "b")]), [(1, "p"), (2, "p"), (3, "b")]);
        assert_eq!(solved(&[(0, "a"), (2, "c")]), [(1, ""), (2, ""), (3, "c")]);
    }

    #[test]
    fn a_value_from_the_last_pass_ends_at_the_header() {
        assert_eq!(solved(&[(2, "b")]), [(1, ""), (2, ""), (3, "b")]);
    }

    #[test]
    fn nothing_is_solved_past_the_end_of_a_scope() {
        assert_eq!(solved(&[(0, "a"), (1, "")]), [(1, "")]);
    }
}
