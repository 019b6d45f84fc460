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
use std::ops::Range;

use anyhow::{Result, bail};
use wasm_encoder::ExportKind;
use wasmlower_wasm::{Callee, Element, Module, Op};

use self::table::OpenTable;
use self::wrappers::Wrappers;
use super::abi;
use super::fibers::HostHooks;
use super::link::Provider;
use super::symbols::Symbols;

/// Binaryen replaces these imports by functions of the module, and must see who calls them.
const ASYNCIFY: &str = "asyncify";

pub(super) fn wrap_crossings(
    module: &mut Module,
    symbols: &Symbols,
    fibers: Option<&HostHooks>,
) -> Result<()> {
    let has_state = symbols.stack_pointer.or(symbols.active_handlers).is_some();
    let waits = fibers.is_some_and(|fibers| !fibers.waiting_imports.is_empty());
    if !has_state || (is_entered_once(module, symbols) && !waits) {
        return Ok(());
    }
    let own_functions = module.defined_functions();
    let calls_reference = |&function: &u32| {
        module.uses(function).callees().any(|callee| matches!(callee, Callee::Reference { .. }))
    };
    if let Some(function) = own_functions.clone().find(calls_reference) {
        bail!(
            "`{}` has a `call_ref`, which may lead to the host unseen; compile it without -mgc",
            symbols.name_of(module, function)
        );
    }
    let wrappers = Wrappers::add(module, symbols, fibers);

    let mut replacements: HashMap<u32, u32> = HashMap::new();
    for import in 0..own_functions.start {
        if module.imports()[import as usize].module != ASYNCIFY {
            replacements.insert(import, wrappers.add_for_host(module, Callee::Direct(import)));
        }
    }
    for element in module.segments_mut().iter_mut().flat_map(|segment| &mut segment.elements) {
        let wrapper = element.function().and_then(|function| replacements.get(&function));
        *element = wrapper.map_or(*element, |&wrapper| Element::Function(wrapper));
    }
    if let Some(stop) = symbols.stop {
        replacements
            .insert(stop, wrappers.add_stop(module, stop, symbols.require_stack_pointer()?));
    }
    let mut table = OpenTable::of(module, &wrappers)?;
    redirect_calls(module, own_functions, &replacements, &wrappers, table.as_ref());
    if let Some(table) = &mut table {
        table.wrap_elements(module);
    }
    let recover = symbols.function(abi::RECOVER);
    let mut entries: BTreeMap<u32, u32> = module.exported_functions().map(|f| (f, f)).collect();
    for (&function, entry) in &mut entries {
        let inner = replacements.get(&function).copied().unwrap_or(function);
        *entry = match &mut table {
            _ if symbols.is_observer(function) => function,
            _ if Some(function) == recover => wrappers.add_for_recovery(module, function),
            Some(table) => table.add_export(module, inner),
            None => wrappers.add_entry(module, inner, |_| {}),
        };
    }
    for export in module.exports_mut().iter_mut().filter(|export| export.kind == ExportKind::Func) {
        export.index = entries[&export.index];
    }
    table.into_iter().for_each(|table| table.finish(module));
    Ok(())
}

/// Whether the host can only start the program and its threads. libc refuses a second start.
fn is_entered_once(module: &Module, symbols: &Symbols) -> bool {
    let has_libcs_start = symbols
        .function("_start")
        .is_some_and(|start| symbols.provider_of(start) == Provider::Startup);
    let starts = |name: &str| name == "wasi_thread_start" || (name == "_start" && has_libcs_start);
    let mut exports = module.exports().iter().filter(|export| export.kind == ExportKind::Func);
    !symbols.table.is_open
        && module.referred_to_by_code().next().is_none()
        && exports.all(|export| starts(&export.name) || symbols.is_observer(export.index))
}

/// Has `functions` call the wrappers.
fn redirect_calls(
    module: &mut Module,
    functions: Range<u32>,
    replacements: &HashMap<u32, u32>,
    wrappers: &Wrappers,
    open_table: Option<&OpenTable>,
) {
    // Any other table holds what the host has passed in as a `funcref`.
    let is_programs = |table: u32| table == wrappers.symbols.table.index;
    let needs_wrapper = |callee: Callee| match callee {
        Callee::Direct(function) => replacements.contains_key(&function),
        Callee::Indirect { table, .. } => open_table.is_some() || !is_programs(table),
        Callee::Reference { .. } => false,
    };
    // By the callee, and by whether the call is a tail call.
    let mut indirect: HashMap<(Callee, bool), u32> = HashMap::new();
    for function in functions {
        if !module.uses(function).callees().any(needs_wrapper) {
            continue;
        }
        let mut body = module.body(function);
        for instruction in &mut body.instructions {
            let is_tail = matches!(instruction.op, Op::TailCall(_));
            let (Op::Call(callee) | Op::TailCall(callee)) = &mut instruction.op else { continue };
            *callee = Callee::Direct(match *callee {
                _ if !needs_wrapper(*callee) => continue,
                Callee::Direct(function) => replacements[&function],
                Callee::Indirect { ty, table } => {
                    *indirect.entry((*callee, is_tail)).or_insert_with(|| {
                        let host = wrappers.add_for_host(module, *callee);
                        let open_table = open_table.filter(|_| is_programs(table));
                        open_table.map_or(host, |table| table.add_thunk(module, ty, is_tail, host))
                    })
                }
                Callee::Reference { .. } => continue,
            });
        }
        module.replace_body(function, &body);
    }
}
