//! `fiber-suspend-split`: thread-locals stay right when a fiber resumes on another thread.
//!
//! LLVM takes the running thread for a constant of each function, so it computes a thread-local's
//! address once and keeps it across calls. We run before it has done so. `recompute` gives each
//! access an address with no call in between, and a strategy keeps LLVM from merging them again:
//! `reload` hides them in a form that any call may change, and `split` puts those on either side
//! of a call in different functions.
//!
//! All accesses in the module are treated, and any opaque call is taken to suspend, because
//! inlining brings together code that knows nothing of fibers. Marks decide only whether the module
//! is treated at all, and what is reported.

mod block_scope;
mod config;
mod constants;
mod marks;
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
use self::reload::Reloader;
use self::suspends::{Doubt, Suspends};
use self::thread::Sources;
use crate::diagnostic::{Refusal, Reporter};
use crate::request::Request;

/// The module flag of code that has been through the pass. In the linker it stands for `all`.
const TREATED: &str = "wasmlower.fibers";

pub(crate) fn run(
    module: Module,
    options: &Options,
    request: &Request,
    reporter: &Reporter,
) -> Result<(), Refusal> {
    let Some(mut config) = Config::resolve(request, options)? else { return Ok(()) };
    let marks = Marks::find(module, &config.suspend_names);
    let was_treated = module.flag(TREATED).is_some();
    config.all |= was_treated && config.is_linking;
    if marks.is_empty() && !config.all {
        return Ok(());
    }

    let sources = Sources::find(module);
    let report =
        report::Report { module, config: &config, marks: &marks, sources: &sources, was_treated };
    if let Some(severity) = config.check {
        return report.check(severity, reporter);
    }
    report.warn(reporter);

    let start = Checkpoint::now();
    marks.record(module);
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
    // So that they use each thread-local directly, and not inside a constant expression.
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
