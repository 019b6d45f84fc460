//! Builds the control flow that resumes a function in the middle, after an unwind.
//!
//! A *re-entry point* is a place at which to resume: the return of a setjmp, or a handler in code
//! that will be outlined. Each has a number, its *label*. The *region* is all the code that can run
//! after a re-entry point. Control enters the region only through the *dispatch block*, which
//! switches on the label, both when setjmp first returns and after an unwind:
//!
//! ```text
//!           ...                                  ; no guards for setjmp before the region
//!           env = (label 1, frame)               ; setjmp(env)
//!           frame.result = 0; frame.label = 1
//! dispatch: switch frame.label: 1 -> point1, ...
//! point1:   frame.label = 0                      ; setjmp returns frame.result
//!           ... guarded calls ...                ; on a longjmp: goto caught
//! caught:   if env.frame != frame: continue the longjmp in the caller
//!           frame.result = value; frame.label = env.label; goto dispatch
//! ```
//!
//! A function thus has one dispatch block however many calls and setjmps it has, and the region has
//! a single entry, so it can be outlined. To keep that true, the target of each ordinary edge into
//! the region becomes a re-entry point too.
//!
//! `dispatch` builds the switches, `values` and `phis` move to memory the SSA values that the new
//! edges would break, and `stack` restores the stack pointer.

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

/// The dispatch block and the re-entry points of one function. A mechanism creates this, adds its
/// guards and handlers, calls [`Self::connect`], and may then outline the region.
pub(super) struct Reentry {
    function: Function,
    /// A `jmp_buf` holds this frame's address, which identifies the activation that called setjmp.
    frame: Frame,
    /// The label of the re-entry point to go to. It is 0 in ordinary flow, except during a call
    /// whose handler is a re-entry point.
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
    /// The whole function. This is needed if calls before the first setjmp are guarded too.
    Whole,
    AfterSetjmp,
    /// The code after a setjmp, which will be outlined. It has no dynamic `alloca`, so the stack
    /// pointer need not be restored.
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

/// How the original control flow reaches a re-entry point.
enum Origin {
    /// By the first return of a setjmp. This is the first instruction of the lowered setjmp.
    Setjmp(Instruction),
    /// By the branch that ends this block, from outside the region.
    Entry(Block),
    /// By an exception in one of these invokes.
    Handler(Vec<Call>),
}

impl Reentry {
    /// Replaces each of `setjmps` by code that fills in its `jmp_buf`, and by a re-entry point.
    /// This must come before any other split of the entry block.
    ///
    /// `register` emits that code. It is given the `jmp_buf`, the label and the frame's address,
    /// and returns the first instruction that it made.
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

    /// Moves the phis of `blocks`, which only unwind edges may enter, to the frame.
    pub(super) fn demote_phis(&mut self, blocks: &[Block]) {
        self.held.extend(demote_phis(blocks, &mut self.frame));
    }

    /// Makes `handler`, which must no longer be a pad, a re-entry point. Its `invokes` will become
    /// calls that keep its label in the frame while they run.
    pub(super) fn add_handler(&mut self, handler: Block, invokes: Vec<Call>) {
        let blocks: Vec<Block> = invokes.iter().map(|invoke| invoke.block()).collect();
        let target = handler.split_predecessors(&blocks, ".reenter");
        self.demote_phis(&[target]);
        self.points.push(ReentryPoint { target, origin: Origin::Handler(invokes) });
    }

    /// The address that a `jmp_buf` holds if this activation of the function filled it in.
    pub(super) fn activation(&self) -> Value {
        self.frame.address()
    }

    /// Ends the builder's block with a jump that makes the setjmp with `label` return `value`.
    pub(super) fn catch_longjmp(&self, builder: &Builder, label: Value, value: Value) {
        self.label.store(builder, label);
        self.result.store(builder, value);
        builder.branch(self.dispatch_block);
    }

    /// Ends the builder's block with a branch for an exception. It goes to the dispatch block if
    /// the call that threw has a handler, and otherwise to `unhandled`.
    pub(super) fn catch_exception(&self, builder: &Builder, unhandled: Block) {
        if self.points.iter().any(|point| matches!(point.origin, Origin::Handler(_))) {
            let label = self.label.load(builder, "handler");
            builder.branch_if(builder.is_zero(label), unhandled, self.dispatch_block);
        } else {
            builder.branch(unhandled);
        }
    }

    /// Adds the edges into and out of the dispatch block, and repairs the values that they break.
    /// The guards must be in place.
    pub(super) fn connect(&mut self, extent: Region) -> Result<(), Refusal> {
        if extent == Region::Whole || !self.add_entries() {
            self.add_function_entry();
        }
        // These analyses must see the control flow without the dispatch block's edges.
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

    /// Moves the connected region to a function of its own, and returns the call to that function.
    /// The block of that call becomes the dispatch block.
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

    /// Makes a re-entry point for each ordinary edge into the region. Returns false and changes
    /// nothing if one of those edges cannot be redirected to the dispatch block.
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

    /// Removes the edges to `point` that the dispatch block replaces. Returns the point's arrival,
    /// a new block that clears the label and goes to the point.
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
