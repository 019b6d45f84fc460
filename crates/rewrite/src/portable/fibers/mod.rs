//! Joins [`crate::scheduler`] to the fiber runtime, in runtime/fibers/.
//!
//! A switch is a suspend of the running fiber and a resume of another. The runtime's scheduler runs between
//! each export and the program. What a saved function has on the stack in linear memory stays where it is.
//!
//! All of this is done to the linked module, where the callees of every call are known, and where
//! nothing can inline a function or move a value afterwards. So it needs nothing of the objects.
//!
//! `boundary` finds the imports that may suspend and wraps the exports, `contexts` describes the table to
//! `makecontext`, `stack` adds the tests for an overflow, `inline` speeds up each switch, and `callers` gives each
//! site its address.

mod boundary;
mod callers;
mod contexts;
mod inline;
mod runtime;
mod stack;

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use bstr::ByteSlice;
use wasmlower_wasm::snippets::forwarder;
use wasmlower_wasm::{CallGraph, Module, Reach};

pub(super) use self::boundary::HostHooks;
use self::runtime::Runtime;
use super::symbols::Symbols;
use super::{abi, complaint};
use crate::checks::{self, Exit};
use crate::scheduler::{Resumable, Suspender};
use crate::threads::THREAD_START;

/// LLVM lists the functions that have an `annotate` attribute in a section of this name and its text.
const ANNOTATED: &str = "llvm.func_attr.annotate.";
const SUSPEND_POINT: &str = "user_fiber_suspendpoint";
const NEVER_SUSPENDS: &str = "wasmlower_never_suspends";

/// A remark names at most this many functions.
const LONGEST_CHAIN: usize = 12;

pub(super) struct Fibers<'a> {
    symbols: &'a Symbols<'a>,
    runtime: Runtime,
    /// The functions of the runtime that start a suspend.
    switches: Vec<u32>,
    /// Those and the rest of the runtime's core, which must stay as they are.
    exempt: HashSet<u32>,
    never_suspend: HashSet<u32>,
    host: HostHooks,
}

/// What the last steps need, once the functions can save their frames.
pub(super) struct Instrumented {
    pub(super) host: HostHooks,
    resumable: Vec<Resumable>,
    address_of: Option<u32>,
}

impl<'a> Fibers<'a> {
    /// Makes the edits that change the call graph. `None` if the program has no fibers.
    pub(super) fn prepare(module: &mut Module, symbols: &'a Symbols) -> Result<Option<Self>> {
        let Some(runtime) = Runtime::find(symbols)? else { return Ok(None) };
        let (marked, never_suspend) =
            (take_annotated(module, SUSPEND_POINT), take_annotated(module, NEVER_SUSPENDS));
        let host =
            HostHooks::new(module, symbols, &runtime, &marked, symbols.link.suspending_imports)?;
        if let Some(shape_of) = runtime.shape_of {
            contexts::write_shapes(module, &symbols.table, shape_of);
        }
        // In a program that makes fibers, a longjmp must first find out whose stack it goes to.
        let jump = match symbols.function(abi::LONGJMPS_STAY_IN_FIBER) {
            Some(_) => abi::LONGJMP_WITHIN_FIBER,
            None => abi::LONGJMP_TO_ANY_FIBER,
        };
        if let Some((plain, jump)) = symbols.function(abi::LONGJMP).zip(symbols.function(jump)) {
            module.define(plain, forwarder(jump, module.signature_of(jump).parameters.len()));
        }

        let (mut switches, mut exempt): (Vec<u32>, HashSet<u32>) = Default::default();
        for (function, definition) in symbols.definitions() {
            if definition.symbol.starts_with_str(abi::FIBERS_PREFIX)
                || definition.symbol == abi::RECOVER
                || definition.symbol == THREAD_START
            {
                exempt.insert(function);
            } else if module.uses(function).writes.contains(&runtime.protocol.frame) {
                switches.push(function);
            }
        }
        exempt.extend(&switches);
        Ok(Some(Self { symbols, runtime, switches, exempt, never_suspend, host }))
    }

    /// The switches that may end by a longjmp from another fiber.
    pub(super) fn unwound_switches(&self) -> impl Iterator<Item = u32> {
        let has_jumps = self.symbols.function(abi::LONGJMP_TO_ANY_FIBER).is_some();
        self.switches.iter().copied().filter(move |_| has_jumps)
    }

    pub(super) fn instrument(
        self,
        module: &mut Module,
        remarks: &mut Vec<String>,
    ) -> Result<Instrumented> {
        let (suspends, runtime) = (self.find_suspends(module), &self.runtime);
        let thread_start = self.symbols.function(THREAD_START);
        let is_needed = module.exported_functions().any(|f| suspends.has(f))
            || thread_start
                .is_some_and(|f| module.uses(f).callees().any(|c| suspends.has_callee(c)))
            || !self.never_suspend.is_empty();
        if is_needed {
            stack::check_for_overflow(module, runtime, &self.exempt);
        }
        let mut suspender = Suspender::new(module, &runtime.protocol, &suspends);
        for function in module.defined_functions().filter(|f| is_needed && !self.exempt.contains(f))
        {
            let name = || format!("`{}`", self.symbols.name_of(module, function));
            if self.never_suspend.contains(&function) {
                self.verify_mark(module, function, &name(), &suspends)?;
            } else if suspends.has(function) {
                let name = name();
                if suspender.instrument(module, function, &name)? && self.symbols.link.explains {
                    remarks.push(self.explain(module, function, &suspends));
                }
            }
        }

        inline::inline_switches(module, &self.switches, runtime.protocol.save_frame, &self.exempt);

        let waits = !self.host.waiting_imports.is_empty();
        boundary::wrap_exports(module, &suspends, self.symbols, &mut suspender, runtime, waits);
        if let Some(function) = thread_start {
            boundary::wrap_thread(module, function, &suspends, &mut suspender, runtime);
        }
        if waits {
            boundary::export_host_interface(module, self.symbols);
        }
        let resumable = suspender.finish(module, runtime.resume_function);
        Ok(Instrumented { host: self.host, resumable, address_of: runtime.address_of })
    }

    fn find_suspends(&self, module: &Module) -> Reach {
        let graph = CallGraph::of(module);
        let reach = |marked: &HashSet<u32>| {
            let roots = self.switches.iter().chain(self.host.waiting_imports.keys());
            graph.reach(roots.copied(), |f| self.exempt.contains(&f) || marked.contains(&f))
        };
        // After a tail call no frame is left to verify the mark, so the callers must be ready for a suspend.
        let (unmarked, mut verified) = (reach(&HashSet::new()), self.never_suspend.clone());
        verified.retain(|&function| {
            !module.defined_functions().contains(&function)
                || !module
                    .uses(function)
                    .tail_calls
                    .iter()
                    .any(|&callee| unmarked.has_callee(callee))
        });
        reach(&verified)
    }

    /// Stops the program where a suspend reaches a function that is marked as never suspending.
    fn verify_mark(
        &self,
        module: &mut Module,
        function: u32,
        name: &str,
        suspends: &Reach,
    ) -> Result<()> {
        let (body, runtime) = (module.body(function), &self.runtime);
        let calls: BTreeSet<usize> = (0..body.instructions.len())
            .filter(|&at| suspends.has_call(&body.instructions[at].op))
            .collect();
        if calls.is_empty() {
            return Ok(());
        }
        let text =
            format!("a switch cannot pass through {name}, which is marked as never suspending");
        let hook = Some(complaint::add(module, &text, runtime.fail, runtime.stack_pointer));
        checks::add(
            module,
            function,
            body,
            &calls,
            runtime.protocol.frame,
            Exit { hook, ..Exit::default() },
        )
    }

    fn explain(&self, module: &Module, function: u32, suspends: &Reach) -> String {
        let name = |step: Option<u32>| {
            step.map_or("an indirect call".to_owned(), |f| {
                format!("`{}`", self.symbols.name_of(module, f))
            })
        };
        // The user has called it by the name of the function before.
        let is_shown = |step: &Option<u32>| {
            step.is_none() || *step != self.symbols.function(abi::LONGJMP_TO_ANY_FIBER)
        };
        let mut chain: Vec<String> =
            suspends.chain(function).filter(is_shown).take(LONGEST_CHAIN + 1).map(name).collect();
        chain.iter_mut().skip(LONGEST_CHAIN).for_each(|last| *last = "...".to_owned());
        format!("{} may suspend: {}", chain[0], chain[1..].join(" -> "))
    }
}

impl Instrumented {
    /// This must be the last edit of the module.
    pub(super) fn write_addresses(self, module: &mut Module) -> Result<()> {
        let write =
            |placeholder: u32| callers::write_addresses(module, placeholder, &self.resumable);
        self.address_of.map_or(Ok(()), write)
    }
}

/// The functions that have this annotation. Its section is removed.
fn take_annotated(module: &mut Module, text: &str) -> HashSet<u32> {
    let name = format!("{ANNOTATED}{text}");
    let indices = module.custom_sections(&name).flat_map(|data| data.as_chunks().0);
    // wasm-ld writes -1 for a function that it has discarded, which no other index equals.
    let functions = indices.map(|&bytes| u32::from_le_bytes(bytes)).collect();
    module.remove_custom_sections(|section| section == name);
    functions
}
