//! Lets a program switch stacks, on an engine that cannot.
//!
//! A switch is a *suspend* of the running fiber and a *resume* of another. To suspend, the runtime
//! sets the global `frame` and returns. A call that may suspend is a *site*. After each site the caller
//! tests that global, and if it is set, saves its live locals and the site's *label* and returns in its
//! turn. What the function has on the stack in linear memory stays where it is.
//!
//! The returns end in the runtime's scheduler, which runs between each export and the program. It
//! resumes a fiber's innermost saved frame alone, by calling that function again with `frame` set. The
//! function restores its locals and branches to just after the site. When it returns, the scheduler
//! hands its result to the next saved frame. So a suspend saves only the frames that have run since
//! the last resume, however deep the stack is.
//!
//! All of this is done to the linked module, where the callees of every call are known, and where
//! nothing can inline a function or move a value afterwards. So it needs nothing of the objects.
//!
//! 1. `boundary` finds the imports that may suspend, `contexts` describes the table to `makecontext`,
//!    and `stack` adds the tests for an overflow.
//! 2. `sites` finds each function's sites, and `liveness` the locals that are live after them.
//! 3. `rewrite` adds the code that saves and resumes, in the blocks that `layout` arranges.
//! 4. `results` writes the function through which the scheduler resumes, and `boundary` wraps the
//!    exports.

mod boundary;
mod contexts;
mod layout;
mod liveness;
mod locals;
mod results;
mod rewrite;
mod runtime;
mod sites;
mod stack;

use std::collections::HashSet;

use anyhow::Result;
use bstr::ByteSlice;
use wasmparser::Operator;

pub use self::boundary::HostHooks;
use self::results::Results;
use self::rewrite::{Entry, Rewriter};
use self::runtime::Runtime;
use self::sites::{Obstacle, Plan};
use crate::calls::{CallGraph, Node, Reach};
use crate::code::{Code, Instruction};
use crate::map::{Map, Symbols};
use crate::module::Module;
use crate::{abi, complaint, names};

/// LLVM lists the functions that have an `annotate` attribute in a section of this name and its text.
const ANNOTATED: &str = "llvm.func_attr.annotate.";
const SUSPEND_POINT: &str = "user_fiber_suspendpoint";
const NEVER_SUSPENDS: &str = "wasmlower_never_suspends";

/// A function of at most this many instructions is resumed in a copy. The way in from the top slows a
/// small function most, and keeps an engine from inlining it.
const LONGEST_COPIED: usize = 100;

/// A remark names at most this many functions.
const LONGEST_CHAIN: usize = 12;

pub struct Fibers<'a> {
    map: &'a Map<'a>,
    runtime: Runtime,
    /// The functions of the runtime that start a suspend.
    switches: Vec<u32>,
    /// Those and the rest of the runtime's core, which must stay as they are.
    exempt: HashSet<u32>,
    never_suspend: HashSet<u32>,
    host: HostHooks,
    explains: bool,
}

impl<'a> Fibers<'a> {
    /// Makes the edits that change the call graph. `None` if the program has no fibers.
    pub fn prepare(
        module: &mut Module,
        map: &'a Map,
        symbols: &Symbols,
        suspending_imports: &[bstr::BString],
        explains: bool,
    ) -> Result<Option<Self>> {
        let Some(runtime) = Runtime::find(module, map, symbols)? else { return Ok(None) };
        if module.drop_custom_sections(Module::has_offsets) {
            eprintln!(
                "wasmlower-ld: warning: fibers move the module's code, so its debug information is left \
                 out; its functions keep their names"
            );
        }
        let annotated = |text: &str| module.functions_in_section(&format!("{ANNOTATED}{text}"));
        let (marked, never_suspend) = (annotated(SUSPEND_POINT), annotated(NEVER_SUSPENDS));
        module.drop_custom_sections(|name| {
            name.strip_prefix(ANNOTATED)
                .is_some_and(|text| [SUSPEND_POINT, NEVER_SUSPENDS].contains(&text))
        });
        let host = HostHooks::new(module, map, &runtime, &marked, suspending_imports)?;
        runtime.shape_of.into_iter().for_each(|shape_of| contexts::write_shapes(module, shape_of));

        // A longjmp may then go to another fiber.
        if let (Some(plain), Some(any)) =
            (map.body_of(abi::LONGJMP), map.body_of(abi::LONGJMP_TO_ANY_FIBER))
        {
            module.bodies[plain] = module.bodies[any].to_vec().into();
        }
        let (mut switches, mut exempt): (Vec<u32>, HashSet<u32>) = Default::default();
        for (body, function) in map.functions.iter().enumerate() {
            let sets_frame = Operator::GlobalSet { global_index: runtime.frame };
            if function.symbol.starts_with_str(abi::FIBERS_PREFIX)
                || function.symbol == abi::RECOVER
            {
                exempt.insert(module.index_of(body));
            } else if Code::decode(&module.bodies[body])?
                .instructions
                .iter()
                .any(|i| i.operator == sets_frame)
            {
                switches.push(module.index_of(body));
            }
        }
        exempt.extend(&switches);
        Ok(Some(Self { map, runtime, switches, exempt, never_suspend, host, explains }))
    }

    /// The switches that may end by a longjmp from another fiber.
    pub fn unwound_switches(&self) -> impl Iterator<Item = u32> {
        let has_jumps = self.map.body_of(abi::LONGJMP_TO_ANY_FIBER).is_some();
        self.switches.iter().copied().filter(move |_| has_jumps)
    }

    pub fn instrument(self, module: &mut Module) -> Result<HostHooks> {
        let (suspends, waits) =
            (self.find_suspends(module)?, !self.host.waiting_imports.is_empty());
        let mut results = Results::new(&self.runtime);
        if module.exported_functions().any(|f| suspends.has(f)) || !self.never_suspend.is_empty() {
            self.rewrite_functions(module, &suspends, &mut results)?;
        }
        boundary::wrap_exports(module, &suspends, &mut results, &self.runtime, waits);
        if waits {
            boundary::export_host_interface(module, self.map);
        }
        Ok(self.host)
    }

    fn find_suspends(&self, module: &Module) -> Result<Reach> {
        let graph = CallGraph::of(module)?;
        let reach = |marked: &HashSet<u32>| {
            let roots = self.switches.iter().chain(self.host.waiting_imports.keys());
            graph.reach(roots.map(|&root| root as Node), |node| {
                self.exempt.contains(&(node as u32)) || marked.contains(&(node as u32))
            })
        };
        // After a tail call no frame is left to verify the mark, so the callers must be ready for a suspend.
        let (unmarked, mut verified) = (reach(&HashSet::new()), self.never_suspend.clone());
        for (body, function) in module.bodies.iter().zip(module.imports.len() as u32..) {
            let escapes = |i: &Instruction| i.is_tail_call() && unmarked.has_call(&i.operator);
            if verified.contains(&function) && Code::decode(body)?.instructions.iter().any(escapes)
            {
                verified.remove(&function);
            }
        }
        Ok(reach(&verified))
    }

    fn rewrite_functions(
        &self,
        module: &mut Module,
        suspends: &Reach,
        results: &mut Results,
    ) -> Result<()> {
        stack::check_for_overflow(module, &self.runtime, &self.exempt)?;

        // The validator knows the types on the operand stack, but reads only a whole module.
        let bytes = module.encode();
        let mut resumable: Vec<u32> = Vec::new();
        for (function, validator, body) in sites::validators(&bytes)? {
            let is_marked = self.never_suspend.contains(&function);
            if self.exempt.contains(&function) || !(suspends.has(function) || is_marked) {
                continue;
            }
            let (code, signature) = (Code::decode(body)?, module.signature_of(function).clone());
            let plan = Plan::new(&code, &signature, validator, suspends, &self.runtime, is_marked)?;
            let complaints = plan
                .obstacles()
                .map(|obstacle| (obstacle, self.complain(module, function, obstacle)));
            let complaints = complaints.collect();
            let number = resumable.len() as u32;
            let mut write = |entry: Entry, module: &mut Module| {
                Rewriter::new(&code, &plan, &signature, &self.runtime, &complaints, entry)
                    .run(number, module, results)
            };
            let is_copied = !plan.sites.is_empty() && code.instructions.len() <= LONGEST_COPIED;
            let called = write(if is_copied { Entry::Call } else { Entry::Either }, module)?;
            module.replace_body(function, called);
            if is_copied {
                let copy = write(Entry::Resume, module)?;
                let copy = module.add_body(signature.clone(), copy);
                module.name_function(copy, format!("{} (resumed)", self.name_of(module, function)));
                resumable.push(copy);
            } else if !plan.sites.is_empty() {
                resumable.push(function);
            }
            if !plan.sites.is_empty() {
                self.explain(module, function, suspends);
            }
        }
        results.write_resume_function(module, &resumable);
        Ok(())
    }

    fn complain(&self, module: &mut Module, function: u32, obstacle: Obstacle) -> u32 {
        let text = format!(
            "a switch cannot pass through `{}`, {}",
            self.name_of(module, function),
            obstacle.reason()
        );
        complaint::add(module, &text, self.runtime.fail, self.runtime.stack_pointer)
    }

    fn explain(&self, module: &Module, function: u32, suspends: &Reach) {
        if self.explains {
            let name = |step: Option<u32>| {
                step.map_or("an indirect call".to_owned(), |f| {
                    format!("`{}`", self.name_of(module, f))
                })
            };
            let mut chain: Vec<String> =
                suspends.chain(function).take(LONGEST_CHAIN + 1).map(name).collect();
            chain.iter_mut().skip(LONGEST_CHAIN).for_each(|last| *last = "...".to_owned());
            eprintln!(
                "wasmlower-ld: remark: {} may suspend: {}",
                chain[0],
                chain[1..].join(" -> ")
            );
        }
    }

    fn name_of(&self, module: &Module, function: u32) -> String {
        if let Some(import) = module.imports.get(function as usize) {
            return import.full_name();
        }
        match self.map.functions.get(function as usize - module.imports.len()) {
            Some(function) if function.symbol == abi::LONGJMP => "longjmp".to_owned(),
            Some(function) => names::source_name(function.symbol),
            None => "a guard".to_owned(),
        }
    }
}
