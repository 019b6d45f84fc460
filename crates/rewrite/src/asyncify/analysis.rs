//! Decides which functions can unwind, and what each call needs.

use std::collections::{BTreeSet, VecDeque};

use anyhow::{Result, bail, ensure};
use wasmlower_wasm::{CallGraph, Callee, Module, Reach, Root};

use super::interface::{self, Step};
use super::lists::List;
use super::names::Names;
use super::options::Options;
use crate::exceptions::Wrapper;

/// Why a call of a function may unwind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Import,
    /// It starts an unwind or stops a rewind. Such a function is not instrumented.
    Starts,
    Calls(u32),
    CallsIndirectly,
    Listed,
    /// Nothing can guard a tail call, so the function is instrumented whatever the lists say.
    TailCall,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Keep,
    /// Each callee that can unwind is instrumented.
    Site,
    /// The callee may not be, so a rewind must call it again with the same arguments, in the caller or in a wrapper.
    Replay,
    /// The lists say that it does not unwind. If it does, the program stops.
    Guard,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// It is an import, and not one of the interface's.
    is_foreign: bool,
    /// It stops an unwind or starts a rewind. Such a function neither unwinds nor is instrumented.
    is_scheduler: bool,
    calls_scheduler: bool,
    /// It is instrumented if its callee is, whatever the lists say.
    is_forwarder: bool,
    is_added: bool,
    is_excluded: bool,
    is_called_from_outside: bool,
    cause: Option<Cause>,
}

pub(super) struct Analysis {
    functions: Vec<Facts>,
    /// The calls that could unwind if there were no lists of functions.
    may_unwind: Reach,
    /// The indirect calls whose callees may not be instrumented.
    needs_replay: Reach,
    ignores_indirect: bool,
    has_guards: bool,
}

impl Analysis {
    pub(super) fn of(
        module: &Module,
        options: &Options,
        names: &Names,
        forwarders: &[Wrapper],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let graph = CallGraph::of(module);
        let mut functions = find_runtime(module, &graph, options)?;
        apply_lists(module, options, names, warnings, &mut functions)?;
        forwarders
            .iter()
            .for_each(|wrapper| functions[wrapper.function as usize].is_forwarder = true);
        for scheduler in module
            .defined_functions()
            .filter(|&f| functions[f as usize].is_scheduler)
            .collect::<Vec<u32>>()
        {
            graph
                .callers_of(scheduler)
                .for_each(|caller| functions[caller as usize].calls_scheduler = true);
        }

        let all = || (0..).zip(&functions);
        let is_opaque = |facts: &Facts| {
            facts.is_foreign
                || facts.is_scheduler
                || facts.cause.is_some()
                || (options.trusts_lists && facts.is_excluded)
        };
        let mut opaque: Vec<Root> =
            all().filter(|(_, facts)| is_opaque(facts)).map(|(f, _)| Root::AddressOf(f)).collect();
        opaque.extend(module.shares_function_references().then_some(Root::Foreign));
        let needs_replay = graph.reach(opaque.iter().copied(), |_| true);
        let sources = all().filter(|(_, facts)| facts.cause.is_some()).map(|(f, _)| f.into());
        let may_unwind = graph.reach(sources.chain(opaque), |f| functions[f as usize].is_scheduler);

        let (ignores_indirect, has_guards) = (options.ignores_indirect, !options.trusts_lists);
        let mut analysis =
            Self { functions, may_unwind, needs_replay, ignores_indirect, has_guards };
        analysis.find_causes(module, &graph, options.propagates_add);
        analysis.find_entries(module, &graph);
        Ok(analysis)
    }

    fn find_causes(&mut self, module: &Module, graph: &CallGraph, propagates_add: bool) {
        let is_indirect = |callee: Callee| {
            !matches!(callee, Callee::Direct(_)) && self.may_unwind.has_callee(callee)
        };
        // The callers of the first kind are instrumented in their turn, and those of the second get guards.
        let mut spreading: VecDeque<(u32, Cause)> = VecDeque::new();
        let mut contained: Vec<(u32, Cause)> = Vec::new();
        for (function, facts) in (0..).zip(&self.functions) {
            spreading.extend(facts.cause.map(|cause| (function, cause)));
            if module.defined_functions().contains(&function) {
                let uses = module.uses(function);
                if uses.callees().any(is_indirect) && !self.ignores_indirect && !facts.is_excluded {
                    spreading.push_back((function, Cause::CallsIndirectly));
                } else if uses.tail_calls.iter().copied().any(is_indirect) {
                    contained.push((function, Cause::TailCall));
                }
            }
            if facts.is_added && propagates_add {
                spreading.push_back((function, Cause::Listed));
            } else if facts.is_added {
                contained.push((function, Cause::Listed));
            }
        }

        let mut is_done: Vec<bool> =
            self.functions.iter().map(|facts| facts.is_scheduler).collect();
        while let Some((function, cause)) = spreading.pop_front() {
            for caller in self.mark(function, cause, &mut is_done, graph) {
                if !self.functions[caller as usize].is_excluded {
                    spreading.push_back((caller, Cause::Calls(function)));
                } else {
                    contained.extend(self.cause_despite_lists(module, caller, function));
                }
            }
        }
        while let Some((function, cause)) = contained.pop() {
            for caller in self.mark(function, cause, &mut is_done, graph) {
                contained.extend(self.cause_despite_lists(module, caller, function));
            }
        }
    }

    /// Returns the function's callers, unless it has been marked before.
    fn mark(
        &mut self,
        function: u32,
        cause: Cause,
        is_done: &mut [bool],
        graph: &CallGraph,
    ) -> Vec<u32> {
        if std::mem::replace(&mut is_done[function as usize], true) {
            return Vec::new();
        }
        self.functions[function as usize].cause.get_or_insert(cause);
        graph.callers_of(function).collect()
    }

    fn cause_despite_lists(
        &self,
        module: &Module,
        caller: u32,
        callee: u32,
    ) -> Option<(u32, Cause)> {
        if self.functions[caller as usize].is_forwarder {
            return Some((caller, Cause::Calls(callee)));
        }
        module
            .uses(caller)
            .tail_calls
            .contains(&Callee::Direct(callee))
            .then_some((caller, Cause::TailCall))
    }

    fn find_entries(&mut self, module: &Module, graph: &CallGraph) {
        let mut entries: BTreeSet<u32> = module.functions_with_addresses();
        entries.extend(module.exported_functions());
        for function in module.defined_functions() {
            self.functions[function as usize].is_called_from_outside = entries.contains(&function)
                || graph.callers_of(function).any(|caller| !self.is_instrumented(caller));
        }
    }

    pub(super) fn is_instrumented(&self, function: u32) -> bool {
        !matches!(
            self.functions[function as usize].cause,
            None | Some(Cause::Import | Cause::Starts)
        )
    }

    /// Whether the host, or a function that is not instrumented, may call it.
    pub(super) fn is_called_from_outside(&self, function: u32) -> bool {
        self.functions[function as usize].is_called_from_outside
    }

    /// Whether a rewind can resume it by its frame, if it unwinds at all.
    pub(super) fn needs_no_replay(&self, function: u32) -> bool {
        let facts = &self.functions[function as usize];
        !facts.is_foreign && !facts.is_scheduler && facts.cause != Some(Cause::Starts)
    }

    pub(super) fn treatment(&self, caller: u32, callee: Callee, is_tail: bool) -> Treatment {
        let own = &self.functions[caller as usize];
        if own.is_scheduler || own.cause == Some(Cause::Starts) {
            return Treatment::Keep;
        }
        let wanted = match callee {
            Callee::Direct(function) => self.treatment_of_function(function),
            _ if !self.may_unwind.has_callee(callee) => Treatment::Keep,
            _ if self.ignores_indirect && !own.is_added && !is_tail => Treatment::Guard,
            _ if self.needs_replay.has_callee(callee) => Treatment::Replay,
            _ => Treatment::Site,
        };
        // A function that is left out, and calls a scheduler, is a part of the runtime.
        let has_guards = self.has_guards && !(own.is_excluded && own.calls_scheduler);
        match wanted {
            Treatment::Keep => Treatment::Keep,
            Treatment::Site | Treatment::Replay if self.is_instrumented(caller) => wanted,
            _ if has_guards => Treatment::Guard,
            _ => Treatment::Keep,
        }
    }

    /// For a direct call from an instrumented function.
    fn treatment_of_function(&self, callee: u32) -> Treatment {
        match self.functions.get(callee as usize) {
            Some(Facts { cause: None, is_foreign: true, .. }) => Treatment::Guard,
            None | Some(Facts { cause: None, .. }) => Treatment::Keep,
            Some(Facts { cause: Some(Cause::Starts), is_excluded: true, .. }) => Treatment::Guard,
            Some(Facts { cause: Some(Cause::Import | Cause::Starts), .. }) => Treatment::Replay,
            Some(_) => Treatment::Site,
        }
    }

    pub(super) fn causes(&self) -> Vec<Option<Cause>> {
        self.functions.iter().map(|facts| facts.cause).collect()
    }
}

/// Finds the imports that may start an unwind, and the functions that call the interface.
fn find_runtime(module: &Module, graph: &CallGraph, options: &Options) -> Result<Vec<Facts>> {
    let mut functions = vec![Facts::default(); module.defined_functions().end as usize];
    for (function, import) in (0..).zip(module.imports()) {
        let Some(step) = interface::step_of(import)? else {
            let is_listed = |list: &List| list.matches(&import.full_name()).next().is_some();
            let cause = options.imports.as_ref().is_none_or(is_listed).then_some(Cause::Import);
            functions[function as usize] = Facts { is_foreign: true, cause, ..Facts::default() };
            continue;
        };
        for caller in graph.callers_of(function) {
            match step {
                Step::StartUnwind | Step::StopRewind => {
                    functions[caller as usize].cause = Some(Cause::Starts);
                }
                Step::StopUnwind | Step::StartRewind => {
                    functions[caller as usize].is_scheduler = true;
                }
                Step::GetState => {}
            }
        }
    }
    functions.iter_mut().filter(|facts| facts.is_scheduler).for_each(|facts| facts.cause = None);
    Ok(functions)
}

fn apply_lists(
    module: &Module,
    options: &Options,
    names: &Names,
    warnings: &mut Vec<String>,
    functions: &mut [Facts],
) -> Result<()> {
    let quote = if options.quotes_entries { "'" } else { "" };
    let mut warn =
        |fault: String, entry: &str| warnings.push(format!("{fault}: {quote}{entry}{quote}"));
    let removed = members(module, &options.remove, "remove", names, &mut warn)?;
    let added = members(module, &options.add, "add", names, &mut warn)?;
    let only = members(module, &options.only, "only", names, &mut warn)?;
    if let Some(&both) = removed.intersection(&added).next() {
        bail!("{} is found in the add-list and in the remove-list", names.get(both));
    }
    for function in module.defined_functions() {
        let facts = &mut functions[function as usize];
        facts.is_added = added.contains(&function) || only.contains(&function);
        facts.is_excluded = removed.contains(&function)
            || !(options.only.is_empty() || facts.is_added || facts.cause.is_some());
    }
    Ok(())
}

/// Builds check for these messages, so they begin as Binaryen's do.
fn members(
    module: &Module,
    list: &List,
    kind: &str,
    names: &Names,
    warn: &mut impl FnMut(String, &str),
) -> Result<BTreeSet<u32>> {
    let (mut members, mut is_used) = (BTreeSet::new(), vec![false; list.entries.len()]);
    for function in (0..module.defined_functions().end).filter(|_| !list.is_empty()) {
        for place in list.matches(names.get(function)) {
            let (entry, is_defined) =
                (&list.entries[place], module.defined_functions().contains(&function));
            ensure!(
                is_defined || entry.contains('*'),
                "Asyncify {kind}list contained an imported function name: {entry}; put it in asyncify-imports"
            );
            members.extend(is_defined.then_some(function));
            is_used[place] = true;
        }
    }
    for (entry, _) in list.entries.iter().zip(is_used).filter(|(_, is_used)| !is_used) {
        let fault =
            if entry.contains('*') { "non-matching pattern" } else { "non-existing function name" };
        warn(format!("Asyncify {kind}list contained a {fault}"), entry);
    }
    Ok(members)
}
