//! Adds the Wasm catches for longjmp to a function that calls setjmp.
//!
//! A C++ cleanup catches every tag, so it would destroy objects whose scope the longjmp does not
//! leave. A catch of the longjmp tag is therefore put in front of each pad that a guarded call
//! unwinds to, and one more serves the calls that unwind to the caller.
//!
//! A catch outside all funclets tests the `jmp_buf` and goes to the dispatch block. A catch inside
//! a funclet cannot branch there, so it throws the longjmp again. The next catch to see it is the
//! one in front of that funclet's unwind destination.

use std::collections::HashMap;

use super::abi::{CATCH, LONGJMP, LONGJMP_TAG};
use super::backend::Sentinel;
use super::funclets::{self, Destination, Exits, Scope};
use crate::unwind::frame::Slot;
use crate::unwind::mechanism::emscripten;
use crate::unwind::plan::GuardedCalls;
use crate::unwind::reentry::Reentry;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Opcode, Value};

/// Guards the calls. The caller connects the dispatch block.
pub(super) fn install(calls: GuardedCalls, sentinel: Sentinel) -> Reentry {
    let GuardedCalls { function, setjmps, guarded, after_setjmp } = calls;
    let exits = Exits::of(&after_setjmp);
    let guard = |call: Call| (call, call.handler().or_else(|| exits.from(call.funclet())));
    let mut pending = vec![guard(sentinel.call(&Builder::before(setjmps[0].next())))];
    pending.extend(guarded.iter().map(|&(call, _)| guard(call)));
    let to_caller: Vec<Instruction> = (after_setjmp.iter().map(|block| block.terminator()))
        .filter(|exit| matches!(exit.opcode(), Opcode::CatchSwitch | Opcode::CleanupRet))
        .filter(|exit| exit.unwind_destination().is_none())
        .collect();

    let mut reentry = Reentry::new(function, &setjmps, emscripten::register);
    let pads: Vec<Block> = function.pads().map(Instruction::block).collect();
    reentry.demote_phis(&pads);
    let thrown = reentry.frame().slot(function.module().pointer());

    let mut catches = Catches {
        function,
        reentry: &reentry,
        exits,
        sentinel,
        thrown,
        pending,
        before: HashMap::new(),
        caught_in: HashMap::new(),
    };
    to_caller.into_iter().for_each(|exit| catches.redirect(exit));
    // From the bottom up, as each new invoke splits its block.
    while let Some((call, destination)) = catches.pending.pop() {
        let catch = catches.before(destination);
        if call.handler().is_none() {
            call.add_handler(catch);
        }
    }
    reentry
}

struct Catches<'a> {
    function: Function,
    reentry: &'a Reentry,
    /// The funclets' unwind destinations before any catch was added.
    exits: Exits,
    sentinel: Sentinel,
    /// The slot in which a catch stores the pointer that it caught.
    thrown: Slot,
    /// Calls that must still be made to unwind to the catch in front of their destination.
    pending: Vec<(Call, Destination)>,
    before: HashMap<Destination, Block>,
    caught_in: HashMap<Scope, Block>,
}

impl Catches<'_> {
    /// Returns the catch in front of `destination`. On first use, creates it and redirects every
    /// edge that led to `destination`.
    fn before(&mut self, destination: Destination) -> Block {
        if let Some(&catch) = self.before.get(&destination) {
            return catch;
        }
        let (module, scope) = (self.function.module(), funclets::scope_of(destination));
        let catch = self.function.append_block("longjmp.dispatch");
        let handler = self.function.append_block("longjmp.catch");
        if let Some(pad) = destination {
            pad.predecessors().into_iter().for_each(|from| from.replace_successor(pad, catch));
        }
        let switch = Builder::at_end(catch).within(scope).catch_switch(&[handler], destination);

        let builder = Builder::at_end(handler);
        let pad = builder.catch_pad(switch);
        let tag = module.int(32).constant(LONGJMP_TAG);
        self.thrown.store(&builder, builder.call(CATCH.get(module), &[tag]).value());
        builder.catch_return(pad, self.caught_in(scope));
        if let Some(next) = destination {
            self.hold_edge(handler, next);
        }
        self.before.insert(destination, catch);
        catch
    }

    /// The block that deals with a longjmp once it has been caught in `scope`.
    fn caught_in(&mut self, scope: Scope) -> Block {
        *self.caught_in.entry(scope).or_insert_with(|| {
            let block = self.function.append_block("longjmp.catch");
            let builder = Builder::at_end(block).within(scope);
            let [env, value] = unpack(&builder, self.thrown);
            let raise = LONGJMP.get(builder.module());
            if scope.is_none() {
                emscripten::catch_longjmp(&builder, self.reentry, env, value, raise);
            } else {
                self.pending.push((builder.call(raise, &[env, value]), self.exits.from(scope)));
                builder.unreachable();
            }
            block
        })
    }

    /// Redirects a `catchswitch` or `cleanupret` that unwinds to the caller to our catch, because
    /// all the unwind edges out of one funclet must agree.
    fn redirect(&mut self, exit: Instruction) {
        let block = exit.block();
        if exit.opcode() == Opcode::CleanupRet {
            let (pad, catch) = (exit.operand(0), self.before(None));
            return Builder::replacing_terminator(block).cleanup_return(pad, catch);
        }
        let (scope, handlers) = (exit.parent_pad(), funclets::handlers(exit));
        let catch = self.before(self.exits.from(scope));
        let switch = Builder::before(exit).within(scope).catch_switch(&handlers, Some(catch));
        exit.replace_with(switch.value());
        handlers.into_iter().for_each(|handler| self.hold_edge(handler, catch));
    }

    /// Adds an invoke of the sentinel that unwinds to `next`. The backend sees the edge from a
    /// `catchswitch` to `next` only through the invokes in its handler.
    fn hold_edge(&self, handler: Block, next: Block) {
        let builder = Builder::before(handler.terminator()).within(handler.pad());
        self.sentinel.call(&builder).add_handler(next);
    }
}

fn unpack(builder: &Builder, thrown: Slot) -> [Value; 2] {
    let module = builder.module();
    let address = thrown.load(builder, "thrown");
    let value = builder.offset(address, module.size_of(module.address_int()));
    [builder.load(module.pointer(), address, "env"), builder.load(module.int(32), value, "value")]
}
