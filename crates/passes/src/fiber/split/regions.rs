//! Choosing what goes into each resume function. It works on plain data, without LLVM.

use crate::analysis::graph::Graph;

/// What a node does. Its accesses come before its suspends.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub(super) accesses: bool,
    pub(super) suspends: bool,
    /// The node must stay in the original function. Such a node has no access.
    pub(super) is_anchored: bool,
}

/// Groups the nodes whose accesses may follow a suspend into regions, one for each resume function.
/// A region also takes as many of the following nodes as it can. With `starts_stale`, the entry
/// counts as following a suspend.
///
/// A region's first node is its only entry. If the edges back to that node count as exits, the
/// region has no cycle, and no path from a suspend to an access.
pub(super) fn choose(graph: &Graph, traits: &[Traits], starts_stale: bool) -> Vec<Vec<usize>> {
    let suspending = (0..graph.len()).filter(|&node| traits[node].suspends);
    let roots = suspending.flat_map(|node| graph.successors(node));
    let is_stale = graph.reachable(roots.chain(starts_stale.then_some(0)));
    let predecessors = graph.reversed();

    let mut regions: Vec<Vec<usize>> = Vec::new();
    let mut region_of: Vec<Option<usize>> = vec![None; graph.len()];
    // Whether a suspend may have run since the start of the node's region, at the node's end.
    let mut has_suspended = vec![false; graph.len()];
    for node in graph.reverse_post_order(0) {
        if !is_stale[node] || traits[node].is_anchored {
            continue;
        }
        // The source of an edge that closes a cycle has no region yet.
        let mut sources = predecessors.successors(node).map(|source| region_of[source]);
        let common = sources.next().flatten().filter(|&one| sources.all(|r| r == Some(one)));
        let follows = predecessors.successors(node).any(|source| has_suspended[source]);
        let joined = common.filter(|_| !(follows && traits[node].accesses));
        if joined.is_none() && !traits[node].accesses && traits[node].suspends {
            continue;
        }
        let region = joined.unwrap_or_else(|| {
            regions.push(Vec::new());
            regions.len() - 1
        });
        regions[region].push(node);
        region_of[node] = Some(region);
        has_suspended[node] = traits[node].suspends || (joined.is_some() && follows);
    }
    regions.retain(|region| region.iter().any(|&node| traits[node].accesses));
    regions
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each node is spelled with `a` for an access, `s` for a suspend and `!` if it is anchored.
    fn regions(nodes: &[&str], edges: &[(usize, usize)]) -> Vec<Vec<usize>> {
        let traits = |node: &&str| Traits {
            accesses: node.contains('a'),
            suspends: node.contains('s'),
            is_anchored: node.contains('!'),
        };
        let traits: Vec<Traits> = nodes.iter().map(traits).collect();
        let mut regions = choose(&Graph::new(nodes.len(), edges.iter().copied()), &traits, false);
        regions.iter_mut().for_each(|region| region[1..].sort());
        regions
    }

    #[test]
    fn each_suspend_before_an_access_starts_a_region() {
        let line = [(0, 1), (1, 2), (2, 3), (3, 4)];
        assert_eq!(regions(&["as", "as", "a", "s", "!"], &line), [vec![1], vec![2, 3]]);
    }

    #[test]
    fn what_no_suspend_reaches_stays() {
        assert!(regions(&["a", "a", "s"], &[(0, 1), (1, 1), (1, 2)]).is_empty());
    }

    #[test]
    fn a_branch_moves_whole_unless_one_arm_suspends() {
        let diamond = [(0, 1), (1, 2), (1, 3), (2, 4), (3, 4)];
        assert_eq!(regions(&["s", "", "a", "", "a"], &diamond), [vec![1, 2, 3, 4]]);
        assert_eq!(regions(&["s", "", "a", "s", "a"], &diamond), [vec![1, 2, 3], vec![4]]);
    }

    #[test]
    fn a_loop_that_suspends_is_entered_anew_on_each_pass() {
        let edges = [(0, 1), (1, 2), (2, 3), (3, 2), (3, 4)];
        assert_eq!(regions(&["s", "a", "a", "s", "!"], &edges), [vec![1], vec![2, 3]]);
    }

    #[test]
    fn an_anchored_node_divides_a_region() {
        let line = [(0, 1), (1, 2), (2, 3)];
        assert_eq!(regions(&["s", "a", "!", "a"], &line), [vec![1], vec![3]]);
    }
}
