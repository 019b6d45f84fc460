//! The control-flow graph of a body.

use std::ops::Range;

use crate::body::{Body, Construct, Label, Op, Plain};
use crate::outline::Outline;

pub struct Flow {
    /// The entry is first. After those with instructions, each `try` has an empty one, from which an
    /// exception goes to the handlers.
    pub blocks: Vec<BasicBlock>,
    /// The block of each instruction.
    block_at: Vec<usize>,
    /// The block to which an exception would go from each.
    handler_at: Vec<usize>,
}

#[derive(Default)]
pub struct BasicBlock {
    pub instructions: Range<usize>,
    /// Where control goes if the last instruction does not branch or throw.
    pub next: Option<usize>,
    /// Where it goes otherwise.
    pub branches: Vec<usize>,
}

impl Flow {
    pub fn of(body: &Body, outline: &Outline) -> Self {
        let handlers = innermost_tries(body);
        let mut flow = Self::split(body, &handlers);
        let code_blocks = flow.blocks.len();

        // For each `try`, its empty block. An exception that has none leaves the function.
        let mut dispatches: Vec<usize> = vec![flow.exit(); body.label_count()];
        for (at, instruction) in body.instructions.iter().enumerate() {
            if let Op::Open(label, ..) = instruction.op
                && instruction.op.opens_try()
            {
                let clauses = instruction.op.targets().map(|target| outline.extent(target).target);
                let arms = outline.extent(label).arms.iter().map(|arm| arm + 1);
                let mut branches: Vec<usize> =
                    clauses.chain(arms).map(|at| flow.block_at[at]).collect();
                branches.push(dispatches[handlers[at].index()]);
                dispatches[label.index()] = flow.blocks.len();
                flow.blocks.push(BasicBlock { branches, ..BasicBlock::default() });
            }
        }

        for block in 0..code_blocks - 1 {
            let last = flow.blocks[block].instructions.end - 1;
            let op = &body.instructions[last].op;
            let end_of = |label: Label| flow.block_at[outline.extent(label).end];
            let branches: Vec<usize> = match *op {
                Op::Open(label, Construct::If, _) => match outline.extent(label).arms[..] {
                    [arm] => vec![flow.block_at[arm + 1]],
                    _ => vec![end_of(label)],
                },
                Op::Open(..) => Vec::new(),
                Op::Else(label) | Op::Catch(label, _) => vec![end_of(label)],
                Op::TailCall(_) | Op::Plain(Plain::Return) => vec![flow.exit()],
                _ if throws(op, handlers[last]) => vec![dispatches[handlers[last].index()]],
                _ => {
                    op.targets().map(|label| flow.block_at[outline.extent(label).target]).collect()
                }
            };
            let goes_on = !op.is_terminator() && !matches!(op, Op::Else(_) | Op::Catch(..));
            flow.blocks[block].next = goes_on.then_some(block + 1);
            flow.blocks[block].branches = branches;
        }
        flow.handler_at = handlers.iter().map(|label| dispatches[label.index()]).collect();
        flow
    }

    /// Makes the blocks, without their edges.
    fn split(body: &Body, handlers: &[Label]) -> Self {
        let mut flow = Self { blocks: Vec::new(), block_at: Vec::new(), handler_at: Vec::new() };
        let mut has_ended = true;
        for (at, instruction) in body.instructions.iter().enumerate() {
            let op = &instruction.op;
            if has_ended || op.opens_loop() || matches!(op, Op::End(_) | Op::Delegate(..)) {
                flow.blocks.push(BasicBlock { instructions: at..at, ..BasicBlock::default() });
            }
            let block = flow.blocks.len() - 1;
            flow.blocks[block].instructions.end += 1;
            flow.block_at.push(block);
            has_ended = op.is_terminator()
                || throws(op, handlers[at])
                || matches!(op, Op::BrIf(_) | Op::BrOn(..) | Op::Else(_) | Op::Catch(..))
                || matches!(op, Op::Open(_, Construct::If, _));
        }
        flow
    }

    /// The block of an instruction. The target of a branch is the first of its block.
    pub fn block_at(&self, at: usize) -> usize {
        self.block_at[at]
    }

    pub(crate) fn handler_at(&self, at: usize) -> usize {
        self.handler_at[at]
    }

    /// The block of the function's `end`, to which each return leads.
    pub fn exit(&self) -> usize {
        *self.block_at.last().expect("a body has an end")
    }
}

impl BasicBlock {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.branches.iter().copied().chain(self.next)
    }
}

/// For each instruction, the `try` that sees its exceptions first, or else the function. A `delegate`
/// skips some of those around it, which the graph need not know.
fn innermost_tries(body: &Body) -> Vec<Label> {
    let (mut current, mut outer) = (Label::FUNCTION, vec![Label::FUNCTION; body.label_count()]);
    let mut step = |op: &Op| {
        let before = current;
        if let Op::Open(label, ..) = *op {
            outer[label.index()] = current;
            current = if op.opens_try() { label } else { current };
        } else if let Some(label) = op.continues() {
            current = outer[label.index()];
        }
        before
    };
    body.instructions.iter().map(|instruction| step(&instruction.op)).collect()
}

/// A call needs an edge for its exceptions only inside a `try`.
fn throws(op: &Op, handler: Label) -> bool {
    match op {
        Op::Call(_) => handler != Label::FUNCTION,
        Op::Rethrow(_) | Op::Plain(Plain::Throw(_) | Plain::ThrowRef) => true,
        _ => false,
    }
}
