//! A directed graph over the numbers from 0, for control flow and for calls alike.

use std::collections::{HashSet, VecDeque};

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    successors: Vec<Vec<usize>>,
}

impl Graph {
    pub(crate) fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut graph = Self { successors: vec![Vec::new(); nodes] };
        edges.into_iter().for_each(|(from, to)| graph.add_edge(from, to));
        graph
    }

    pub(crate) fn add_edge(&mut self, from: usize, to: usize) {
        self.successors[from].push(to);
    }

    pub(crate) fn len(&self) -> usize {
        self.successors.len()
    }

    pub(crate) fn successors(&self, node: usize) -> impl Iterator<Item = usize> {
        self.successors[node].iter().copied()
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len()).flat_map(|from| self.successors(from).map(move |to| (from, to)))
    }

    pub(crate) fn reversed(&self) -> Self {
        Self::new(self.len(), self.edges().map(|(from, to)| (to, from)))
    }

    /// The nodes that `root` reaches. Each comes before its successors, except along an edge that
    /// closes a cycle.
    pub(crate) fn reverse_post_order(&self, root: usize) -> Vec<usize> {
        let mut seen = vec![false; self.len()];
        seen[root] = true;
        let (mut path, mut order) = (vec![(root, self.successors(root))], Vec::new());
        while let Some((node, successors)) = path.last_mut() {
            if let Some(next) = successors.find(|&next| !std::mem::replace(&mut seen[next], true)) {
                path.push((next, self.successors(next)));
            } else {
                order.push(*node);
                path.pop();
            }
        }
        order.reverse();
        order
    }

    /// For each node that a path from a root leads to, its predecessor on a shortest such path.
    pub(crate) fn shortest_paths(
        &self,
        roots: impl IntoIterator<Item = usize>,
    ) -> Vec<Option<usize>> {
        let mut parents = vec![None; self.len()];
        let mut pending: VecDeque<usize> = roots.into_iter().collect();
        while let Some(node) = pending.pop_front() {
            for next in self.successors(node) {
                if parents[next].is_none() {
                    parents[next] = Some(node);
                    pending.push_back(next);
                }
            }
        }
        parents
    }

    /// The nodes in `pending` and those that they reach. The search continues past a node only if
    /// `passes_through` accepts it. Unlike [`Self::reachable`], its cost is proportional to what it
    /// finds.
    pub(crate) fn spread(
        &self,
        mut pending: Vec<usize>,
        passes_through: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        let mut seen: HashSet<usize> = HashSet::new();
        std::iter::from_fn(move || {
            let node = std::iter::from_fn(|| pending.pop()).find(|&node| seen.insert(node))?;
            if passes_through(node) {
                pending.extend(self.successors(node));
            }
            Some(node)
        })
    }

    /// For each node, whether it is a root or a path leads to it from one.
    pub(crate) fn reachable(&self, roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        let mut pending: Vec<usize> = roots.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                pending.extend(self.successors(node));
            }
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reaches_through_cycles_and_only_forwards() {
        let graph = Graph::new(5, [(0, 1), (1, 2), (2, 1), (2, 3), (4, 3)]);
        assert_eq!(graph.reachable([2]), [false, true, true, true, false]);
        assert_eq!(graph.reversed().reachable([2]), [true, true, true, false, false]);
    }

    #[test]
    fn a_join_comes_after_both_its_sources() {
        let graph = Graph::new(5, [(0, 3), (0, 1), (1, 3), (3, 0), (3, 2)]);
        assert_eq!(graph.reverse_post_order(0), [0, 1, 3, 2]);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let graph = Graph::new(1_000_001, (0..1_000_000).map(|node| (node, node + 1)));
        assert!(graph.reachable([0])[1_000_000]);
    }
}
