//! Gives a function the shape in which a branch from its top could reach each landing.
//!
//! A landing is an empty block. It needs an empty operand stack, and so does the start of each *holder*:
//! a construct that holds a site. So the values there are *spilled*, each to a local for its position and
//! type. Holders lose their parameters, an `if` becomes two blocks, and a loop gets a landing before it.
//! Dead code is left out.
//!
//! ```text
//! i32.const 1            i32.const 1
//! local.get $c           local.get $c
//! if (result i32)        local.set $s1  local.set $s0
//!                        block $if (result i32)
//!                          block $else
//!                            local.get $s1  i32.eqz  br_if $else
//!   call $wait               call $wait  local.set $r
//!                            block $landing end
//!                            local.get $r
//! else                       br $if
//!                          end
//!   i32.const 2            i32.const 2
//! end                    end
//! i32.add                local.set $s1  local.get $s0  local.get $s1  i32.add
//! ```

use std::collections::HashMap;

use wasm_encoder::{BlockType, ValType};
use wasmlower_wasm::{Body, Construct, Instruction, Label, Op, Origin, Plain, Stack};

use super::results::{Slot, slots};
use super::sites::{Holder, Obstacle, Plan};
use crate::checks::check::Check;

/// So many spilled values return to the stack at once. The rest wait until they are needed, or else a
/// deep stack would be moved at each site.
const MOST_RELOADED: usize = 8;

pub(super) struct Normal {
    pub(super) body: Body,
    /// By their landings.
    pub(super) sites: HashMap<Label, Site>,
    /// The loops that hold a site, by the landings before them.
    pub(super) loops: HashMap<Label, Label>,
    /// For each label, whether it is a block that may open at any earlier point with an empty stack.
    pub(super) is_movable: Vec<bool>,
    /// The locals that hold a site's results across its landing.
    pub(super) results: Vec<(Slot, u32)>,
}

pub(super) struct Site {
    pub(super) call: Option<Origin>,
    /// The index of the `br_if` of a check of the protocol's flag, if one follows with nothing of note
    /// between, and whether that check is inverted.
    pub(super) check: Option<(usize, bool)>,
}

/// The blocks that stand in for a holder, beside the one that keeps its label.
#[derive(Clone, Copy)]
enum Parts {
    Block,
    /// Its first arm has not ended.
    If {
        otherwise: Label,
    },
    /// The holder's label becomes a block that leaves the parameters of the next round.
    LoopWithParameters {
        exit: Label,
        again: Label,
    },
}

struct Normalizer<'a> {
    plan: &'a Plan,
    stack: Stack<'a>,
    /// How many of the input's operands, from the bottom, are in locals and not on the output's stack.
    spilled: usize,
    spills: HashMap<(usize, ValType), u32>,
    parts: HashMap<Label, Parts>,
    movable: Vec<Label>,
    normal: Normal,
}

pub(super) fn run<'a>(
    body: Body,
    plan: &'a Plan,
    stack: Stack<'a>,
    flag: Option<u32>,
) -> Result<Normal, Obstacle> {
    let (sites, loops, is_movable, results) = Default::default();
    let normal = Normal { body: body.blank(), sites, loops, is_movable, results };
    let (spills, parts, movable) = Default::default();
    let mut normalizer = Normalizer { plan, stack, spilled: 0, spills, parts, movable, normal };

    let mut code = body.instructions.iter().enumerate();
    while let Some((at, instruction)) = code.next() {
        if plan.outline.is_dead(at) {
            normalizer.stack.step();
        } else if let Some(results) = plan.calls.get(&at) {
            normalizer.copy(instruction)?;
            let is_dropped = results.len() == 1
                && matches!(body.instructions[at + 1].op, Op::Plain(Plain::Drop));
            if let Some((_, drop)) = is_dropped.then(|| code.next()).flatten() {
                normalizer.copy(drop)?;
            }
            let rest = &body.instructions[at + 1 + usize::from(is_dropped)..];
            let check = flag.and_then(|flag| check_in(rest, flag));
            normalizer.land(instruction.origin, if is_dropped { &[] } else { results }, check)?;
        } else {
            normalizer.add(instruction)?;
        }
    }
    let Normalizer { mut normal, movable, .. } = normalizer;
    normal.is_movable = vec![false; normal.body.label_count()];
    movable.into_iter().for_each(|label| normal.is_movable[label.index()] = true);
    Ok(normal)
}

/// The check that `rest` begins with, and the index of its branch. A resume runs the code before it
/// again, so that may only set locals to constants and results.
fn check_in(rest: &[Instruction], flag: u32) -> Option<(usize, Check)> {
    use Plain::*;
    let is_idle = |instruction: &&Instruction| {
        matches!(
            instruction.op,
            Op::Plain(LocalSet(_) | Drop | I32Const(_) | I64Const(_) | F32Const(_) | F64Const(_))
        )
    };
    let read = rest.iter().take_while(is_idle).count();
    let reads_flag = matches!(rest[read].op, Op::Plain(GlobalGet(global)) if global == flag);
    let check = Check::at(&rest[read + 1..]).filter(|check| reads_flag && check.local.is_none())?;
    Some((read + check.length(), check))
}

impl Normalizer<'_> {
    fn add(&mut self, instruction: &Instruction) -> Result<(), Obstacle> {
        let holders = &self.plan.holders;
        match instruction.op {
            Op::Open(label, ref construct, _) if holders.contains_key(&label) => {
                self.open(label, construct, &holders[&label], instruction.origin)
            }
            Op::Else(label) if holders.contains_key(&label) => self.begin_else(label),
            Op::End(label) if holders.contains_key(&label) => self.close(label, instruction),
            _ => self.copy(instruction),
        }
    }

    fn copy(&mut self, instruction: &Instruction) -> Result<(), Obstacle> {
        match instruction.op.continues() {
            Some(_) => self.need_results()?,
            None => self.need(self.stack.operands())?,
        }
        self.normal.body.push(instruction.clone());
        self.stack.step();
        Ok(())
    }

    /// Adds the landing of the call that has just been copied.
    fn land(
        &mut self,
        call: Option<Origin>,
        results: &[ValType],
        check: Option<(usize, Check)>,
    ) -> Result<(), Obstacle> {
        let locals: Vec<u32> =
            slots(results).into_iter().map(|slot| self.result_local(slot)).collect();
        locals.iter().rev().for_each(|&local| _ = self.normal.body.push(Plain::LocalSet(local)));
        let below = self.stack.height() - results.len();
        self.spill(below)?;
        let landing = self.add_landing();
        self.reload(MOST_RELOADED)?;
        locals.iter().for_each(|&local| _ = self.normal.body.push(Plain::LocalGet(local)));

        // With nothing spilled, the instructions up to the check are copied one for one.
        let next = self.normal.body.instructions.len();
        let check = check.filter(|(_, check)| {
            below == 0 && (check.is_inverted || self.plan.is_bare[check.target.index()])
        });
        let check = check.map(|(distance, check)| (next + distance, check.is_inverted));
        self.normal.sites.insert(landing, Site { call, check });
        Ok(())
    }

    fn open(
        &mut self,
        label: Label,
        construct: &Construct,
        holder: &Holder,
        origin: Option<Origin>,
    ) -> Result<(), Obstacle> {
        // Each parameter must be spilled to the local that a later round or arm reads.
        let first = self.stack.height() - self.stack.operands();
        if holder
            .parameters
            .iter()
            .zip(first..)
            .any(|(&ty, at)| self.stack.local_type(at) != Some(ty))
        {
            return Err(Obstacle::TypedReference);
        }
        self.spill(self.stack.height())?;
        let parts = match construct {
            Construct::If => self.open_if(label, holder, origin)?,
            Construct::Loop if holder.parameters.is_empty() => {
                self.open_loop(label, holder.leaves_results, origin);
                Parts::Block
            }
            Construct::Loop => {
                let (exit, again) = (self.normal.body.add_label(), self.normal.body.add_label());
                self.open_block(exit, holder.leaves_results);
                self.open_loop(again, BlockType::Empty, origin);
                self.open_block(label, holder.leaves_parameters);
                Parts::LoopWithParameters { exit, again }
            }
            _ => {
                self.open_block(label, holder.leaves_results);
                Parts::Block
            }
        };
        self.parts.insert(label, parts);
        self.enter_arm()
    }

    fn open_if(
        &mut self,
        label: Label,
        holder: &Holder,
        origin: Option<Origin>,
    ) -> Result<Parts, Obstacle> {
        self.open_block(label, holder.leaves_results);
        let mut otherwise = label;
        if !(holder.parameters.is_empty() && self.plan.outline.extent(label).arms.is_empty()) {
            otherwise = self.normal.body.add_label();
            self.open_block(otherwise, BlockType::Empty);
        }
        let condition = self.spill_local(self.stack.height() - 1)?;
        self.normal.body.push(Instruction { op: Op::Plain(Plain::LocalGet(condition)), origin });
        self.normal.body.push(Plain::I32Eqz).push(Op::BrIf(otherwise));
        Ok(if otherwise == label { Parts::Block } else { Parts::If { otherwise } })
    }

    fn open_loop(&mut self, label: Label, ty: BlockType, origin: Option<Origin>) {
        let landing = self.add_landing();
        self.normal.loops.insert(landing, label);
        self.normal.body.push(Instruction { op: Op::Open(label, Construct::Loop, ty), origin });
    }

    fn open_block(&mut self, label: Label, ty: BlockType) {
        self.normal.body.push(Op::Open(label, Construct::Block, ty));
        self.movable.push(label);
    }

    fn add_landing(&mut self) -> Label {
        let landing = self.normal.body.add_label();
        self.open_block(landing, BlockType::Empty);
        self.normal.body.push(Op::End(landing));
        landing
    }

    /// Steps into an arm of a holder, whose parameters have been spilled.
    fn enter_arm(&mut self) -> Result<(), Obstacle> {
        self.stack.step();
        self.spilled = self.stack.height();
        self.reload(MOST_RELOADED)
    }

    fn begin_else(&mut self, label: Label) -> Result<(), Obstacle> {
        let Some(Parts::If { otherwise }) = self.parts.insert(label, Parts::Block) else {
            unreachable!("only an `if` has an `else`")
        };
        self.leave_arm(label, otherwise)?;
        self.enter_arm()
    }

    /// Takes the arm's results to `exit`, and ends the block that holds the arm.
    fn leave_arm(&mut self, exit: Label, block: Label) -> Result<(), Obstacle> {
        self.need_results()?;
        self.normal.body.push(Op::Br(exit)).push(Op::End(block));
        Ok(())
    }

    fn close(&mut self, label: Label, end: &Instruction) -> Result<(), Obstacle> {
        let floor = self.stack.floor();
        let parameters = self.plan.holders[&label].parameters.iter().zip(floor..);
        let parameters: Vec<u32> =
            parameters.map(|(&ty, position)| self.local_for(position, ty)).collect();
        let mut last = label;
        match self.parts[&label] {
            Parts::Block => self.need_results()?,
            // Without an `else`, the parameters are the results.
            Parts::If { otherwise } => {
                self.leave_arm(label, otherwise)?;
                parameters
                    .iter()
                    .for_each(|&local| _ = self.normal.body.push(Plain::LocalGet(local)));
            }
            Parts::LoopWithParameters { exit, again } => {
                self.leave_arm(exit, label)?;
                let body = &mut self.normal.body;
                parameters.iter().rev().for_each(|&local| _ = body.push(Plain::LocalSet(local)));
                body.push(Op::Br(again)).push(Op::End(again)).push(Plain::Unreachable);
                last = exit;
            }
        }
        self.normal.body.push(Instruction { op: Op::End(last), origin: end.origin });
        self.stack.step();
        self.spilled = floor;
        if self.stack.height() == floor { self.reload(MOST_RELOADED) } else { Ok(()) }
    }

    /// For the end of an arm.
    fn need_results(&mut self) -> Result<(), Obstacle> {
        match self.stack.is_reachable() {
            true => self.need(self.stack.height() - self.stack.floor()),
            false => Ok(()),
        }
    }

    /// Sees to it that the output's stack has the top `count` operands.
    fn need(&mut self, count: usize) -> Result<(), Obstacle> {
        if self.stack.height() - count < self.spilled {
            self.spill(self.stack.height())?;
            self.reload(count)?;
        }
        Ok(())
    }

    /// Empties the output's stack, whose top operand is just below the position `top`.
    fn spill(&mut self, top: usize) -> Result<(), Obstacle> {
        for position in (self.spilled..top).rev() {
            let local = self.spill_local(position)?;
            self.normal.body.push(Plain::LocalSet(local));
        }
        self.spilled = top;
        Ok(())
    }

    /// Puts up to `count` operands of the innermost construct back on the output's stack, which is empty.
    fn reload(&mut self, count: usize) -> Result<(), Obstacle> {
        let first = self.spilled.saturating_sub(count).max(self.stack.floor());
        for position in first..self.spilled {
            let local = self.spill_local(position)?;
            self.normal.body.push(Plain::LocalGet(local));
        }
        self.spilled = first;
        Ok(())
    }

    fn spill_local(&mut self, position: usize) -> Result<u32, Obstacle> {
        let ty = self.stack.local_type(position).ok_or(Obstacle::TypedReference)?;
        Ok(self.local_for(position, ty))
    }

    fn local_for(&mut self, position: usize, ty: ValType) -> u32 {
        *self.spills.entry((position, ty)).or_insert_with(|| self.normal.body.add_local(ty))
    }

    fn result_local(&mut self, slot: Slot) -> u32 {
        let Normal { body, results, .. } = &mut self.normal;
        let known = results.iter().find(|(known, _)| *known == slot).map(|&(_, local)| local);
        known.unwrap_or_else(|| {
            let local = body.add_local(slot.0);
            results.push((slot, local));
            local
        })
    }
}
