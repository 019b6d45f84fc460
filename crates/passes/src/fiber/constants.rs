//! Weakens the `memory` attributes that are no longer true once a call can change the thread.
//!
//! We model the identity of the running thread as *hidden state*, which is LLVM's
//! `inaccessiblemem`: memory that no code in the module can name. Whatever depends on the thread
//! reads it, and whatever may suspend writes it.

use super::marks::Marks;
use super::suspends::{Doubt, Suspends};
use super::thread;
use wasmlower_ir::{Call, Function, Module};

pub(super) fn weaken(module: Module, marks: &Marks) {
    let suspends = (!marks.is_empty()).then(|| Suspends::infer(module, marks, Doubt::None));
    let is_suspending = |f: Function| suspends.as_ref().is_some_and(|found| found.within(f));

    for function in module.functions().filter(|function| !function.is_intrinsic()) {
        if is_suspending(function) {
            function.remove_flag("memory");
            function.call_sites().for_each(|call| call.remove_flag("memory"));
        } else if function.is_const() || !function.is_declaration() {
            // A `const` function such as `__errno_location` may depend on the thread. So may a
            // definition, whatever attributes LLVM has inferred from its body.
            function.allow_hidden_reads();
        }
        for call in function.calls() {
            if thread::is_loose_asm(call) {
                // The backend merges and hoists assembly that is not volatile, whatever its
                // attributes.
                call.make_asm_volatile();
                call.allow_hidden_reads();
            } else if !is_builtin(call) {
                call.allow_hidden_reads();
            }
        }
    }
}

fn is_builtin(call: Call) -> bool {
    call.callee().is_inline_asm() || call.called_function().is_some_and(Function::is_intrinsic)
}
