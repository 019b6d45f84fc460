//! Runs a module of `wasm32-wasip1-threads` on one thread.
//!
//! There each thread is an instance of the module, and the instances share a memory. Here a thread is a copy
//! of the module's mutable globals, and the frames that [`crate::scheduler`] has saved for it. A runtime takes
//! the place of the import that starts a thread, and of the instructions that wait and notify.
//!
//! 1. `embed` adds that runtime, which runtime/ has in Wasm's text format.
//! 2. `host` replaces the imports that would hold up all threads, and wraps the exports.
//! 3. `atomics` replaces the atomic instructions, and `spins` finds the other loops that wait for a thread.
//! 4. Each function from which calls lead to a wait learns to save its frame.
//! 5. `texts` adds the names for the report of a deadlock.

mod atomics;
mod embed;
mod host;
mod spins;
mod texts;

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use wasm_encoder::{ExportKind, MemoryType, ValType};
use wasmlower_wasm::{
    Body, CallGraph, Callee, Element, Export, Instruction, Module, Op, Plain, Signature,
};

use self::atomics::Atomics;
use self::embed::{Facts, Runtime, WASI};
use crate::Progress;
use crate::scheduler::{Protocol, Suspender};
use crate::suspend::references::References;
use crate::suspend::stored::Stored;

/// The export by which the host starts a thread.
pub(crate) const THREAD_START: &str = "wasi_thread_start";
const MOST_PAGES: u64 = 1 << 16;

/// What a linker may know of the program's globals.
#[derive(Default)]
pub(crate) struct Known {
    /// One that the threads are to share.
    pub(crate) shared: Option<u32>,
    /// One that the code checks after its calls, as in [`Protocol::flag`].
    pub(crate) flag: Option<u32>,
}

/// A module with no shared memory stays as it is. One with Wasm's exceptions must have them lowered first.
pub fn lower(module: &mut Module, progress: Progress) -> Result<()> {
    // Otherwise its imports may start threads that we know nothing of.
    let is_for_wasi = module.imports().iter().all(|import| import.module == WASI)
        || module
            .exports()
            .iter()
            .any(|e| ["_start", "_initialize", THREAD_START].contains(&&*e.name));
    ensure!(
        is_for_wasi || !has_threads(module),
        "it shares its memory, but does not start its threads through WASI; build it for wasm32-wasip1-threads"
    );
    lower_with(module, &Known::default(), progress)
}

fn has_threads(module: &Module) -> bool {
    module.memories().iter().any(|memory| memory.shared)
}

pub(crate) fn lower_with(module: &mut Module, known: &Known, progress: Progress) -> Result<()> {
    if !has_threads(module) {
        return Ok(());
    }
    let (memory, thread_start) = check(module)?;
    let globals = own_globals(module, known.shared)?;
    let facts = Facts {
        size_of_globals: globals.iter().map(|(_, stored)| stored.size()).sum(),
        most_pages: memory.maximum.unwrap_or(MOST_PAGES) as u32,
    };
    let functions = module.defined_functions();
    let runtime = Runtime::embed(module, &facts)?;
    write_copying(module, &runtime, &globals);
    write_run_thread(module, &runtime, thread_start);
    write_exchange_flag(module, &runtime, known.flag);
    module.exports_mut().retain(|export| export.name != THREAD_START);

    let replacements = host::replace_imports(module, &runtime)?;
    for function in functions {
        lower_function(module, function, &runtime, &replacements);
    }
    for element in module.segments_mut().iter_mut().flat_map(|segment| &mut segment.elements) {
        let replacement = element.function().and_then(|function| replacements.get(&function));
        *element = replacement.map_or(*element, |&function| Element::Function(function));
    }
    instrument(module, &runtime, &replacements, known.flag, progress)?;

    // The runtime keeps the program to its maximum, and needs room beyond that.
    module.unshare_memory(MemoryType { shared: false, maximum: None, ..memory });
    if module.exports().iter().all(|export| export.name != "memory") {
        module.exports_mut().push(Export {
            name: "memory".into(),
            kind: ExportKind::Memory,
            index: 0,
        });
    }
    module.declare_feature("atomics", false);
    module.declare_feature("bulk-memory", true);
    Ok(())
}

/// Returns the memory, and the function that a new thread runs.
fn check(module: &Module) -> Result<(MemoryType, Option<u32>)> {
    let memory = module.memories()[0];
    ensure!(
        module.memories().len() == 1 && !memory.memory64 && memory.page_size_log2.is_none(),
        "threads can be lowered only with one memory, of 32 bits and ordinary pages; build it for wasm32-wasip1-threads"
    );
    ensure!(
        !module.shares_function_references(),
        "each thread has a table of its own, so lowered threads cannot share its functions with the host; \
         link without --export-table and --import-table"
    );
    if let Some(user) = module.defined_functions().find(|&f| !module.uses(f).tables.is_empty()) {
        bail!(
            "{} reads or writes a table, and lowered threads cannot each have one of their own; \
             run the module with real threads",
            module.describe(user)
        );
    }
    let is_start =
        |export: &&Export| export.kind == ExportKind::Func && export.name == THREAD_START;
    let start = module.exports().iter().find(is_start).map(|export| export.index);
    let expected = Signature { parameters: vec![ValType::I32; 2], results: Vec::new() };
    ensure!(
        start.map_or(!module.imports().iter().any(host::is_spawn), |f| *module.signature_of(f)
            == expected),
        "it starts threads, but has no `{THREAD_START}` of WASI's type; link with --export={THREAD_START}"
    );
    Ok((memory, start))
}

/// The globals of which each thread has a copy.
fn own_globals(module: &mut Module, shared: Option<u32>) -> Result<Vec<(u32, Stored)>> {
    let globals: Vec<u32> =
        module.mutable_globals().filter(|&global| Some(global) != shared).collect();
    let stored = |global: u32| {
        let ty = Some(module.type_of_global(global)).filter(|ty| !ty.is_reference());
        let ty = ty.with_context(|| {
            format!(
                "global {global} holds a reference, of which memory cannot keep one for each thread"
            )
        })?;
        Ok((global, Stored::new(module, &mut References::default(), 0, ty)))
    };
    globals.into_iter().map(stored).collect()
}

/// Both functions take an address.
fn write_copying(module: &mut Module, runtime: &Runtime, globals: &[(u32, Stored)]) {
    let (mut save, mut load) = (Body::new(&[ValType::I32]), Body::new(&[ValType::I32]));
    let mut offset: u32 = 0;
    for &(global, stored) in globals {
        save.push_parameters().push(Plain::GlobalGet(global)).extend(stored.store(offset));
        load.push_parameters().extend(stored.load(offset)).push(Plain::GlobalSet(global));
        offset += stored.size();
    }
    module.replace_body(runtime.get("save_globals"), save.end());
    module.replace_body(runtime.get("load_globals"), load.end());
}

/// Each new instance would run the start function first.
fn write_run_thread(module: &mut Module, runtime: &Runtime, thread_start: Option<u32>) {
    let Some(thread_start) = thread_start else { return };
    let mut body = Body::new(&[ValType::I32; 2]);
    body.extend(module.start().map(Op::call)).push_parameters().push(Op::call(thread_start));
    module.replace_body(runtime.get("run_thread"), body.end());
}

fn write_exchange_flag(module: &mut Module, runtime: &Runtime, flag: Option<u32>) {
    let mut body = Body::new(&[ValType::I32]);
    body.extend(flag.map(Plain::GlobalGet)).push_parameters().extend(flag.map(Plain::GlobalSet));
    module.replace_body(runtime.get("exchange_flag"), body.end());
}

fn lower_function(
    module: &mut Module,
    function: u32,
    runtime: &Runtime,
    replacements: &HashMap<u32, u32>,
) {
    let old = module.body(function);
    let (spins, mut new) = (spins::find(&old), old.blank());
    let mut atomics = Atomics::new(runtime);
    let replaced = |function: u32| *replacements.get(&function).unwrap_or(&function);
    for Instruction { op, origin } in old.instructions {
        let ops: Vec<Op> = match op {
            Op::Open(label, ..) if spins.contains(&label) => {
                [vec![op], atomics.poll(&mut new)].concat()
            }
            Op::Call(Callee::Direct(callee)) => vec![Op::call(replaced(callee))],
            Op::TailCall(Callee::Direct(callee)) => {
                vec![Op::TailCall(Callee::Direct(replaced(callee)))]
            }
            Op::Plain(Plain::RefFunc(callee)) => vec![Plain::RefFunc(replaced(callee)).into()],
            Op::Plain(Plain::MemorySize(_)) => vec![Plain::GlobalGet(runtime.get("pages")).into()],
            Op::Plain(Plain::MemoryGrow(_)) => vec![Op::call(runtime.get("grow"))],
            Op::Plain(ref plain) => {
                atomics.lower(&mut new, plain).unwrap_or_else(|| vec![op.clone()])
            }
            _ => vec![op],
        };
        let origins = [origin].into_iter().chain(std::iter::repeat(None));
        new.extend(ops.into_iter().zip(origins).map(|(op, origin)| Instruction { op, origin }));
    }
    module.replace_body(function, &new);
}

fn instrument(
    module: &mut Module,
    runtime: &Runtime,
    replacements: &HashMap<u32, u32>,
    flag: Option<u32>,
    progress: Progress,
) -> Result<()> {
    let protocol = Protocol {
        memory: 0,
        frame: runtime.get("frame"),
        save_frame: runtime.get("save_frame"),
        trailer_size: 0,
        results: vec![(ValType::I32, runtime.get("result"))],
        flag,
    };
    // A suspend ends where the runtime has started or resumed the thread.
    let is_scheduler = |function: u32| ["run", "switch"].iter().any(|f| runtime.get(f) == function);
    let suspends = CallGraph::of(module).reach([runtime.get("suspend")], is_scheduler);
    let functions: Vec<u32> = module.defined_functions().filter(|&f| suspends.has(f)).collect();
    let names: HashMap<u32, _> = module.function_names().collect();
    let (mut suspender, mut resumable) =
        (Suspender::for_speed(module, &protocol, &suspends), Vec::new());
    for (done, &function) in functions.iter().enumerate() {
        progress(done, functions.len());
        let name = match module.original_of(function) {
            Some(own) => {
                names.get(&own).map_or(format!("function {own}"), |name| format!("`{name}`"))
            }
            None => "added code".into(),
        };
        resumable.extend(suspender.instrument(module, function, &name)?.then_some(function));
    }
    host::wrap_entries(module, runtime, replacements, &mut suspender);
    suspender.finish(module, runtime.get("resume_function"));
    texts::add(module, runtime, &resumable);
    Ok(())
}
