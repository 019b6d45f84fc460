//! Finds the calls that must not be outlined, because the JavaScript host could notice.
//!
//! Outlining puts a wrapper's JavaScript frame on the stack during calls that LLVM's pass does not
//! wrap, and moves calls to a function with another name. The program cannot observe that, but the
//! host can, in three ways:
//!
//! - JSPI cannot suspend a stack that has a JavaScript frame on it.
//! - When the host abandons the stack, as `emscripten_set_main_loop` does, each wrapper on the way
//!   frees the stack memory below it, though the program may go on using objects there. For the
//!   same reason, every object of outlined code stays in the original frame.
//! - Asyncify's lists select functions by name.
//!
//! A call is *pinned* if it may reach the host and LLVM's pass would not wrap it. A pinned call
//! stays in its function.

use std::collections::HashSet;

use super::abi;
use crate::analysis::host::{HostCalls, is_elsewhere};
use wasmlower_ir::{Call, Function, Module};

/// How the names of Emscripten's imports that need Asyncify or JSPI begin.
const SUSPENDING: [&str; 8] = [
    "__asyncjs__",
    "_emval_await",
    "emscripten_fiber_swap",
    "emscripten_lazy_load_code",
    "emscripten_promise_await",
    "emscripten_scan_registers",
    "emscripten_sleep",
    "emscripten_wget",
];

/// Library functions that run none of the program's code, except for its allocator and for the
/// handlers that run when it fails.
const LIBRARY: [&str; 17] = [
    "abort",
    "__assert_fail",
    "snprintf",
    "vsnprintf",
    "localeconv",
    "__dynamic_cast",
    "__cxa_allocate_exception",
    "__cxa_free_exception",
    "__cxa_throw",
    "__cxa_rethrow",
    "__cxa_begin_catch",
    "__cxa_get_exception_ptr",
    "__cxa_guard_acquire",
    "__cxa_guard_release",
    "__cxa_guard_abort",
    "__cxa_atexit",
    "_ZSt9terminatev",
];

/// How the mangled names of the forms of `operator new` and `operator delete` begin.
const ALLOCATOR: [&str; 4] = ["_Znw", "_Zna", "_Zdl", "_Zda"];

/// How the mangled names of more such functions begin, as long as they are only declared. A definition
/// may be that of a member template, which calls the program's code.
const LIBRARY_PREFIXES: [&str; 9] = [
    // Members of the standard exceptions.
    "_ZNSt9exception",
    "_ZNSt11logic_error",
    "_ZNSt13runtime_error",
    "_ZNSt20bad_array_new_length",
    // Parts of Emscripten's libc++ that its strings, hash tables and shared pointers use.
    "_ZNSt3__212basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE",
    "_ZNKSt3__212basic_stringIcNS_11char_traitsIcEENS_9allocatorIcEEE",
    "_ZNSt3__29to_string",
    "_ZNSt3__212__next_prime",
    "_ZNSt3__219__shared_weak_countD",
];

/// What the module shows about its calls to the host. The default assumes that any call may reach
/// it.
#[derive(Default)]
pub(super) struct Host {
    calls: HostCalls,
    /// The functions that `noexcept::sink` changed. Calls of them have lost their handlers, but
    /// LLVM's pass would wrap them, so they are not pinned.
    pub(super) always_wrapped: HashSet<Function>,
    /// Whether the module shows that the program suspends, and so may have a list for Asyncify.
    pub(super) suspends: bool,
}

impl Host {
    pub(super) fn of(module: Module, is_linked: bool) -> Self {
        let is_suspending = |name: String| SUSPENDING.iter().any(|start| name.starts_with(start));
        let mut imports = module.functions().filter(|f| f.is_declaration() && f.value().is_used());
        Self {
            calls: HostCalls::infer(module, |function| is_library(function, is_linked)),
            always_wrapped: HashSet::new(),
            suspends: imports.any(|import| is_suspending(import.name())),
        }
    }

    /// Whether `call` is pinned. This applies only in a function without setjmp, because LLVM's
    /// pass wraps every call in a function that has one.
    pub(super) fn pins(&self, call: Call) -> bool {
        let is_wrapped = |callee: Function| self.always_wrapped.contains(&callee);
        call.handler().is_none()
            && self.calls.may_be_made_by(call)
            && call
                .called_function()
                .is_none_or(|f| !is_wrapped(f) && f.name() != abi::TYPE_ID.name)
    }
}

/// LLVM gives `willreturn` to pure functions, and to most of libc's that do no input or output.
///
/// In the linker, the libraries' own bodies are there. They would only show the calls of the handlers,
/// and so pin every allocation.
fn is_library(function: Function, is_linked: bool) -> bool {
    let name = function.name();
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|start| name.starts_with(start));
    let is_listed = LIBRARY.contains(&name.as_str()) || has_prefix(&ALLOCATOR);
    if !is_elsewhere(function) {
        return is_linked && is_listed;
    }
    !function.is_wasm_import()
        && (is_listed || has_prefix(&LIBRARY_PREFIXES) || function.has_flag("willreturn"))
}
