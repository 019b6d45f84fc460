//! `user_fiber_suspendpoint`, which only the plugin can teach to clang. Here it is a macro.

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::job::Job;
use crate::process::Outcome;
use crate::settings::Settings;
use crate::source::Source;

const NAME: &str = "user_fiber_suspendpoint";

/// Runs a job that reads `source`, with the attribute defined as the annotation that it stands for.
pub(crate) fn parse(source: &Source, job: &Job, settings: &Settings) -> Result<Outcome> {
    let (outcome, was_defined) = run(source, job)?;
    if !was_defined && outcome.status.is_success() && settings.needs_suspend_points() {
        eprintln!(
            "wasmlower-cc: warning: {}: __has_attribute({NAME}) is false here, so suspend points may \
             go unmarked; mark them with WASMLOWER_SUSPENDPOINT, or use --use=fibers",
            job.source()
        );
    }
    Ok(outcome)
}

/// As [`parse`], without repeating its warning.
pub(crate) fn parse_again(source: &Source, job: &Job) -> Result<Outcome> {
    Ok(run(source, job)?.0)
}

/// Also tells whether the source would have the macro.
fn run(source: &Source, job: &Job) -> Result<(Outcome, bool)> {
    let define = |name: &str| BString::from(format!(r#"-D{name}=annotate("{NAME}")"#));
    let outcome = source.run(&job.with_flags(&[define(NAME), define(&format!("__{NAME}__"))]))?;
    if outcome.status.is_success() || !outcome.diagnostics.contains_str(NAME) {
        return Ok((outcome, true));
    }
    // The macro breaks `__has_attribute` of that name. A file that asks compiles without it.
    Ok((source.run(job)?, false))
}

/// Whether the source may call a suspend point of which its IR has no trace. In C++ that is a virtual
/// method that another file defines. In preprocessed text it is any, as clang expands no macro there.
pub(crate) fn may_be_hidden(source: &Source, settings: &Settings) -> bool {
    let language = source.job.language();
    let may_hide = language.contains_str("c++") || language == "pcm" || source.is_preprocessed();
    may_hide
        && settings.needs_suspend_points()
        && !source.job.is_for_wasm()
        && source.text().is_none_or(|text| text.contains_str(NAME))
}
