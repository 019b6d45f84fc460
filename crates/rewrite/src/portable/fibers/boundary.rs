//! The imports in which the host may suspend the program, and the exports, under which fibers run.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};
use wasm_encoder::{ExportKind, Function, ValType};
use wasmlower_wasm::snippets::push_parameters;
use wasmlower_wasm::{Callee, Export, Module, Op, Reach};

use super::runtime::{RESULT_TYPES, Runtime};
use crate::portable::abi::FIBERS_PREFIX;
use crate::portable::link::Provider;
use crate::portable::symbols::Symbols;
use crate::scheduler::Suspender;

/// What the wrappers around the host's functions need of the fiber runtime.
pub(crate) struct HostHooks {
    pub(crate) begin_import: u32,
    pub(crate) end_import: u32,
    /// These free the call that a trap has ended, and those whose traps an import has caught.
    pub(crate) abandon_call: u32,
    pub(crate) abandon_inner_calls: u32,
    /// The imports in which the host may suspend the program, each with its result's `enum Type`.
    pub(crate) waiting_imports: BTreeMap<u32, i32>,
}

impl HostHooks {
    pub(super) fn new(
        module: &Module,
        symbols: &Symbols,
        runtime: &Runtime,
        marked: &HashSet<u32>,
        named: &[BString],
    ) -> Result<Self> {
        let names: Vec<String> = module.imports().iter().map(|import| import.full_name()).collect();
        if let Some(name) = named.iter().find(|&name| names.iter().all(|own| name != own)) {
            bail!("--wasmlower-suspends: the module has no import `{name}`; write MODULE.NAME");
        }
        let has_heap = symbols
            .function("malloc")
            .is_none_or(|malloc| symbols.provider_of(malloc) != Provider::Linker);
        let mut waiting_imports: BTreeMap<u32, i32> = BTreeMap::new();
        for (name, import) in names.iter().zip(0..) {
            if !marked.contains(&import) && named.iter().all(|own| own != name) {
                continue;
            }
            let awaited = match module.signature_of(import).results[..] {
                [] => Some(0),
                [ty] => RESULT_TYPES.iter().position(|&(known, _)| known == ty).map(|at| at + 1),
                _ => None,
            };
            let awaited = awaited.with_context(|| {
                format!("the import `{name}` may suspend, so it must return one number or nothing")
            })?;
            ensure!(
                has_heap,
                "the import `{name}` may suspend, so each call needs a stack; define `malloc` and `free`"
            );
            ensure!(
                module.memories().iter().all(|memory| !memory.shared),
                "the import `{name}` may suspend, which cannot be combined with threads; let it block, or \
                 build for a target without threads"
            );
            waiting_imports.insert(import, awaited as i32);
        }
        let (begin_import, end_import) = runtime.around_import;
        let Runtime { abandon_call, abandon_inner_calls, .. } = *runtime;
        Ok(Self { begin_import, end_import, abandon_call, abandon_inner_calls, waiting_imports })
    }
}

/// Puts the scheduler between the host and each export that may suspend.
pub(super) fn wrap_exports(
    module: &mut Module,
    suspends: &Reach,
    symbols: &Symbols,
    suspender: &mut Suspender,
    runtime: &Runtime,
    waits_for_host: bool,
) {
    // A host that has the stack pointer could put its own data where a waiting call has its frames.
    let is_stack_pointer = |export: &Export| {
        export.kind == ExportKind::Global && export.index == runtime.stack_pointer
    };
    let around = match (waits_for_host, module.exports().iter().any(is_stack_pointer)) {
        (false, _) => (runtime.begin_call, runtime.end_call),
        (true, false) => (runtime.begin_waiting_call, runtime.end_waiting_call),
        (true, true) => (runtime.begin_call_on_heap, runtime.end_waiting_call),
    };
    for index in 0..module.exports().len() {
        let Export { kind, index: function, .. } = module.exports()[index];
        if kind != ExportKind::Func || symbols.is_observer(function) {
            continue;
        }
        if !suspends.has(function) {
            if waits_for_host {
                module.exports_mut()[index].index = wrap_plain_export(module, function, runtime);
            }
            continue;
        }
        module.exports_mut()[index].index = wrap(module, function, suspender, around);
    }
}

/// A thread has no stack until its export has set one up. So there the scheduler goes under that one's callees.
pub(super) fn wrap_thread(
    module: &mut Module,
    start: u32,
    suspends: &Reach,
    suspender: &mut Suspender,
    runtime: &Runtime,
) {
    let mut body = module.body(start);
    for instruction in &mut body.instructions {
        if let Op::Call(Callee::Direct(callee)) = &mut instruction.op
            && suspends.has(*callee)
        {
            *callee = wrap(module, *callee, suspender, (runtime.begin_call, runtime.end_call));
        }
    }
    module.replace_body(start, &body);
}

/// Adds a function that runs `function` as a fiber, between these two of the runtime's.
fn wrap(
    module: &mut Module,
    function: u32,
    suspender: &mut Suspender,
    (begin, end): (u32, u32),
) -> u32 {
    let (signature, globals) =
        (module.signature_of(function).clone(), suspender.result_globals(module, function));
    let call = signature.parameters.len() as u32;
    let mut body = Function::new([(1, ValType::I32)]);
    let mut code = body.instructions();
    code.call(begin).local_set(call);
    push_parameters(&mut code, call as usize);
    code.call(function);
    globals.iter().rev().for_each(|&global| _ = code.global_set(global));
    code.local_get(call).call(end);
    globals.iter().for_each(|&global| _ = code.global_get(global));
    code.end();
    module.add_function("wasmlower.fibers.export", signature, body)
}

/// Has the export tell the runtime that it has not suspended, in case the host asks.
fn wrap_plain_export(module: &mut Module, function: u32, runtime: &Runtime) -> u32 {
    let (signature, mut body) = (module.signature_of(function).clone(), Function::new([]));
    let mut code = body.instructions();
    push_parameters(&mut code, signature.parameters.len());
    code.call(function).call(runtime.end_plain_call).end();
    module.add_function("wasmlower.fibers.export", signature, body)
}

/// Exports `wasmlower_suspend` and the functions that go with it.
pub(super) fn export_host_interface(module: &mut Module, symbols: &Symbols) {
    let prefix = format!("{FIBERS_PREFIX}host_");
    for (index, definition) in symbols.definitions() {
        if let Some(name) = definition.symbol.strip_prefix(prefix.as_bytes()) {
            let name = format!("wasmlower_{}", name.as_bstr());
            module.exports_mut().push(Export { name, kind: ExportKind::Func, index });
        }
    }
}
