//! Coming back into the middle of a function.
//!
//! Each place to come back to is a *point* with a label: the return of a setjmp, or a handler in
//! outlined code. The *region* is all that can run after a point. It is entered only through the
//! *gate*, on the first pass and after an unwind alike:
//!
//! ```text
//!         ...                                   ; no guards before the region
//!         env = (1, frame)
//!         frame.result = 0; frame.label = 1
//! gate:   switch frame.label: 1 -> point 1, ...
//! point1: frame.label = 0
//!         ... guarded calls ...                 ; on a longjmp: goto caught
//! caught: if env.frame != frame: pass the longjmp on
//!         frame.result = value; frame.label = env.label; goto gate
//! ```
//!
//! So a function has one dispatch however many calls and setjmps it has, and the region can be
//! outlined as it stands. Ordinary edges into the region become points too.

pub(super) mod dispatch;
mod phis;
mod stack;
mod values;

use std::collections::{BTreeMap, HashSet};
use std::mem::take;

pub(super) use phis::demote_phis;
pub(super) use values::carry_stranded;

use super::config::Config;
use super::frame::{Frame, Slot};
use super::lifetimes;
use crate::analysis::flow::Flow;
use crate::diagnostic::Refusal;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Loops, Opcode, Value, outline};

/// The gate of one function, with its points. A mechanism makes it, adds guards and handlers,
/// connects it, and may then outline it.
pub(super) struct Reentry {
    function: Function,
    /// Its address is also what tells this activation from others in a `jmp_buf`.
    frame: Frame,
    /// The point to go to. It is 0 in ordinary flow, except during a call that has a handler.
    label: Slot,
    /// What setjmp returns.
    result: Slot,
    dispatch_block: Block,
    /// A point's label is its index plus 1.
    points: Vec<ReentryPoint>,
    held: Vec<values::Held>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Region {
    /// The whole function, as it must be if a call before the first setjmp is guarded too.
    Whole,
    AfterSetjmp,
    /// What follows a setjmp, which is to be outlined and so allocates nothing.
    Outlined,
}

impl Region {
    pub(super) fn in_place(config: &Config) -> Self {
        if config.plain { Self::Whole } else { Self::AfterSetjmp }
    }
}

struct ReentryPoint {
    target: Block,
    origin: Origin,
}

/// How the point is reached without the gate.
enum Origin {
    /// By the first return of a setjmp, which now begins with this instruction.
    Setjmp(Instruction),
    /// By the branch that ends this block, from outside the region.
    Entry(Block),
    /// By an exception in one of these invokes.
    Handler(Vec<Call>),
}

impl Reentry {
    /// Replaces `setjmps`. This must come before any other split of the entry block.
    ///
    /// `register` is given a `jmp_buf`, and the label and the activation to write to it. It returns
    /// the first instruction that it made.
    pub(super) fn new(
        function: Function,
        setjmps: &[Call],
        register: impl Fn(&Builder, Value, Value, Value) -> Instruction,
    ) -> Self {
        function.hoist_allocas();
        let module = function.module();
        let mut frame = Frame::new(function, "setjmp.frame");
        let (label, result) = (frame.slot(module.int(32)), frame.slot(module.int(32)));
        let dispatch_block = function.append_block("setjmp.dispatch");
        Builder::at_end(dispatch_block).unreachable();

        let lower = |(index, &setjmp): (usize, &Call)| {
            let old = setjmp.instruction();
            let builder = Builder::before(old);
            let label = module.int(32).constant(index as i64 + 1);
            let first = register(&builder, setjmp.arguments()[0], label, frame.address());
            result.set(&builder, 0);
            let target = old.split_before("setjmp.return");
            old.replace_with(result.load(&Builder::before(old), "setjmp.result"));
            ReentryPoint { target, origin: Origin::Setjmp(first) }
        };
        let mut points: Vec<ReentryPoint> = setjmps.iter().enumerate().rev().map(lower).collect();
        points.reverse();
        Self { function, frame, label, result, dispatch_block, points, held: Vec::new() }
    }

    pub(super) fn frame(&mut self) -> &mut Frame {
        &mut self.frame
    }

    /// Frees `blocks`, which only unwind edges may enter, of their phis.
    pub(super) fn demote_phis(&mut self, blocks: &[Block]) {
        self.held.extend(demote_phis(blocks, &mut self.frame));
    }

    /// Makes `handler`, which must no longer be a pad, a point. Its `invokes` will become calls
    /// that leave its label in the frame while they run.
    pub(super) fn add_handler(&mut self, handler: Block, invokes: Vec<Call>) {
        let blocks: Vec<Block> = invokes.iter().map(|invoke| invoke.block()).collect();
        let target = handler.split_predecessors(&blocks, ".reenter");
        self.demote_phis(&[target]);
        self.points.push(ReentryPoint { target, origin: Origin::Handler(invokes) });
    }

    /// What a `jmp_buf` holds if it is for this activation.
    pub(super) fn activation(&self) -> Value {
        self.frame.address()
    }

    /// Ends the builder's block: the setjmp that has `label` returns `value`.
    pub(super) fn catch_longjmp(&self, builder: &Builder, label: Value, value: Value) {
        self.label.store(builder, label);
        self.result.store(builder, value);
        builder.branch(self.dispatch_block);
    }

    /// Ends the builder's block: an exception goes to the gate if the call that threw it has a
    /// handler, and else to `unhandled`.
    pub(super) fn catch_exception(&self, builder: &Builder, unhandled: Block) {
        if self.points.iter().any(|point| matches!(point.origin, Origin::Handler(_))) {
            let label = self.label.load(builder, "handler");
            builder.branch_if(builder.is_zero(label), unhandled, self.dispatch_block);
        } else {
            builder.branch(unhandled);
        }
    }

    /// Connects the gate, once the guards are in place.
    pub(super) fn connect(&mut self, extent: Region) -> Result<(), Refusal> {
        if extent == Region::Whole || !self.add_entries() {
            self.add_function_entry();
        }
        // These see ordinary control flow, without the gate's edges.
        let flow = Flow::of(self.function);
        let loops = Loops::of(self.function);
        lifetimes::drop_spanning(self.function, &flow, self.targets());

        let region = flow.reachable(self.targets());
        let arrivals: Vec<Block> = (self.points.iter().zip(1..))
            .map(|(point, label)| self.reroute(point, label, |block| region[flow.node(block)]))
            .collect();
        dispatch::direct(self.dispatch_block, self.label, &arrivals);

        let setjmps: Vec<values::Setjmp> = (self.points.iter().zip(&arrivals))
            .filter_map(|(point, &arrival)| match point.origin {
                Origin::Setjmp(first) => {
                    Some(values::Setjmp { first, target: point.target, arrival })
                }
                _ => None,
            })
            .collect();
        if extent != Region::Outlined {
            stack::restore_on_arrival(self.function, &setjmps, &mut self.frame);
        }
        values::carry(self.function, &flow, &setjmps, &mut self.frame, take(&mut self.held))?;

        let nests = self.targets().map(|target| loops.around(target).collect());
        dispatch::through_loops(self.dispatch_block, self.label, arrivals.into_iter().zip(nests));
        Ok(())
    }

    /// Moves the connected region to a function of its own, and returns the call to it, which is
    /// the gate from now on.
    pub(super) fn outline(&mut self) -> Call {
        let flow = Flow::of(self.function);
        let mut region = flow.select(&flow.reachable([self.dispatch_block]));
        region.sort_by_key(|&block| block != self.dispatch_block);
        outline::copy_arguments_early(&region);
        let call = outline::extract(&region, "guarded", outline::Passing::Structure);
        self.dispatch_block = call.block();
        call
    }

    fn targets(&self) -> impl Iterator<Item = Block> {
        self.points.iter().map(|point| point.target)
    }

    /// Makes points of the ordinary edges into the region. Does nothing, and says so, if one of
    /// them is of a kind that cannot be sent through the gate.
    fn add_entries(&mut self) -> bool {
        let flow = Flow::of(self.function);
        let region = flow.reachable(self.targets());
        let targets: HashSet<Block> = self.targets().collect();
        let mut entries: BTreeMap<usize, Vec<Block>> = BTreeMap::new();
        for (from, to) in flow.graph.edges().filter(|&(from, to)| !region[from] && region[to]) {
            let (source, target) = (flow.blocks[from], flow.blocks[to]);
            let opcode = source.terminator().opcode();
            if target.pad().is_some() || matches!(opcode, Opcode::IndirectBr | Opcode::CallBr) {
                return false;
            }
            if !targets.contains(&target) {
                entries.entry(to).or_default().push(source);
            }
        }
        for (target, sources) in entries {
            let outside = flow.blocks[target].split_predecessors(&sources, ".enter");
            self.add_entry(outside.terminator());
        }
        true
    }

    fn add_function_entry(&mut self) {
        self.add_entry(self.function.hoist_allocas());
    }

    fn add_entry(&mut self, first: Instruction) {
        let outside = first.block();
        let target = first.split_before("region.entry");
        self.points.push(ReentryPoint { target, origin: Origin::Entry(outside) });
    }

    /// Cuts the edges to `point` that the gate replaces. Returns the block for the gate to go to.
    fn reroute(
        &self,
        point: &ReentryPoint,
        label: u32,
        in_region: impl Fn(Block) -> bool,
    ) -> Block {
        let enter_through_dispatch = |outside: Block| {
            let builder = Builder::replacing_terminator(outside);
            self.label.set(&builder, label);
            builder.branch(self.dispatch_block);
        };
        match &point.origin {
            Origin::Setjmp(first) if in_region(first.block()) => {}
            Origin::Setjmp(first) => enter_through_dispatch(first.block()),
            Origin::Entry(outside) => enter_through_dispatch(*outside),
            Origin::Handler(invokes) => {
                for invoke in invokes {
                    let call = invoke.without_handler();
                    self.label.set(&Builder::before(call.instruction()), label);
                    self.label.set(&Builder::before(call.block().terminator()), 0);
                }
            }
        }
        let arrival = self.function.append_block("setjmp.arrive");
        let builder = Builder::at_end(arrival);
        self.label.set(&builder, 0);
        builder.branch(point.target);
        arrival
    }
}
