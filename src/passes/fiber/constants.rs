//! Promises about memory that a change of thread breaks.
//!
//! We model the running thread as *hidden state*: memory that no code in the module can name.
//! Whatever depends on the thread reads it, and whatever may suspend writes it.

use super::marks::Marks;
use super::suspends::{Doubt, Suspends};
use crate::ir::{Call, Function, Module};

/// How inline assembly reads the thread pointer on x86 and Arm.
const THREAD_REGISTERS: [&str; 3] = ["fs:", "gs:", "tpidr"];

/// Tells whether anything changed.
pub(super) fn weaken(module: Module, marks: &Marks) -> bool {
    let suspends = (!marks.is_empty()).then(|| Suspends::infer(module, marks, Doubt::None));
    let is_suspending = |f: Function| suspends.as_ref().is_some_and(|found| found.within(f));

    let mut changed = false;
    for function in module.functions().filter(|function| !function.is_intrinsic()) {
        if is_suspending(function) {
            function.remove_flag("memory");
            function.call_sites().for_each(|call| call.remove_flag("memory"));
        } else if function.is_const() || !function.is_declaration() {
            // What LLVM inferred from a body is as false as the `const` on `__errno_location`.
            changed |= function.allow_hidden_reads();
        }
        for call in function.calls().filter(|&call| may_name_thread(call)) {
            changed |= call.allow_hidden_reads();
            if call.callee().is_inline_asm() {
                // The backend merges and hoists any other, whatever its attributes.
                changed |= call.make_asm_volatile();
            }
        }
    }
    changed
}

fn may_name_thread(call: Call) -> bool {
    match call.callee().asm_text() {
        Some(text) => THREAD_REGISTERS.iter().any(|name| text.to_lowercase().contains(name)),
        None => !call.called_function().is_some_and(Function::is_intrinsic),
    }
}
