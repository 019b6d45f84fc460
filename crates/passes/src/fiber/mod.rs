//! `fiber-suspend-split`: keeps thread-locals correct when a fiber resumes on another thread.
//!
//! # The problem
//!
//! A fiber has its own stack. It can *suspend* inside a call, and a scheduler may later resume it
//! on another thread. LLVM assumes that a function runs on one thread from start to end, so it
//! computes a thread-local's address once and reuses it after calls:
//!
//! ```text
//! source:     counter++; yield(); counter++;
//! optimised:  p = &counter; ++*p; yield(); ++*p;    // p is still the old thread's copy
//! ```
//!
//! # The solution
//!
//! The pass runs before the optimiser has merged any addresses, and makes the code compute them
//! again after each call that may suspend. That is any *opaque* call, one whose callee LLVM does not
//! know to be harmless, because inlining can move code that knows nothing of fibers next to a
//! suspend.
//!
//! 1. `marks` finds the suspend points: the functions that the user has marked with
//!    `user_fiber_suspendpoint` or named by `patterns`, and those that `libraries` knows. If the
//!    module has none, the pass stops here, unless `-wasmlower-fiber=all` asks it to treat every
//!    module. Suspend points also enable warnings, but do not limit which accesses are rewritten.
//! 2. `thread` finds the instructions whose result depends on the running thread.
//! 3. `report` warns of what the pass cannot fix, such as a pointer to a thread-local that the
//!    program itself saves, or a lock that it holds. In check-only mode it also lists the accesses
//!    at risk, and the pass stops here.
//! 4. `constants` weakens the `memory` attributes that would let LLVM reuse the result of a
//!    function like `pthread_self` after a suspend.
//! 5. `block_scope` handles a `thread_local` that is declared inside a function, which the new
//!    thread may not have constructed yet.
//! 6. `recompute` gives each access an address that was computed after the last call that may
//!    suspend. `suspends` decides which calls those are.
//! 7. A *strategy*, which the user can choose, keeps LLVM from merging those addresses again:
//!    - `reload`, the default in LLVM's pipelines, computes each with inline assembly, whose result
//!      LLVM must assume to change at any opaque call.
//!    - `accessor` does the same with a call of a helper function. It is in `reload` too.
//!    - `split`, the default when `-passes=` names the pass, moves the accesses that follow a
//!      suspend into separate `noinline` functions. It falls back on `reload` where it cannot.
//! 8. `share` runs later, inside the optimiser, and removes the reloads that have turned out to be
//!    redundant.

mod block_scope;
mod config;
mod constants;
mod libraries;
mod marks;
mod patterns;
mod recompute;
mod reload;
mod report;
mod share;
mod split;
mod suspends;
mod thread;

use once_cell::unsync::Lazy;
use wasmlower_ir::{Checkpoint, Function, Module, Value};

pub(crate) use self::config::{CHECKS, SCOPES, STRATEGIES};
pub use self::config::{Options, Scope, Severity, Strategy};
pub(crate) use self::share::run as share_reloads;

use self::config::Config;
use self::marks::Marks;
use self::patterns::Patterns;
use self::reload::Reloader;
use self::suspends::{Doubt, Suspends};
use self::thread::Sources;
use crate::diagnostic::{Refusal, Reporter};
use crate::request::Request;

/// The module flag that says that the pass has rewritten this code. In the linker, the flag turns
/// on `all`.
const TREATED: &str = "wasmlower.fibers";

pub(crate) fn run(
    module: Module,
    options: &Options,
    request: &Request,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    let Some(mut config) = Config::resolve(request, options)? else { return Ok(()) };
    let marks = Marks::find(module, &Patterns::read(&config.suspend_names)?);
    let was_treated = module.flag(TREATED).is_some();
    config.all |= was_treated && config.is_linking;
    config.all |= options.on_wasi_threads && module.triple().ends_with("-threads");
    let levels = report::Levels::read(module, &options.warnings)?;
    if marks.is_empty() && !config.all {
        return Ok(());
    }

    let sources = Sources::find(module);
    let report = report::Report {
        module,
        config: &config,
        levels: &levels,
        marks: &marks,
        sources: &sources,
        was_treated,
    };
    if let Some(severity) = config.check {
        return report.check(severity, reporter);
    }
    report.warn(reporter)?;

    let start = Checkpoint::now();
    marks.record(module);
    levels.record(module);
    constants::weaken(module, &marks);
    rewrite(module, &sources.functions_to_rewrite(module), &config, &marks, reporter);
    if !was_treated && (start.was_edited_since() || !marks.is_empty() || module.is_for_lto()) {
        module.set_flag(TREATED);
    }
    Ok(())
}

pub(crate) fn has_reloads(function: Function) -> bool {
    function.module().flag(TREATED).is_some() && function.calls().any(reload::is_reload)
}

fn rewrite(
    module: Module,
    functions: &[Function],
    config: &Config,
    marks: &Marks,
    reporter: &Reporter,
) {
    if functions.is_empty() {
        return;
    }
    // The steps below need instructions to use each thread-local directly, and not through a
    // constant expression.
    module.thread_locals().for_each(Value::expand_constant_users);
    block_scope::protect(module, functions);
    let suspends = Lazy::new(|| Suspends::infer(module, marks, Doubt::Opaque));
    let mut reloader = Reloader::new(module, config);
    for &function in functions {
        if config.strategy != Strategy::Split || !split::run(function, &suspends, reporter) {
            recompute::run(function, suspends::is_opaque);
            reloader.run(function, reporter);
        }
    }
    if config.strategy == Strategy::Split {
        split::hide_private_variables(module);
    }
}
