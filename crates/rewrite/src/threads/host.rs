//! Stands between the program and its host. runtime/host.wat and runtime/wasi.wat have the other half.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use wasm_encoder::{ExportKind, ValType};
use wasmlower_wasm::{Body, Import, Module, Op, Plain};

use super::embed::{Runtime, WASI};
use crate::scheduler::Suspender;

/// The calls of WASI's that take a descriptor first, and may wait for it to have input.
const READS: [&str; 3] = ["fd_read", "sock_accept", "sock_recv"];

pub(super) fn is_spawn(import: &Import) -> bool {
    import.module == "wasi" && import.name == "thread-spawn"
}

/// Returns what the program is to call in place of each import that needs it.
pub(super) fn replace_imports(module: &mut Module, runtime: &Runtime) -> Result<HashMap<u32, u32>> {
    let mut replacements: HashMap<u32, u32> = HashMap::new();
    for (function, import) in (0..).zip(module.imports().to_vec()) {
        let takes_descriptor =
            module.signature_of(function).parameters.starts_with(&[ValType::I32]);
        let replacement = match (import.module, import.name) {
            _ if is_spawn(&import) => runtime.get(import.name),
            (WASI, "poll_oneoff" | "sched_yield") => runtime.get(import.name),
            (WASI, name) if READS.contains(&name) && takes_descriptor => {
                add_read(module, runtime, function)
            }
            (WASI, _) => continue,
            _ => add_for_host(module, runtime, function),
        };
        ensure!(
            module.signature_of(function) == module.signature_of(replacement),
            "it imports {} with another type than WASI's",
            import.full_name()
        );
        // The runtime still asks the host to poll.
        if is_spawn(&import) || (import.module, import.name) == (WASI, "sched_yield") {
            module.replace_import(function, replacement);
        }
        replacements.insert(function, replacement);
    }
    Ok(replacements)
}

fn add_read(module: &mut Module, runtime: &Runtime, import: u32) -> u32 {
    let mut body = Body::new(&module.signature_of(import).parameters);
    body.push(Plain::LocalGet(0)).push(Op::call(runtime.get("await_input")));
    body.push_parameters().push(Op::call(import)).end();
    module.add_body_of_type("threads.read", module.type_of(import), &body)
}

/// For an import from which the host may call the module.
fn add_for_host(module: &mut Module, runtime: &Runtime, import: u32) -> u32 {
    let mut body = Body::new(&module.signature_of(import).parameters);
    let (frames, thread) = (body.add_local(ValType::I32), body.add_local(ValType::I32));
    body.push(Op::call(runtime.get("begin_import"))).push(Plain::LocalSet(frames));
    body.extend([Plain::GlobalGet(runtime.get("current")), Plain::LocalSet(thread)]);
    body.push_parameters().push(Op::call(import)).extend([frames, thread].map(Plain::LocalGet));
    body.push(Op::call(runtime.get("end_import"))).end();
    module.add_body_of_type("threads.import", module.type_of(import), &body)
}

/// Puts the runtime's scheduler between the host and each function that it calls.
pub(super) fn wrap_entries(
    module: &mut Module,
    runtime: &Runtime,
    replacements: &HashMap<u32, u32>,
    suspender: &mut Suspender,
) {
    let functions: BTreeSet<u32> = module.exported_functions().chain(module.start()).collect();
    let mut wrappers: HashMap<u32, u32> = HashMap::new();
    for function in functions {
        let (callee, results) = (
            *replacements.get(&function).unwrap_or(&function),
            suspender.result_globals(module, function),
        );
        let mut body = Body::new(&module.signature_of(function).parameters);
        body.push(Op::call(runtime.get("begin_call"))).push_parameters().push(Op::call(callee));
        body.extend(results.iter().copied().rev().map(Plain::GlobalSet));
        body.push(Op::call(runtime.get("run")))
            .extend(results.into_iter().map(Plain::GlobalGet))
            .end();
        wrappers.insert(
            function,
            module.add_body_of_type("threads.export", module.type_of(function), &body),
        );
    }
    for export in module.exports_mut().iter_mut().filter(|e| e.kind == ExportKind::Func) {
        export.index = wrappers[&export.index];
    }
    let mut start = Body::new(&[]);
    start.push(Op::call(runtime.get("initialize")));
    start.extend(module.start().map(|own| Op::call(wrappers[&own]))).end();
    let start = module.add_body("threads.start", &[], &start);
    module.set_start(start);
}
