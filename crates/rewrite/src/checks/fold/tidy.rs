//! Writes a function again, without the checks whose outcome is sure, the code that cannot be reached
//! then, and the blocks that nothing branches to.

use wasm_encoder::BlockType;
use wasmlower_wasm::{Body, Construct, Instruction, Label, Op, Origin, Plain, Stack};

use super::pending::Known;
use crate::checks::check::Check;

#[derive(Clone, Default)]
struct Target {
    /// Whether its opening was reachable.
    is_open: bool,
    /// Whether it only serves as a target, as a block and a loop do.
    is_optional: bool,
    /// For a block without values, the height of the operand stack in it.
    bare_height: Option<usize>,
    branches: usize,
}

struct Tidy {
    output: Body,
    targets: Vec<Target>,
    is_reachable: bool,
    /// The place in the output of the latest branch that has no operands to discard.
    bare_branch: Option<usize>,
}

pub(super) fn rewrite(body: Body, values: &[Known], mut stack: Stack) -> Body {
    let mut targets: Vec<Target> = vec![Target::default(); body.label_count()];
    targets[Label::FUNCTION.index()].is_open = true;
    let mut tidy = Tidy { output: body.blank(), targets, is_reachable: true, bare_branch: None };
    let mut at: usize = 0;
    while let Some(instruction) = body.instructions.get(at) {
        let value = if tidy.is_reachable { values[at] } else { Known::Nothing };
        match value {
            Known::Zero => tidy.write(Plain::I32Const(0), instruction.origin),
            _ => tidy.add(instruction, stack.height()),
        }
        stack.step();
        at += 1;
        if value != Known::Nothing
            && let Some(check) = Check::at(&body.instructions[at..])
        {
            let (origin, below) = (body.instructions[at].origin, stack.height() - 1);
            tidy.decide(check, value == Known::Zero, origin, below);
            (0..check.length()).for_each(|_| stack.step());
            at += check.length();
        }
    }
    let Tidy { mut output, targets, .. } = tidy;
    output.instructions.retain(|instruction| match instruction.op {
        Op::Open(label, ..) => !targets[label.index()].is_needless(),
        _ => true,
    });
    output
}

impl Target {
    fn is_needless(&self) -> bool {
        self.is_optional && self.branches == 0
    }
}

impl Tidy {
    /// `height` is that of the operand stack before the instruction.
    fn add(&mut self, instruction: &Instruction, height: usize) {
        let op = &instruction.op;
        let is_kept = match (op, op.continues()) {
            (_, Some(label)) if !self.targets[label.index()].is_open => false,
            (Op::End(label), _) => self.close(*label),
            (_, Some(_)) => true,
            (_, None) => self.is_reachable,
        };
        if !is_kept {
            return;
        }
        match *op {
            Op::Open(label, ref construct, ty) => {
                let is_bare = matches!((construct, ty), (Construct::Block, BlockType::Empty));
                self.targets[label.index()] = Target {
                    is_open: true,
                    is_optional: matches!(construct, Construct::Block | Construct::Loop),
                    bare_height: is_bare.then_some(height),
                    branches: 0,
                };
            }
            Op::Delegate(_, target) => self.targets[target.index()].branches += 1,
            Op::Plain(Plain::LocalGet(local)) => {
                if let Some(Instruction { op: last, .. }) = self.output.instructions.last_mut()
                    && matches!(*last, Op::Plain(Plain::LocalSet(set)) if set == local)
                {
                    *last = Op::Plain(Plain::LocalTee(local));
                    return;
                }
            }
            _ => {}
        }
        op.targets().for_each(|label| self.targets[label.index()].branches += 1);
        self.is_reachable = !op.is_terminator();
        self.output.push(instruction.clone());
    }

    /// Takes the value off the stack, and branches if `check` would. `below` counts the other operands.
    fn decide(&mut self, check: Check, is_zero: bool, origin: Option<Origin>, below: usize) {
        match check.local {
            Some(local) => self.write(Plain::LocalSet(local), origin),
            None if is_zero => _ = self.output.instructions.pop(),
            None => self.write(Plain::Drop, origin),
        }
        if check.is_inverted == is_zero {
            let target = &mut self.targets[check.target.index()];
            target.branches += 1;
            self.bare_branch =
                (target.bare_height == Some(below)).then_some(self.output.instructions.len());
            self.output.push(Op::Br(check.target));
            self.is_reachable = false;
        }
    }

    /// Returns whether the construct's `end` is needed.
    fn close(&mut self, label: Label) -> bool {
        let (target, code) = (&mut self.targets[label.index()], &mut self.output.instructions);
        let is_skip = |&mut at: &mut usize| matches!(code[at..], [Instruction { op: Op::Br(to), .. }] if to == label);
        if self.bare_branch.take_if(is_skip).is_some() {
            code.pop();
            target.branches -= 1;
            self.is_reachable = true;
        }
        !target.is_needless()
    }

    fn write(&mut self, plain: Plain<'static>, origin: Option<Origin>) {
        self.output.push(Instruction { op: Op::Plain(plain), origin });
    }
}
