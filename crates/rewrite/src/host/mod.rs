//! Wraps each *crossing*, a call of the host or from it. The host's frames have no checks and cannot be
//! saved, and a trap ends a call without tidying up.
//!
//! The global `running` tells who has control. It is 0 while the host has, and otherwise holds the
//! stack pointer with which the innermost call from the host began.
//!
//! ```text
//! import:    keep the stack pointer, `running`, the handlers and the exceptions in locals
//!            clear all but the first
//!            result = the host's function(arguments)
//!            put them all back
//! export:    if running != 0: recover()
//!            running = stack pointer
//!            result = the program's function(arguments)
//!            running = 0
//! ```
//!
//! So a call from the host sees no handler of an earlier one, and its unwind stops where it starts. And
//! if the host has control while `running` is set, a trap has ended that call. `recover` then frees what
//! it left. If the host catches a trap inside an import, putting back the locals does the same.
//!
//! `state` has the globals, `wrappers` writes these functions, and `table` does the same for a table that the host can reach.

mod state;
mod table;
mod wrappers;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use wasm_encoder::ExportKind;
use wasmparser::Operator;

use self::table::OpenTable;
use self::wrappers::Wrappers;
use crate::abi;
use crate::calls::Callee;
use crate::code::Code;
use crate::fibers::HostHooks;
use crate::map::{Map, Symbols};
use crate::module::Module;

/// Binaryen replaces these imports by functions of the module, and must see who calls them.
const ASYNCIFY: &str = "asyncify";

pub fn wrap_crossings(
    module: &mut Module,
    map: &Map,
    symbols: &Symbols,
    fibers: Option<&HostHooks>,
) -> Result<()> {
    let has_state = symbols.stack_pointer.or(symbols.active_handlers).is_some();
    let waits = fibers.is_some_and(|fibers| !fibers.waiting_imports.is_empty());
    if !has_state || (is_entered_once(module, map) && !waits) {
        return Ok(());
    }
    ensure!(
        !module.has_relocations(),
        "its calls of the host need wrappers, which --emit-relocs would not describe; leave that out"
    );
    ensure!(
        !module.calls_references,
        "it has a `call_ref`, which may lead to the host unseen; compile it without -mgc"
    );
    let own_bodies = module.bodies.len();
    let wrappers = Wrappers::add(module, map, symbols, fibers);

    let mut replacements: HashMap<u32, u32> = HashMap::new();
    for import in 0..module.imports.len() as u32 {
        if module.imports[import as usize].module != ASYNCIFY {
            replacements.insert(import, wrappers.add_for_host(module, Callee::Direct(import)));
        }
    }
    for element in &mut module.elements {
        *element = replacements.get(element).copied().unwrap_or(*element);
    }
    if let Some(stop) = symbols.stop {
        replacements
            .insert(stop, wrappers.add_stop(module, stop, symbols.require_stack_pointer()?));
    }
    let mut table = OpenTable::of(module, &wrappers)?;
    redirect_calls(module, own_bodies, &replacements, &wrappers, table.as_ref())?;
    if let Some(table) = &mut table {
        table.wrap_elements(module);
    }
    let recover = map.function(module, abi::RECOVER);
    let mut entries: BTreeMap<u32, u32> = module.exported_functions().map(|f| (f, f)).collect();
    for (&function, entry) in &mut entries {
        let inner = replacements.get(&function).copied().unwrap_or(function);
        *entry = match &mut table {
            _ if Some(function) == recover => wrappers.add_for_recovery(module, function),
            Some(table) => table.add_export(module, inner),
            None => wrappers.add_entry(module, inner, |_| {}),
        };
    }
    for export in module.exports.iter_mut().filter(|export| export.kind == ExportKind::Func) {
        export.index = entries[&export.index];
    }
    table.into_iter().for_each(|table| table.finish(module));
    Ok(())
}

/// Whether the host can only start the program and its threads. libc refuses a second start.
fn is_entered_once(module: &Module, map: &Map) -> bool {
    let has_libcs_start = map
        .body_of("_start")
        .is_some_and(|body| words::file_name(map.functions[body].file).starts_with_str("crt1"));
    let starts = |name: &str| name == "wasi_thread_start" || (name == "_start" && has_libcs_start);
    let mut exports = module.exports.iter().filter(|export| export.kind == ExportKind::Func);
    !module.table.is_open && !module.hands_out_functions && exports.all(|e| starts(&e.name))
}

/// Has the first `bodies` call the wrappers.
fn redirect_calls(
    module: &mut Module,
    bodies: usize,
    replacements: &HashMap<u32, u32>,
    wrappers: &Wrappers,
    open_table: Option<&OpenTable>,
) -> Result<()> {
    // By the callee, and by whether the call is a tail call.
    let mut indirect: HashMap<(Callee, bool), u32> = HashMap::new();
    for body in 0..bodies {
        let bytes = module.bodies[body].clone();
        let code = Code::decode(&bytes)?;
        let replacement = |at: usize, operator: &Operator| {
            let (callee, is_tail) = (Callee::of(operator)?, code.instructions[at].is_tail_call());
            let (ty, table) = match callee {
                Callee::Direct(function) => return replacements.get(&function).copied(),
                Callee::Indirect { ty, table } if table == module.table.index => {
                    (ty, Some(open_table?))
                }
                // Any other table holds what the host has passed in as a `funcref`.
                Callee::Indirect { ty, .. } => (ty, None),
            };
            Some(*indirect.entry((callee, is_tail)).or_insert_with(|| {
                let host = wrappers.add_for_host(module, callee);
                table.map_or(host, |table| table.add_thunk(module, ty, is_tail, host))
            }))
        };
        if let Some(new) = code.with_callees(replacement) {
            module.bodies[body] = new.into();
        }
    }
    Ok(())
}
