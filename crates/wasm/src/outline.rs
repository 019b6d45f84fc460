//! Where each construct of a body begins and ends.

use crate::body::{Body, Label, Op};

pub struct Outline {
    extents: Vec<Extent>,
    /// For each instruction.
    scopes: Vec<Label>,
    is_dead: Vec<bool>,
}

/// Each number is the index of an instruction.
#[derive(Clone)]
pub struct Extent {
    /// `None` for the function.
    pub opening: Option<usize>,
    /// Its `else`, or its handlers.
    pub arms: Vec<usize>,
    pub end: usize,
    /// The function is its own.
    pub parent: Label,
    /// Where a branch to it goes: to the opening of a loop, and to the end of anything else.
    pub target: usize,
}

impl Outline {
    pub fn of(body: &Body) -> Self {
        let parent = Label::FUNCTION;
        let unseen = Extent { opening: None, arms: Vec::new(), end: 0, parent, target: 0 };
        let mut outline =
            Self { extents: vec![unseen; body.label_count()], scopes: vec![], is_dead: vec![] };
        let (mut scope, mut is_dead) = (Label::FUNCTION, false);
        for (at, instruction) in body.instructions.iter().enumerate() {
            if let Some(label) = instruction.op.continues() {
                is_dead = outline.extent(label).opening.is_some_and(|at| outline.is_dead[at]);
            }
            outline.scopes.push(scope);
            outline.is_dead.push(is_dead);
            match instruction.op {
                Op::Open(label, ..) => {
                    let extent = &mut outline.extents[label.index()];
                    (extent.opening, extent.parent, scope) = (Some(at), scope, label);
                }
                Op::Else(label) | Op::Catch(label, _) => {
                    outline.extents[label.index()].arms.push(at);
                }
                Op::End(label) | Op::Delegate(label, _) => {
                    let extent = &mut outline.extents[label.index()];
                    let as_loop =
                        extent.opening.filter(|&at| body.instructions[at].op.opens_loop());
                    (extent.end, extent.target, scope) = (at, as_loop.unwrap_or(at), extent.parent);
                }
                ref op => is_dead |= op.is_terminator(),
            }
        }
        outline
    }

    pub fn extent(&self, label: Label) -> &Extent {
        &self.extents[label.index()]
    }

    /// The innermost construct that is open before this instruction.
    pub fn scope(&self, at: usize) -> Label {
        self.scopes[at]
    }

    /// Whether this instruction, or a construct around it, follows a terminator in its arm. The body is
    /// valid without all such instructions.
    pub fn is_dead(&self, at: usize) -> bool {
        self.is_dead[at]
    }
}
