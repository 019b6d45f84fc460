//! Gives a function the shape in which a branch from its top could reach each landing.
//!
//! A landing is an empty block. It needs an empty operand stack, but for the call's result if that is an
//! `i32`. So does the start of each *holder*: a construct that holds a site. Holders lose their parameters,
//! an `if` becomes two blocks, and a loop or a `try` gets a landing before it. Dead code is left out.
//!
//! ```text
//! call $first            call $first  local.set $s0
//! local.get $c           local.get $c
//! if (result i32)        block $if (result i32)
//!                          block $else
//!                            i32.eqz  br_if $else
//!   call $wait               call $wait
//!                            block $landing (result i32) end
//! else                       br $if
//!                          end
//!   i32.const 2            i32.const 2
//! end                    end
//! i32.add                local.set $s1  local.get $s0  local.get $s1  i32.add
//! ```
//!
//! This is not yet valid: these blocks open where they end up only in `rewrite`.

use std::collections::{BTreeMap, HashMap};

use wasm_encoder::{BlockType, ValType};
use wasmlower_wasm::types::has_zero;
use wasmlower_wasm::{Body, Construct, Instruction, Label, Op, Origin, Plain, Stack};

use super::operands::Operands;
use super::results::{Slot, slots};
use super::sites::{Holder, Obstacle, Plan};
use crate::checks::check::Check;

/// The type of a site's landing, and of a block that a suspend leaves with the site's number.
pub(super) const WORD: BlockType = BlockType::Result(ValType::I32);

pub(super) struct Normal {
    pub(super) body: Body,
    /// By their landings.
    pub(super) sites: HashMap<Label, Site>,
    /// The loops and `try`s that hold a site, and the landings before them. A *relay* is a landing that is
    /// its own: it only sends a resume on.
    pub(super) entrances: HashMap<Label, Label>,
    /// The legacy handlers that hold a site, by a block around the code of each.
    pub(super) handlers: HashMap<Label, Handler>,
    /// For each label, whether it is a block that may open at any earlier point with an empty stack.
    pub(super) is_movable: Vec<bool>,
    /// The locals that hold a result, a condition or a payload for a moment. None is saved.
    pub(super) temporaries: BTreeMap<Slot, u32>,
    /// For each of those, the global in which a resumed callee leaves that result.
    pub(super) result_globals: HashMap<u32, u32>,
    pub(super) word_global: u32,
    /// The length of a stretch, in sites. Unless the function is wide, all of it is one.
    pub(super) stretch: usize,
}

impl Normal {
    pub(super) fn is_relay(&self, label: Label) -> bool {
        self.entrances.get(&label) == Some(&label)
    }
}

pub(super) struct Site {
    pub(super) call: Option<Origin>,
    pub(super) landing: Landing,
    /// A check of the protocol's flag that follows with nothing of note between, and the index of its read.
    pub(super) check: Option<(usize, Check)>,
}

pub(super) enum Landing {
    /// It follows the call, and has the result.
    WithResult,
    /// It follows the call, and these temporaries hold the results across it.
    WithTemporaries(Vec<u32>),
    /// It comes before the operands of the call that has this index, and carries nothing.
    BeforeCall(usize),
}

pub(super) struct Handler {
    /// Its `try`.
    pub(super) label: Label,
    pub(super) tag: Option<u32>,
    pub(super) is_rethrown: bool,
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
    /// A `try` in one of the [`Normal::handlers`].
    Handler(Label),
}

struct Normalizer<'a> {
    plan: &'a Plan,
    operands: Operands<'a>,
    parts: HashMap<Label, Parts>,
    movable: Vec<Label>,
    sites: HashMap<Label, Site>,
    entrances: HashMap<Label, Label>,
    handlers: HashMap<Label, Handler>,
    temporaries: BTreeMap<Slot, u32>,
    /// The check of the latest site, by the index of its read in the input.
    next_check: Option<(usize, Check, Label)>,
    /// How many landings of a region come between two relays, and how many have come in each open one.
    stretch: usize,
    since_relay: Vec<usize>,
}

/// A region gets a relay after each `stretch` of its landings.
pub(super) fn run<'a>(
    body: &Body,
    plan: &'a Plan,
    stack: Stack<'a>,
    flag: Option<u32>,
    stretch: usize,
) -> Result<Normal, Obstacle> {
    let (parts, movable, sites, entrances, handlers, temporaries, next_check) = Default::default();
    let operands = Operands::new(body.blank(), stack);
    let mut normalizer = Normalizer {
        plan,
        operands,
        parts,
        movable,
        sites,
        entrances,
        handlers,
        temporaries,
        next_check,
        stretch,
        since_relay: vec![0],
    };
    for (at, instruction) in body.instructions.iter().enumerate() {
        if plan.outline.is_dead(at) {
            normalizer.operands.stack.step();
        } else if plan.repeated.contains(&at) {
            normalizer.relay_if_due()?;
            normalizer.land_before(instruction)?;
        } else if let Some(results) = plan.calls.get(&at) {
            normalizer.relay_if_due()?;
            normalizer.operands.copy(instruction)?;
            let check = flag.and_then(|flag| check_after(body, at, flag));
            normalizer.land(instruction.origin, results, check)?;
        } else {
            normalizer.add(at, instruction)?;
            normalizer.note_check(at);
        }
    }
    let Normalizer { operands, movable, sites, entrances, handlers, temporaries, .. } = normalizer;
    let (body, (result_globals, word_global)) = (operands.output, Default::default());
    let mut is_movable = vec![false; body.label_count()];
    movable.into_iter().for_each(|label| is_movable[label.index()] = true);
    Ok(Normal {
        body,
        sites,
        entrances,
        handlers,
        is_movable,
        temporaries,
        result_globals,
        word_global,
        stretch,
    })
}

/// The check that follows a call, and the index of its read. A resume runs the code before it again, so
/// that may only open blocks, and set locals to constants and results.
fn check_after(body: &Body, call: usize, flag: u32) -> Option<(usize, Check)> {
    use Plain::*;
    let rest = &body.instructions[call + 1..];
    let is_idle = |instruction: &&Instruction| {
        matches!(
            instruction.op,
            Op::Plain(LocalSet(_) | Drop | I32Const(_) | I64Const(_) | F32Const(_) | F64Const(_))
                | Op::Open(_, Construct::Block, _)
        )
    };
    let read = rest.iter().take_while(is_idle).count();
    let reads_flag = matches!(rest[read].op, Op::Plain(GlobalGet(global)) if global == flag);
    let check = Check::at(&rest[read + 1..]).filter(|check| reads_flag && check.local.is_none())?;
    Some((call + 1 + read, check))
}

impl Normalizer<'_> {
    fn add(&mut self, at: usize, instruction: &Instruction) -> Result<(), Obstacle> {
        let holders = &self.plan.holders;
        match instruction.op {
            Op::Open(label, ref construct, _) if holders.contains_key(&label) => {
                self.open(label, construct, &holders[&label], instruction.origin)
            }
            Op::Else(label) if holders.contains_key(&label) => self.begin_else(label),
            Op::Catch(label, tag) if holders.contains_key(&label) => {
                let is_rethrown = self.plan.rethrown.contains(&at);
                self.begin_handler(at, instruction, Handler { label, tag, is_rethrown })
            }
            Op::End(label) | Op::Delegate(label, _) if holders.contains_key(&label) => {
                self.close(label, instruction)
            }
            _ => self.operands.copy(instruction),
        }
    }

    /// Adds the landing of the call that has just been copied.
    fn land(
        &mut self,
        call: Option<Origin>,
        results: &[ValType],
        check: Option<(usize, Check)>,
    ) -> Result<(), Obstacle> {
        let (below, is_word) =
            (self.operands.stack.height() - results.len(), results == [ValType::I32]);
        let spills = self.operands.set_aside(below, true)?;
        let locals = if is_word { Vec::new() } else { self.temporaries(results) };
        self.operands.set(locals.clone());
        self.spill_beneath(is_word, spills);
        let landing = self.add_landing(WORD);
        let word = self.lift_word(is_word && self.operands.can_reload());
        self.operands.reload()?;
        self.output().extend(word.iter().chain(&locals).copied().map(Plain::LocalGet));

        let check =
            check.filter(|(_, check)| below == 0 && self.plan.is_bare[check.target.index()]);
        self.next_check = check.map(|(read, check)| (read, check, landing));
        let kind = if is_word { Landing::WithResult } else { Landing::WithTemporaries(locals) };
        self.sites.insert(landing, Site { call, landing: kind, check: None });
        Ok(())
    }

    /// For the instruction that has just been copied.
    fn note_check(&mut self, at: usize) {
        if let Some((_, check, landing)) = self.next_check.take_if(|&mut (read, ..)| read == at) {
            let read = self.output().instructions.len() - 1;
            self.sites.entry(landing).and_modify(|site| site.check = Some((read, check)));
        }
    }

    /// Counts the landing that comes next.
    fn relay_if_due(&mut self) -> Result<(), Obstacle> {
        let count = self.since_relay.last_mut().expect("the function is a region");
        *count += 1;
        if *count > self.stretch && self.operands.can_spill() {
            *count = 1;
            self.operands.spill(self.operands.stack.height())?;
            let relay = self.add_landing(BlockType::Empty);
            self.entrances.insert(relay, relay);
            self.operands.reload()?;
        }
        Ok(())
    }

    /// Adds a landing, and copies the call.
    fn land_before(&mut self, call: &Instruction) -> Result<(), Obstacle> {
        let spills = self.operands.set_aside(self.operands.stack.height(), true)?;
        self.operands.set(spills);
        let landing = self.add_landing(BlockType::Empty);
        self.operands.reload()?;
        self.operands.copy(call)?;
        let kind = Landing::BeforeCall(self.output().instructions.len() - 1);
        self.sites.insert(landing, Site { call: call.origin, landing: kind, check: None });
        Ok(())
    }

    /// If `has_word`, the operands lie beneath an `i32` that stays.
    fn spill_beneath(&mut self, has_word: bool, spills: Vec<u32>) {
        let word = self.lift_word(has_word && !spills.is_empty());
        self.operands.set(spills);
        self.output().extend(word.map(Plain::LocalGet));
    }

    /// Moves the `i32` on top of the stack to a temporary.
    fn lift_word(&mut self, is_needed: bool) -> Option<u32> {
        let word = is_needed.then(|| self.temporaries(&[ValType::I32])[0]);
        self.output().extend(word.map(Plain::LocalSet));
        word
    }

    fn open(
        &mut self,
        label: Label,
        construct: &Construct,
        holder: &Holder,
        origin: Option<Origin>,
    ) -> Result<(), Obstacle> {
        // Each parameter must be spilled to the local that a later round or arm reads.
        let stack = &self.operands.stack;
        let (height, first) = (stack.height(), stack.height() - stack.operands());
        if holder.parameters.iter().zip(first..).any(|(&ty, at)| stack.local_type(at) != Some(ty)) {
            return Err(Obstacle::TypedReference);
        }
        if !matches!(construct, Construct::If | Construct::Block) {
            self.relay_if_due()?;
        }
        if *construct != Construct::If {
            self.operands.spill(height)?;
        }
        let parts = match construct {
            Construct::If => self.open_if(label, holder, origin)?,
            Construct::Block => {
                self.open_block(label, holder.leaves_results);
                Parts::Block
            }
            Construct::Loop if !holder.parameters.is_empty() => {
                let (exit, again) = (self.output().add_label(), self.output().add_label());
                self.open_block(exit, holder.leaves_results);
                self.open_region(again, construct, BlockType::Empty, origin);
                self.open_block(label, holder.leaves_parameters);
                Parts::LoopWithParameters { exit, again }
            }
            _ => {
                self.open_region(label, construct, holder.leaves_results, origin);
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
        self.operands.need(1)?;
        let last = self.output().instructions.last_mut().map(|last| &mut last.op);
        match last.and_then(|op| Some((negation(op)?, op))) {
            Some((negated, op)) => *op = negated.into(),
            None => _ = self.output().push(Plain::I32Eqz),
        }
        let spills = self.operands.set_aside(self.operands.stack.height() - 1, false)?;
        self.spill_beneath(true, spills);

        self.open_block(label, holder.leaves_results);
        let mut otherwise = label;
        if !(holder.parameters.is_empty() && self.plan.outline.extent(label).arms.is_empty()) {
            otherwise = self.output().add_label();
            self.open_block(otherwise, BlockType::Empty);
        }
        self.output().push(Instruction { op: Op::BrIf(otherwise), origin });
        Ok(if otherwise == label { Parts::Block } else { Parts::If { otherwise } })
    }

    fn open_region(
        &mut self,
        label: Label,
        kind: &Construct,
        ty: BlockType,
        origin: Option<Origin>,
    ) {
        let landing = self.add_landing(BlockType::Empty);
        self.entrances.insert(label, landing);
        self.since_relay.push(0);
        self.output().push(Instruction { op: Op::Open(label, kind.clone(), ty), origin });
    }

    fn open_block(&mut self, label: Label, ty: BlockType) {
        self.output().push(Op::Open(label, Construct::Block, ty));
        self.movable.push(label);
    }

    fn add_landing(&mut self, ty: BlockType) -> Label {
        let landing = self.output().add_label();
        self.open_block(landing, ty);
        self.output().push(Op::End(landing));
        landing
    }

    /// Steps into an arm of a holder, whose parameters have been spilled.
    fn enter_arm(&mut self) -> Result<(), Obstacle> {
        self.operands.stack.step();
        self.operands.assume_spilled(self.operands.stack.height());
        self.operands.reload()
    }

    fn begin_else(&mut self, label: Label) -> Result<(), Obstacle> {
        let Some(Parts::If { otherwise }) = self.parts.insert(label, Parts::Block) else {
            unreachable!("only an `if` has an `else`")
        };
        self.leave_arm(label, otherwise)?;
        self.enter_arm()
    }

    fn begin_handler(
        &mut self,
        at: usize,
        catch: &Instruction,
        handler: Handler,
    ) -> Result<(), Obstacle> {
        match self.parts.insert(handler.label, Parts::Block) {
            Some(Parts::Handler(block)) => self.leave_arm(handler.label, block)?,
            _ => self.operands.need_results()?,
        }
        self.output().push(catch.clone());
        self.operands.stack.step();
        self.operands.assume_spilled(self.operands.stack.floor());
        if let Some(payload) = self.plan.handlers.get(&at) {
            if !payload.iter().copied().all(has_zero) {
                return Err(Obstacle::TypedReference);
            }
            // A resume passes here too, and must not overwrite a spilled operand.
            let locals = self.temporaries(payload);
            self.operands.set(locals.clone());
            let block = self.output().open_typed(Construct::Block, WORD);
            self.output().extend(locals.into_iter().map(Plain::LocalGet));
            self.parts.insert(handler.label, Parts::Handler(block));
            self.handlers.insert(block, handler);
        }
        Ok(())
    }

    /// Takes the arm's results to `exit`, and ends the block that holds the arm.
    fn leave_arm(&mut self, exit: Label, block: Label) -> Result<(), Obstacle> {
        self.operands.need_results()?;
        let is_reachable = self.operands.stack.is_reachable();
        self.output().extend(is_reachable.then_some(Op::Br(exit))).push(Op::End(block));
        Ok(())
    }

    fn close(&mut self, label: Label, end: &Instruction) -> Result<(), Obstacle> {
        let (floor, mut end) = (self.operands.stack.floor(), end.clone());
        let parameters = self.plan.holders[&label].parameters.iter().zip(floor..);
        let parameters: Vec<u32> =
            parameters.map(|(&ty, position)| self.operands.local_for(position, ty)).collect();
        match self.parts[&label] {
            Parts::Block => self.operands.need_results()?,
            Parts::Handler(block) => self.leave_arm(label, block)?,
            // Without an `else`, the parameters are the results.
            Parts::If { otherwise } => {
                self.leave_arm(label, otherwise)?;
                self.output().extend(parameters.into_iter().map(Plain::LocalGet));
            }
            Parts::LoopWithParameters { exit, again } => {
                self.leave_arm(exit, label)?;
                self.operands.set(parameters);
                self.output().push(Op::Br(again)).push(Op::End(again)).push(Plain::Unreachable);
                self.since_relay.pop();
                end.op = Op::End(exit);
            }
        }
        if self.entrances.contains_key(&label) {
            self.since_relay.pop();
        }
        self.output().push(end);
        self.operands.stack.step();
        self.operands.assume_spilled(floor);
        if self.operands.stack.height() == floor { self.operands.reload() } else { Ok(()) }
    }

    fn temporaries(&mut self, types: &[ValType]) -> Vec<u32> {
        let output = &mut self.operands.output;
        let local =
            |slot: Slot| *self.temporaries.entry(slot).or_insert_with(|| output.add_local(slot.0));
        slots(types).into_iter().map(local).collect()
    }

    fn output(&mut self) -> &mut Body {
        &mut self.operands.output
    }
}

/// What makes a condition that is true where that of `op` is false.
fn negation(op: &Op) -> Option<Plain<'static>> {
    use Plain::*;
    let Op::Plain(plain) = op else { return None };
    Some(match plain {
        I32Eqz => Nop,
        I32Eq => I32Ne,
        I32Ne => I32Eq,
        I32LtS => I32GeS,
        I32GeS => I32LtS,
        I32LtU => I32GeU,
        I32GeU => I32LtU,
        I32GtS => I32LeS,
        I32LeS => I32GtS,
        I32GtU => I32LeU,
        I32LeU => I32GtU,
        _ => return None,
    })
}
