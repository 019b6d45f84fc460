//! A function's control flow as a plain graph.

use std::collections::HashMap;

use super::crossing::Point;
use super::graph::Graph;
use wasmlower_ir::{Block, Function, Instruction};

/// A snapshot of a function's control-flow graph. Node `n` is the function's `n`th block.
pub(crate) struct Flow {
    pub(crate) blocks: Vec<Block>,
    pub(crate) graph: Graph,
    nodes: HashMap<Block, usize>,
}

impl Flow {
    pub(crate) const ENTRY: usize = 0;

    pub(crate) fn of(function: Function) -> Self {
        Self::with_edges(function, |_, _| true)
    }

    /// Leaves out the edges from invokes to their handlers.
    pub(crate) fn ordinary(function: Function) -> Self {
        Self::with_edges(function, |from, to| {
            from.terminator().as_call().is_none_or(|invoke| invoke.handler() != Some(to))
        })
    }

    /// Leaves out each edge for which `keep(from, to)` is false.
    pub(crate) fn with_edges(function: Function, keep: impl Fn(Block, Block) -> bool) -> Self {
        let blocks: Vec<Block> = function.blocks().collect();
        let nodes: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let edges = blocks
            .iter()
            .flat_map(|&from| from.successors().map(move |to| (from, to)))
            .filter(|&(from, to)| keep(from, to))
            .map(|(from, to)| (nodes[&from], nodes[&to]));
        Self { graph: Graph::new(blocks.len(), edges), blocks, nodes }
    }

    pub(crate) fn node(&self, block: Block) -> usize {
        self.nodes[&block]
    }

    pub(crate) fn points(&self) -> HashMap<Instruction, Point> {
        let number = |(block, node): (&Block, usize)| {
            block.instructions().zip(1..).map(move |(i, index)| (i, Point { block: node, index }))
        };
        self.blocks.iter().zip(0..).flat_map(number).collect()
    }

    /// For each node, whether it is one of `roots` or follows one.
    pub(crate) fn reachable(&self, roots: impl IntoIterator<Item = Block>) -> Vec<bool> {
        self.graph.reachable(roots.into_iter().map(|block| self.node(block)))
    }

    /// The blocks whose node is set in `members`, in order.
    pub(crate) fn select(&self, members: &[bool]) -> Vec<Block> {
        let pairs = self.blocks.iter().zip(members);
        pairs.filter_map(|(&block, &is_member)| is_member.then_some(block)).collect()
    }
}
