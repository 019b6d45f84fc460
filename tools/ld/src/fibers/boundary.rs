//! Wraps the imports and the exports, because the host's frames cannot be saved.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};
use wasm_encoder::{ExportKind, Function, InstructionSink, ValType};
use wasmparser::Operator;

use super::results::Results;
use super::runtime::{RESULT_TYPES, Runtime};
use crate::abi::FIBERS_PREFIX;
use crate::calls::Reach;
use crate::code::Code;
use crate::map::Map;
use crate::module::{Export, Module};

/// The imports in which the host may suspend the program.
pub(super) fn waiting_imports(
    module: &Module,
    marked: &HashSet<u32>,
    named: &[BString],
) -> HashSet<u32> {
    for name in
        named.iter().filter(|&name| module.imports.iter().all(|import| *name != import.full_name()))
    {
        eprintln!(
            "wasmlower-ld: warning: --wasmlower-suspends: the module has no import `{name}`; write MODULE.NAME"
        );
    }
    let imports = module.imports.iter().zip(0..);
    let is_named = |full_name: String| named.iter().any(|name| *name == full_name);
    imports
        .filter(|(import, index)| marked.contains(index) || is_named(import.full_name()))
        .map(|(_, index)| index)
        .collect()
}

/// Has the runtime know when one of `waiting` is running. If the host can call through the table,
/// the same goes for every import, as no export then tells the runtime that the host has called back.
///
/// Returns the import of each new function.
pub(super) fn wrap_imports(
    module: &mut Module,
    waiting: &HashSet<u32>,
    runtime: &Runtime,
) -> Result<HashMap<u32, u32>> {
    let (bodies, mut wrappers): (usize, HashMap<u32, u32>) = (module.bodies.len(), HashMap::new());
    for import in 0..module.imports.len() as u32 {
        let (may_wait, signature) =
            (waiting.contains(&import), module.signature_of(import).clone());
        if !may_wait && (!module.shares_table || module.imports[import as usize].is_wasi()) {
            continue;
        }
        let awaited = match signature.results[..] {
            _ if !may_wait => Some(0),
            [] => Some(0),
            [ty] => RESULT_TYPES.iter().position(|&(known, _)| known == ty).map(|index| index + 1),
            _ => None,
        };
        let Some(awaited) = awaited else {
            let name = module.imports[import as usize].full_name();
            bail!("the import `{name}` may suspend, so it must return one number or nothing");
        };
        let ((begin, end), outer) = (runtime.around_import, signature.parameters.len() as u32);
        let mut body = Function::new([(1, ValType::I32)]);
        let mut code = body.instructions();
        code.i32_const(may_wait.into()).call(begin).local_set(outer);
        forward(&mut code, outer, import);
        code.local_get(outer).i32_const(awaited as i32).call(end).end();
        wrappers.insert(import, module.add_function(signature, body));
    }
    if !wrappers.is_empty() {
        redirect(module, bodies, &wrappers)?;
    }
    Ok(wrappers.into_iter().map(|(import, wrapper)| (wrapper, import)).collect())
}

/// Replaces functions in the table, and in the calls of the first `bodies`.
fn redirect(module: &mut Module, bodies: usize, replacements: &HashMap<u32, u32>) -> Result<()> {
    for element in &mut module.elements {
        *element = replacements.get(element).copied().unwrap_or(*element);
    }
    for body in &mut module.bodies[..bodies] {
        let code = Code::decode(body)?;
        let mut new: Vec<u8> = code.locals.into();
        for instruction in &code.instructions {
            let mut sink = InstructionSink::new(&mut new);
            match instruction.operator {
                Operator::Call { function_index: old } if replacements.contains_key(&old) => {
                    _ = sink.call(replacements[&old]);
                }
                Operator::ReturnCall { function_index: old } if replacements.contains_key(&old) => {
                    sink.return_call(replacements[&old]);
                }
                _ => new.extend(instruction.bytes),
            }
        }
        *body = new.into();
    }
    Ok(())
}

/// Puts the scheduler between the host and each export that may suspend.
pub(super) fn wrap_exports(
    module: &mut Module,
    suspends: &Reach,
    results: &mut Results,
    runtime: &Runtime,
    waits_for_host: bool,
) {
    let (begin, end) =
        if waits_for_host { runtime.around_waiting_export } else { runtime.around_export };
    for index in 0..module.exports.len() {
        let Export { kind, index: function, .. } = module.exports[index];
        if kind != ExportKind::Func {
            continue;
        }
        if !suspends.has(function) {
            if waits_for_host {
                module.exports[index].index = wrap_plain_export(module, function, runtime);
            }
            continue;
        }
        let (signature, globals) =
            (module.signature_of(function).clone(), results.globals_of(function, module));
        let call = signature.parameters.len() as u32;
        let mut body = Function::new([(1, ValType::I32)]);
        let mut code = body.instructions();
        code.call(begin).local_set(call);
        forward(&mut code, call, function);
        globals.iter().rev().for_each(|&global| _ = code.global_set(global));
        code.local_get(call).call(end);
        globals.iter().for_each(|&global| _ = code.global_get(global));
        code.end();
        module.exports[index].index = module.add_function(signature, body);
    }
}

/// Has the export tell the runtime that it has not suspended, in case the host asks.
fn wrap_plain_export(module: &mut Module, function: u32, runtime: &Runtime) -> u32 {
    let (signature, mut body) = (module.signature_of(function).clone(), Function::new([]));
    let mut code = body.instructions();
    forward(&mut code, signature.parameters.len() as u32, function);
    code.call(runtime.end_plain_call).end();
    module.add_function(signature, body)
}

/// Exports `wasmlower_suspend` and the functions that go with it.
pub(super) fn export_host_interface(module: &mut Module, map: &Map) {
    let prefix = format!("{FIBERS_PREFIX}host_");
    for (body, function) in map.functions.iter().enumerate() {
        if let Some(name) = function.symbol.strip_prefix(prefix.as_bytes()) {
            let name = format!("wasmlower_{}", name.as_bstr());
            module.exports.push(Export {
                name,
                kind: ExportKind::Func,
                index: module.index_of(body),
            });
        }
    }
}

fn forward(code: &mut InstructionSink, parameters: u32, callee: u32) {
    for parameter in 0..parameters {
        code.local_get(parameter);
    }
    code.call(callee);
}
