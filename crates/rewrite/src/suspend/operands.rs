//! Copies a function's code, and moves its operands off the stack and back where asked.
//!
//! An operand is *spilled* to a local for its position and type. One that a constant or a `local.get` has
//! pushed need not be, if it is wanted back at once: that instruction is moved instead, and leaves a `nop`.

use std::collections::HashMap;

use wasm_encoder::ValType;
use wasmlower_wasm::{Body, Instruction, Op, Plain, Stack};

use super::sites::Obstacle;

/// So many spilled values return to the stack at once. The rest wait until they are needed, or else a
/// deep stack would be moved at each site.
const MOST_RELOADED: usize = 8;

pub(super) struct Operands<'a> {
    pub(super) output: Body,
    /// That of the input.
    pub(super) stack: Stack<'a>,
    /// How many of the input's operands, from the bottom, are in locals and not on the output's stack.
    spilled: usize,
    spills: HashMap<(usize, ValType), u32>,
    /// By position, the index in the output of the constant or `local.get` that has pushed an operand.
    sources: Vec<Option<usize>>,
    /// By position, such instructions that wait for the next reload.
    moved: HashMap<usize, Op>,
    /// For each local, the index in the output of its last write.
    writes: HashMap<u32, usize>,
}

impl<'a> Operands<'a> {
    pub(super) fn new(output: Body, stack: Stack<'a>) -> Self {
        let (spills, sources, moved, writes) = Default::default();
        Self { output, stack, spilled: 0, spills, sources, moved, writes }
    }

    /// Copies the input's next instruction.
    pub(super) fn copy(&mut self, instruction: &Instruction) -> Result<(), Obstacle> {
        let untouched = if instruction.op.continues().is_some() {
            self.need_results()?;
            self.stack.floor()
        } else {
            self.need(self.stack.operands())?;
            self.stack.height() - self.stack.operands()
        };
        self.sources.truncate(untouched);
        self.push_at(untouched, instruction.clone());
        self.stack.step();
        Ok(())
    }

    /// Adds an instruction whose result, if it has one, is the operand at `position`.
    fn push_at(&mut self, position: usize, instruction: Instruction) {
        use Plain::*;
        let at = self.output.instructions.len();
        match instruction.op {
            Op::Plain(LocalSet(local) | LocalTee(local)) => _ = self.writes.insert(local, at),
            Op::Plain(LocalGet(_) | I32Const(_) | I64Const(_)) => {
                self.sources.resize(position, None);
                self.sources.push(Some(at));
            }
            _ => {}
        }
        self.output.push(instruction);
    }

    /// For the end of an arm.
    pub(super) fn need_results(&mut self) -> Result<(), Obstacle> {
        match self.stack.is_reachable() {
            true => self.need(self.stack.height() - self.stack.floor()),
            false => Ok(()),
        }
    }

    /// Sees to it that the output's stack has the top `count` operands.
    pub(super) fn need(&mut self, count: usize) -> Result<(), Obstacle> {
        if self.stack.height() - count < self.spilled {
            self.spill(self.stack.height())?;
            self.reload_up_to(count)?;
        }
        Ok(())
    }

    /// No local can hold a typed reference.
    pub(super) fn can_spill(&self) -> bool {
        (self.spilled..self.stack.height()).rev().all(|at| self.stack.local_type(at).is_some())
    }

    /// Empties the output's stack, whose top operand is just below the position `top`.
    pub(super) fn spill(&mut self, top: usize) -> Result<(), Obstacle> {
        let locals = self.set_aside(top, false)?;
        self.set(locals);
        Ok(())
    }

    /// Plans a spill of the operands below `top`. Returns the locals that the caller must then `set`. It is
    /// *brief* if a `reload` follows at once.
    pub(super) fn set_aside(&mut self, top: usize, is_brief: bool) -> Result<Vec<u32>, Obstacle> {
        let is_brief = is_brief && top - self.spilled <= MOST_RELOADED;
        let mut computed: Vec<usize> = Vec::new();
        for position in self.spilled..top {
            match self.movable_source(position, is_brief) {
                Some(at) => {
                    let source =
                        std::mem::replace(&mut self.output.instructions[at], Plain::Nop.into());
                    self.moved.extend(is_brief.then_some((position, source.op)));
                }
                None => computed.push(position),
            }
        }
        let spill = |position| {
            if is_brief { self.lowest_free_local(position) } else { self.spill_local(position) }
        };
        let locals = computed.into_iter().map(spill).collect::<Result<Vec<u32>, Obstacle>>()?;
        self.sources.truncate(self.spilled);
        self.spilled = top;
        Ok(locals)
    }

    /// For a long spill, only a reload from the operand's own local can go.
    fn movable_source(&self, position: usize, is_brief: bool) -> Option<usize> {
        let own = self.stack.local_type(position).and_then(|ty| self.spills.get(&(position, ty)));
        self.sources.get(position).copied().flatten().filter(|&at| {
            match self.output.instructions[at].op {
                Op::Plain(Plain::LocalGet(local)) => {
                    self.writes.get(&local) < Some(&at) && (is_brief || own == Some(&local))
                }
                _ => is_brief,
            }
        })
    }

    /// For a brief spill, which may borrow the local of a lower position. A frame has room for each local
    /// that any site uses, so the fewer the better.
    fn lowest_free_local(&mut self, position: usize) -> Result<u32, Obstacle> {
        let ty = self.stack.local_type(position).ok_or(Obstacle::TypedReference)?;
        let mut lender = self.spilled;
        loop {
            let local = self.local_for(lender, ty);
            if !self
                .moved
                .values()
                .any(|op| matches!(*op, Op::Plain(Plain::LocalGet(read)) if read == local))
            {
                self.moved.insert(position, Plain::LocalGet(local).into());
                return Ok(local);
            }
            lender += 1;
        }
    }

    /// Takes values off the output's stack. The last local gets the top one.
    pub(super) fn set(&mut self, locals: Vec<u32>) {
        locals.into_iter().rev().for_each(|local| self.push_at(0, Plain::LocalSet(local).into()));
    }

    /// Says that the output's stack has the operands from `position` up, and that the rest are spilled.
    pub(super) fn assume_spilled(&mut self, position: usize) {
        self.sources.clear();
        self.spilled = position;
    }

    pub(super) fn can_reload(&self) -> bool {
        self.spilled > self.stack.floor()
    }

    /// Puts operands of the innermost construct back on the output's stack, which is empty.
    pub(super) fn reload(&mut self) -> Result<(), Obstacle> {
        self.reload_up_to(MOST_RELOADED)
    }

    fn reload_up_to(&mut self, count: usize) -> Result<(), Obstacle> {
        let first = self.spilled.saturating_sub(count).max(self.stack.floor());
        for position in first..self.spilled {
            let op = match self.moved.remove(&position) {
                Some(op) => op,
                None => Plain::LocalGet(self.spill_local(position)?).into(),
            };
            self.push_at(position, op.into());
        }
        self.spilled = first;
        Ok(())
    }

    fn spill_local(&mut self, position: usize) -> Result<u32, Obstacle> {
        let ty = self.stack.local_type(position).ok_or(Obstacle::TypedReference)?;
        Ok(self.local_for(position, ty))
    }

    pub(super) fn local_for(&mut self, position: usize, ty: ValType) -> u32 {
        *self.spills.entry((position, ty)).or_insert_with(|| self.output.add_local(ty))
    }
}
