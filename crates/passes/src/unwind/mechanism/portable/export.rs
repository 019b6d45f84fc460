//! Wraps the module's exports, which the host calls. The host does not check for an unwind, and it
//! may call again after a trap.
//!
//! Each export becomes a new function that notifies the runtime, hides the handlers of earlier
//! calls and then calls the original. If a trap ended the previous call, the runtime frees the
//! stack and the exceptions that it left. The runtime must first rule out that the previous call is
//! still running and has called the host. It can do so if the trap was deliberate, or if the
//! previous export is *closed*: it reaches the host only through imports that have an
//! unlowered-frame barrier.

use super::abi::{self, ACTIVE_HANDLERS, ENTRY};
use super::barriers::is_wasi;
use crate::analysis::effects::{Unwinds, by_name, declared_by};
use crate::analysis::host::{HostCalls, is_elsewhere};
use wasmlower_ir::{Builder, Call, Function, Module, TypeKind, Value};

const EXPORT_NAME: &str = "wasm-export-name";

/// Functions that a closed export may call. They reach the program's code or the host only through
/// the runtime, which then clears the export's `IS_CLOSED` flag.
const SEEN_BY_RUNTIME: [&str; 7] = [
    "abort",
    "__cxa_end_catch",
    "_ZSt9terminatev",
    "_ZSt17current_exceptionv",
    "_ZSt19uncaught_exceptionsv",
    "_ZNSt13exception_ptrD1Ev",
    "_ZNSt13exception_ptrD2Ev",
];

pub(super) struct Export {
    function: Function,
    is_closed: bool,
}

/// The exports among `functions`, which must not have their checks yet.
pub(super) fn find(module: Module, functions: impl Iterator<Item = Function>) -> Vec<Export> {
    let can_separate = |function: &Function| {
        function.text_attribute(EXPORT_NAME).is_some()
            && !function.ty().is_variadic()
            && !function.is_interposable()
            && !function.value().has_local_linkage()
    };
    let exported: Vec<Function> = functions.filter(can_separate).collect();
    if exported.is_empty() {
        return Vec::new();
    }
    let host_calls = HostCalls::infer(module, |f| is_elsewhere(f) && keeps_closed(f));
    let describe = |function| Export { function, is_closed: !host_calls.may_be_within(function) };
    exported.into_iter().map(describe).collect()
}

/// Whether an export that calls `callee` can be closed. It can if the runtime always knows when the
/// host is running during that call.
fn keeps_closed(callee: Function) -> bool {
    let (name, has_no_effect) = (callee.name(), declared_by(callee) == Unwinds::NEVER);
    if callee.is_wasm_import() && !is_wasi(callee) {
        // Only a direct call that has a check gets a barrier.
        let is_checked = |call: Call| !call.is_must_tail() && !call.has_flag("willreturn");
        return !callee.has_address_taken() && callee.call_sites().all(is_checked);
    }
    has_no_effect
        || by_name(&name, abi::effects) == Some(Unwinds::NEVER)
        || abi::starts_unwind(callee)
        || SEEN_BY_RUNTIME.contains(&name.as_str())
}

impl Export {
    /// Defines the wrapper that the host calls in place of the original function.
    pub(super) fn separate(self) {
        let Self { function, is_closed } = self;
        let (module, ty) = (function.module(), function.ty());
        let export = new_export(function);
        let builder = Builder::at_end(export.append_block(""));
        let call = builder.call(function, &Vec::<Value>::from_iter(export.parameters()));
        call.set_convention(function.convention());

        let before = Builder::before(call.instruction());
        let flags = i64::from(is_closed) * abi::IS_CLOSED
            + i64::from(!needs_frame(call)) * abi::MAY_RECOVER;
        let outer_entry =
            before.call(abi::ENTER.get(module), &[module.address_int().constant(flags)]);
        // Hide the handlers of earlier calls into the module. An unwind cannot reach them, whether
        // they are still running or a trap has ended them.
        let outer_handlers = ACTIVE_HANDLERS.get(&before);
        ACTIVE_HANDLERS.set(&before, before.call(abi::FIND_BARRIER.get(module), &[]).value());

        ACTIVE_HANDLERS.set(&builder, outer_handlers);
        ENTRY.set(&builder, outer_entry.value());
        builder.ret((ty.result().kind() != TypeKind::Void).then(|| call.value()));
    }
}

/// Creates a function without a body, and moves the export name of `function` to it.
fn new_export(function: Function) -> Function {
    let module = function.module();
    let export = module.add_function("", function.ty());
    export.copy_attributes_from(function);
    export.remove_flag("memory");
    abi::mark_lowered(export);
    function.remove_text_attribute(EXPORT_NAME);

    // The linker may be asked to export the symbol too, and a name can be exported only once. So
    // the wrapper gets the symbol, unless an unwind may need to reach callers in other files.
    if !abi::is_lowered(function) && !function.value().has_comdat() {
        let calls: Vec<Call> = function.call_sites().collect();
        function.value().replace_uses_with(export.value());
        calls.into_iter().for_each(|call| call.set_callee(function.value()));
        export.take_symbol_of(function, ".body");
    } else {
        export.name_after(function, ".export");
        export.make_replaceable();
        function.hide();
        module.keep_from_optimizer(&[export.value()]);
    }
    export
}

/// Whether the backend makes room in the caller's frame for an argument or for the result.
fn needs_frame(call: Call) -> bool {
    let (module, result) = (call.block().function().module(), call.value().ty());
    let is_wide =
        result.kind() != TypeKind::Void && !result.is_reference() && module.size_of(result) > 8;
    is_wide || call.copies_an_argument()
}

/// Replaces `llvm.trap` by the runtime's `abort`, which records that the trap was deliberate.
pub(super) fn announce_traps(module: Module) {
    // An earlier run has added the runtime, whose own traps must stay.
    if module.symbol(&abi::ABORT.name).is_some_and(|abort| !abort.is_undefined()) {
        return;
    }
    let trap = module.symbol("llvm.trap").and_then(Value::as_function);
    for call in Vec::from_iter(trap.into_iter().flat_map(Function::call_sites)) {
        call.set_callee(abi::ABORT.get(module).value());
    }
}
