//! Where one SSA value or one alloca is live. The cost of each walk is proportional to the live
//! range that it finds.

use std::collections::HashMap;

use super::graph::Graph;

/// The blocks on entry to which an SSA value is live, nearest to its uses first.
///
/// `predecessors` is the reversed flow graph. A phi uses a value in the block that it comes from.
pub(crate) fn value_range(
    predecessors: &Graph,
    definition: usize,
    uses: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    let range = predecessors.spread(uses.into_iter().collect(), move |block| block != definition);
    range.filter(move |&block| block != definition)
}

/// The blocks on entry to which a stack object may be between `lifetime.start` and `lifetime.end`.
///
/// `last_markers` tells, for each block with a marker of the object, whether the last is a start.
pub(crate) fn object_range(
    flow: &Graph,
    last_markers: &HashMap<usize, bool>,
) -> impl Iterator<Item = usize> {
    let starts = last_markers.iter().filter(|&(_, &is_start)| is_start);
    let roots = starts.flat_map(|(&block, _)| flow.successors(block)).collect();
    flow.spread(roots, |block| !last_markers.contains_key(&block))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 0 -> 1 -> 2 -> 3 -> 4, where 1 to 3 loop.
    fn looping() -> Graph {
        Graph::new(5, [(0, 1), (1, 2), (2, 3), (3, 1), (3, 4)])
    }

    fn sorted(blocks: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut blocks: Vec<usize> = blocks.collect();
        blocks.sort();
        blocks
    }

    #[test]
    fn a_value_from_outside_a_loop_is_live_all_round_it() {
        assert_eq!(sorted(value_range(&looping().reversed(), 0, [2])), [1, 2, 3]);
    }

    #[test]
    fn a_value_from_inside_a_loop_is_dead_on_the_back_edge() {
        assert_eq!(sorted(value_range(&looping().reversed(), 1, [1, 2])), [2]);
    }

    #[test]
    fn an_object_lives_up_to_its_end() {
        let markers = HashMap::from([(1, true), (3, false)]);
        assert_eq!(sorted(object_range(&looping(), &markers)), [2, 3]);
    }

    #[test]
    fn an_object_without_an_end_lives_on() {
        assert_eq!(sorted(object_range(&looping(), &HashMap::from([(2, true)]))), [1, 2, 3, 4]);
    }
}
