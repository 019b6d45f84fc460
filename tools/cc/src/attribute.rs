//! `user_fiber_suspendpoint`, which only the plugin can teach to clang. Here it is a macro.

use std::fs;

use anyhow::Result;
use bstr::ByteSlice;

use crate::job::Job;
use crate::process::{self, Outcome};
use crate::settings::Settings;

const NAME: &str = "user_fiber_suspendpoint";
/// Gives the annotation that the attribute stands for.
const MACRO: &str = r#"-Duser_fiber_suspendpoint=annotate("user_fiber_suspendpoint")"#;

/// Runs a job that reads a source, with the attribute defined.
pub(crate) fn parse(job: &Job, settings: &Settings) -> Result<Outcome> {
    let outcome = process::capture(&job.with_flags(&[MACRO.into()]).0)?;
    if outcome.status.is_success()
        || !outcome.diagnostics.contains_str(NAME)
        || job.reads_standard_input()
    {
        return Ok(outcome);
    }
    // The macro breaks `__has_attribute` of that name. A file that asks compiles without it.
    let outcome = process::capture(&job.0)?;
    if outcome.status.is_success() && settings.needs_suspend_points() {
        eprintln!(
            "wasmlower-cc: warning: {}: __has_attribute({NAME}) is false here, so suspend points may \
             go unmarked; mark them with WASMLOWER_SUSPENDPOINT, or use --use=fibers",
            job.source()
        );
    }
    Ok(outcome)
}

/// Whether the source may call a suspend point of which its IR has no trace. That is a virtual method
/// that another file defines, so any C++ that has the attribute may.
pub(crate) fn may_be_hidden(job: &Job, settings: &Settings) -> Result<bool> {
    if !settings.needs_suspend_points() || !job.is_cxx() || job.is_for_wasm() {
        return Ok(false);
    }
    if job.reads_standard_input() {
        return Ok(true);
    }
    let text = tempfile::NamedTempFile::new()?;
    // The front end will report any error.
    process::capture(&job.preprocessor(text.path()))?;
    Ok(fs::read(text.path()).is_ok_and(|text| text.contains_str(NAME)))
}
