//! Gives any module a runtime for each pass. run.mjs is the other half, and has the scheduler.
//!
//! An *event* is a call of an import, or of one of the *probes* that `probes` adds. Each event suspends, and
//! some unwind.

pub(crate) mod finished;
pub(crate) mod probes;
pub(crate) mod throwing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use wasm_encoder::{BlockType, ExportKind, Function, MemoryType, ValType};
use wasmlower_rewrite::checks::{self, Exit};
use wasmlower_rewrite::scheduler::{Protocol, Suspender};
use wasmlower_wasm::snippets::{place, push_parameters, trap};
use wasmlower_wasm::{CallGraph, Callee, Element, Export, Module, Op, Plain, Signature};

pub(crate) fn export(module: &mut Module, name: &str, kind: ExportKind, index: u32) {
    module.exports_mut().push(Export { name: format!("${name}"), kind, index });
}

fn exported(module: &Module, name: &str) -> Option<u32> {
    let is_it = |export: &&Export| export.name.strip_prefix('$') == Some(name);
    module.exports().iter().find(is_it).map(|export| export.index)
}

/// Adds it unless the module has it.
pub(crate) fn global(module: &mut Module, name: &str, ty: ValType) -> u32 {
    exported(module, name).unwrap_or_else(|| {
        let global = module.add_global(ty);
        export(module, name, ExportKind::Global, global);
        global
    })
}

fn events(module: &Module, probes: &[&str]) -> Vec<u32> {
    let probes = probes.iter().filter_map(|name| exported(module, name));
    (0..module.imports().len() as u32).chain(probes).collect()
}

/// Has the module call a wrapper in place of each event. Returns those, which have no bodies yet.
fn wrap(module: &mut Module, events: &[u32]) -> Vec<u32> {
    let own = module.defined_functions();
    let mut add =
        |&event: &u32| module.add_function("event", module.signature_of(event).clone(), trap());
    let wrappers: Vec<u32> = events.iter().map(&mut add).collect();
    // A wrapper may have another type of the same signature, which only a direct call cannot tell.
    let pairs = events.iter().copied().zip(wrappers.iter().copied());
    let (direct, by_address): (HashMap<u32, u32>, HashMap<u32, u32>) = (
        pairs.clone().collect(),
        pairs
            .filter(|&(event, wrapper)| module.type_of(event) == module.type_of(wrapper))
            .collect(),
    );
    for function in own {
        let mut body = module.body(function);
        for instruction in &mut body.instructions {
            let (wrappers, callee) = match &mut instruction.op {
                Op::Call(Callee::Direct(callee)) | Op::TailCall(Callee::Direct(callee)) => {
                    (&direct, callee)
                }
                Op::Plain(Plain::RefFunc(callee)) => (&by_address, callee),
                _ => continue,
            };
            *callee = *wrappers.get(callee).unwrap_or(callee);
        }
        module.replace_body(function, &body);
    }
    for element in module.segments_mut().iter_mut().flat_map(|segment| &mut segment.elements) {
        if let Element::Function(function) = element {
            *function = *by_address.get(function).unwrap_or(function);
        }
    }
    wrappers
}

/// Decodes each function and emits it again.
pub(crate) fn copy(input: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::parse(input)?;
    for function in module.defined_functions() {
        module.replace_body(function, &module.body(function));
    }
    Ok(module.finish()?.bytes)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leaving {
    Trap,
    Checks,
    FoldedChecks,
}

/// Has an event end the export when the global `countdown` reaches 0. Without handlers, a trap and an unwind
/// must leave the same behind.
pub(crate) fn unwind(input: &[u8], leaving: Leaving) -> Result<Vec<u8>> {
    let mut module = Module::parse(input)?;
    let (flag, countdown) =
        (global(&mut module, "flag", ValType::I32), global(&mut module, "countdown", ValType::I32));
    let (own, events) = (module.defined_functions(), events(&module, &[probes::WITH_RESULT]));
    let sources = wrap(&mut module, &events);
    for (&event, &wrapper) in events.iter().zip(&sources) {
        let mut body = Function::new([]);
        let code = &mut body.instructions();
        push_parameters(code, module.signature_of(event).parameters.len());
        code.call(event).global_get(countdown).i32_const(1).i32_sub().global_set(countdown);
        code.global_get(countdown).i32_eqz().if_(BlockType::Empty);
        if leaving == Leaving::Trap {
            code.unreachable()
        } else {
            code.i32_const(1).global_set(flag)
        };
        code.end().end();
        module.define(wrapper, body);
    }
    for function in own.clone().filter(|_| leaving != Leaving::Trap) {
        let body = module.body(function);
        let is_call = |&at: &usize| matches!(body.instructions[at].op, Op::Call(_));
        let calls: BTreeSet<usize> = (0..body.instructions.len()).filter(is_call).collect();
        if !calls.is_empty() {
            checks::add(&mut module, function, body, &calls, flag, Exit::default())?;
        }
    }
    if leaving == Leaving::FoldedChecks {
        let graph = CallGraph::of(&module);
        checks::fold(
            &mut module,
            own,
            &graph,
            &checks::Protocol { flag, sources, ..Default::default() },
        );
    }
    Ok(module.finish()?.bytes)
}

/// Has each event suspend while the global `schedules` is set. The frames go to a new memory.
pub(crate) fn suspend(input: &[u8], memory64: bool) -> Result<Vec<u8>> {
    let mut module = Module::parse(input)?;
    let (protocol, resume) = add_runtime(&mut module, memory64);
    let (schedules, flag) =
        (global(&mut module, "schedules", ValType::I32), global(&mut module, "flag", ValType::I32));
    let protocol = Protocol { flag: Some(flag), ..protocol };
    let (own, events) =
        (module.defined_functions(), events(&module, &[probes::WITH_RESULT, probes::PLAIN]));
    let wrappers = wrap(&mut module, &events);

    let suspends = CallGraph::of(&module).reach(wrappers.clone(), |_| false);
    // So half of the fuzzer's modules have copies of their large functions too.
    let make = if memory64 { Suspender::for_speed } else { Suspender::new };
    let mut suspender = make(&module, &protocol, &suspends);
    for function in own.filter(|&function| suspends.has(function)) {
        let name = module.describe(function);
        suspender.instrument(&mut module, function, &name)?;
    }
    // An event's results wait apart, as the functions that it suspends return zeros.
    let mut kept: BTreeMap<u32, u32> = BTreeMap::new();
    for (&event, &wrapper) in events.iter().zip(&wrappers) {
        let (signature, mut body) = (module.signature_of(event).clone(), Function::new([]));
        let code = &mut body.instructions();
        push_parameters(code, signature.parameters.len());
        code.call(event).global_get(schedules).i32_eqz().br_if(0);
        for global in suspender.result_globals(&mut module, event).into_iter().rev() {
            let ty = module.type_of_global(global);
            code.global_set(*kept.entry(global).or_insert_with(|| module.add_global(ty)));
        }
        if memory64 { code.i64_const(1 << 32) } else { code.i32_const(1) }
            .global_set(protocol.frame);
        code.i32_const(1).global_set(flag);
        signature
            .results
            .iter()
            .for_each(|&ty| _ = body.instruction(&wasmlower_wasm::snippets::zero(ty)));
        body.instructions().end();
        module.define(wrapper, body);
    }
    let mut deliver = Function::new([]);
    kept.into_iter()
        .for_each(|(result, kept)| _ = deliver.instructions().global_get(kept).global_set(result));
    deliver.instructions().end();
    let deliver = module.add_function("deliver", Signature::default(), deliver);
    export(&mut module, "deliver", ExportKind::Func, deliver);
    for Export { name, kind, index } in module.exports().to_vec() {
        if kind == ExportKind::Func && suspends.has(index) {
            for (at, global) in suspender.result_globals(&mut module, index).into_iter().enumerate()
            {
                export(&mut module, &format!("result {at} of {name}"), ExportKind::Global, global);
            }
        }
    }
    suspender.finish(&mut module, resume);
    Ok(module.finish()?.bytes)
}

/// Frames lie one after the other up to the global `top`, and each ends with its size and its function.
pub(crate) fn add_runtime(module: &mut Module, memory64: bool) -> (Protocol, u32) {
    let memory = MemoryType {
        minimum: 16,
        maximum: Some(16),
        memory64,
        shared: false,
        page_size_log2: None,
    };
    let memory = module.add_memory(memory);
    export(module, "frames", ExportKind::Memory, memory);
    let address = module.address_type(memory);
    let (frame, top) = (global(module, "frame", address), global(module, "top", ValType::I32));

    let mut body = Function::new([]);
    let code = &mut body.instructions();
    let push_top = |code: &mut wasm_encoder::InstructionSink, less: i32| {
        code.global_get(top).i32_const(less).i32_sub();
        if memory64 {
            code.i64_extend_i32_u();
        }
    };
    push_top(code, 0);
    push_top(code, 0);
    code.local_get(0).i32_store(place(memory, 0, 4));
    code.global_get(top).local_get(1).i32_add().global_set(top);
    for parameter in [1, 2] {
        push_top(code, 8);
        code.local_get(parameter).i32_store(place(memory, 4 * (parameter - 1), 4));
    }
    code.end();
    let signature = Signature { parameters: vec![ValType::I32; 3], results: vec![address] };
    let save_frame = module.add_function("save_frame", signature, body);

    let mut empty = Function::new([]);
    empty.instructions().end();
    let resume = module.add_function(
        "resume",
        Signature { parameters: vec![ValType::I32], results: vec![] },
        empty,
    );
    export(module, "resume", ExportKind::Func, resume);
    (
        Protocol { memory, frame, save_frame, trailer_size: 8, results: Vec::new(), flag: None },
        resume,
    )
}

/// Two modules that must behave alike.
pub(crate) struct Pair {
    pub(crate) name: String,
    pub(crate) before: Vec<u8>,
    pub(crate) after: Vec<u8>,
}

/// What the second module of a pair did.
pub(crate) struct Run {
    pub(crate) resumes: u64,
    pub(crate) unwinds: u64,
}

/// Panics unless each pair agrees, and then keeps the files.
pub(crate) fn compare(pairs: &[Pair]) -> Vec<Run> {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a directory");
    for Pair { name, before, after } in pairs {
        for (suffix, bytes) in [("before", before), ("after", after)] {
            std::fs::write(directory.path().join(format!("{name}.{suffix}.wasm")), bytes)
                .expect("room");
        }
    }
    let output = Command::new(std::env::var_os("NODE").unwrap_or("node".into()))
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/harness/run.mjs"))
        .args(pairs.iter().map(|pair| directory.path().join(&pair.name)))
        .output()
        .expect("Node.js is in $NODE or on the PATH");
    if !output.status.success() {
        panic!("in {}:\n{}", directory.keep().display(), String::from_utf8_lossy(&output.stderr));
    }
    let counts: Vec<(u64, u64)> =
        serde_json::from_slice(&output.stdout).expect("run.mjs prints JSON");
    counts.into_iter().map(|(resumes, unwinds)| Run { resumes, unwinds }).collect()
}
