//! Gives checks to the calls that the plugin has left without, so that nothing runs on after an unwind.
//!
//! A longjmp only asks a function to return. So does an exception, if the function has no `catch`, no
//! destructor and no `noexcept`. But a compiler that cannot lower those drops them without a trace. So
//! where that may have happened, an exception stops the program:
//!
//! ```text
//! hook:  if the unwind is not a longjmp: stop("the function's name")
//! ```

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use wasm_encoder::Function;
use wasmlower_wasm::{CallGraph, Module, Signature};

use super::link::Provider;
use super::sequel::{Sequel, Sequels};
use super::symbols::Symbols;
use super::{abi, complaint, wrap};
use crate::checks::{self, Exit};

/// The start-up code. It is not lowered, and need not be as long as only the host and the linker's own
/// functions call it.
const ENTRY_POINTS: [&str; 4] = ["_start", "_initialize", "__wasm_call_dtors", "wasi_thread_start"];

/// No unwind may leave `exit`, and lowering in the linker assumes that none leaves the rest.
const NEVER_LEFT: [&str; 10] = [
    "exit",
    "quick_exit",
    "abort",
    "__assert_fail",
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "posix_memalign",
    "free",
];

/// What is known of a function from outside its code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// The user vouches for it.
    Exempt,
    Lowered,
    /// It is from a language that has no handlers.
    WithoutHandlers,
    Unknown,
}

/// The unwinds that may not pass through a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Refused {
    Exceptions,
    All,
}

/// This must come before any check is removed.
pub(super) fn add_checks(
    module: &mut Module,
    symbols: &Symbols,
    graph: &CallGraph,
    sources: &[u32],
    provenances: impl FnOnce(&[usize]) -> Result<Vec<Provenance>>,
) -> Result<()> {
    let (Some(stop), Some(flag)) = (symbols.stop, symbols.unwinding) else { return Ok(()) };
    let unwinds = graph.reach(sources.iter().copied(), |_| false);
    let (outermost, mut past_wrappers) = (
        outermost(module, symbols, graph),
        wrap::unchecked_calls(module, symbols, graph, &unwinds),
    );
    let has_check = |module: &Module, function: u32| module.uses(function).reads.contains(&flag);
    let is_suspect = |function: &u32| {
        (!has_check(module, *function) || past_wrappers.contains_key(function))
            && module.uses(*function).calls.iter().any(|&callee| unwinds.has_callee(callee))
            && !outermost.contains(function)
    };
    let suspects: Vec<u32> =
        symbols.definitions().map(|(function, _)| function).filter(is_suspect).collect();
    let first = module.defined_functions().start;
    let provenances =
        provenances(&Vec::from_iter(suspects.iter().map(|function| (function - first) as usize)))?;

    for (function, provenance) in suspects.into_iter().zip(provenances) {
        let (body, name) = (module.body(function), symbols.name_of(module, function));
        let unwinding_calls =
            (0..body.instructions.len()).filter(|&at| unwinds.has_call(&body.instructions[at].op));
        let (calls, refusal): (BTreeSet<usize>, Option<(Refused, String)>) = match provenance {
            Provenance::Exempt => continue,
            _ if provenance == Provenance::Lowered || has_check(module, function) => {
                let calls = past_wrappers.remove(&function).unwrap_or_default();
                (calls, Some(refusal_past_wrapper(module, symbols, function, &name)))
            }
            _ if NEVER_LEFT.iter().any(|name| symbols.function(name) == Some(function)) => {
                (unwinding_calls.collect(), Some((Refused::All, name)))
            }
            Provenance::WithoutHandlers => {
                let sequels = Sequels::new(&body, symbols);
                (unwinding_calls.filter(|&at| sequels.of(at) != Sequel::Returns).collect(), None)
            }
            _ => (unwinding_calls.collect(), Some((Refused::Exceptions, name))),
        };
        if !calls.is_empty() {
            let stack_pointer = symbols.require_stack_pointer()?;
            let hook = refusal.map(|(refused, text)| {
                add_hook(module, refused, &text, (stop, flag, stack_pointer))
            });
            checks::add(
                module,
                function,
                body,
                &calls,
                flag,
                Exit { hook, stack_pointer: Some(stack_pointer) },
            )?;
        }
    }
    Ok(())
}

/// The compiler has dropped the handlers of such a call, and the way back to the function's setjmps.
fn refusal_past_wrapper(
    module: &Module,
    symbols: &Symbols,
    function: u32,
    name: &str,
) -> (Refused, String) {
    let has_handlers = symbols
        .active_handlers
        .is_some_and(|global| module.uses(function).writes.contains(&global));
    let text = abi::described(&format!(
        "`{name}`, whose compiler could not see that --wrap makes its callee unwind; if it is yours, \
         compile it at -O0"
    ));
    (if has_handlers { Refused::All } else { Refused::Exceptions }, text)
}

fn add_hook(
    module: &mut Module,
    refused: Refused,
    text: &str,
    (stop, flag, stack_pointer): (u32, u32, u32),
) -> u32 {
    let mut hook = Function::new([]);
    let code = &mut hook.instructions();
    if refused == Refused::Exceptions {
        code.global_get(flag).i32_const(abi::LONGJMP_TAG).i32_and().br_if(0);
    }
    complaint::pass(code, text, stop, stack_pointer).unreachable().end();
    module.add_function("wasmlower.stop", Signature::default(), hook)
}

/// The functions that no frame of the program's can be beyond.
fn outermost(module: &Module, symbols: &Symbols, graph: &CallGraph) -> HashSet<u32> {
    let entries = symbols.definitions().filter(|(_, definition)| {
        definition.provider == Provider::Linker
            || ENTRY_POINTS.iter().any(|name| definition.symbol == *name)
    });
    let mut functions: HashSet<u32> = entries.map(|(function, _)| function).collect();
    module.functions_with_addresses().iter().for_each(|function| _ = functions.remove(function));
    loop {
        let is_called_from_within =
            |&function: &u32| graph.callers_of(function).any(|f| !functions.contains(&f));
        let inner: HashSet<u32> = functions.iter().copied().filter(is_called_from_within).collect();
        if inner.is_empty() {
            return functions;
        }
        functions = &functions - &inner;
    }
}
