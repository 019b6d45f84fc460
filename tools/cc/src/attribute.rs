//! `user_fiber_suspendpoint`, which only the plugin can teach to clang. Here it is a macro.

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::job::Job;
use crate::process::Outcome;
use crate::settings::Settings;
use crate::source::Source;

const NAME: &str = "user_fiber_suspendpoint";

/// Runs a job that reads `source`, with the attribute defined as the annotation that it stands for. Also
/// tells whether the source may call a suspend point of which its IR has no trace.
pub(crate) fn parse(source: &Source, job: &Job, settings: &Settings) -> Result<(Outcome, bool)> {
    let define = |name: &str| BString::from(format!(r#"-D{name}=annotate("{NAME}")"#));
    let mut outcome =
        source.run(&job.with_flags(&[define(NAME), define(&format!("__{NAME}__"))]))?;
    // The macro breaks `__has_attribute` of that name. A file that asks compiles without it, and so
    // loses its marks.
    let asks = !outcome.status.is_success() && outcome.diagnostics.contains_str(NAME);
    if asks {
        outcome = source.run(job)?;
    }
    let needs_marks = settings.needs_suspend_points() && !source.job.is_for_wasm();
    Ok((outcome, needs_marks && (asks || may_hide_marks(source))))
}

/// In C++ the IR lacks the mark of a virtual method that another file defines. In preprocessed text it
/// lacks all, as clang expands no macro there.
fn may_hide_marks(source: &Source) -> bool {
    let language = source.job.language();
    let may_hide = language.contains_str("c++") || language == "pcm" || source.is_preprocessed();
    may_hide && source.text().is_none_or(|text| text.contains_str(NAME))
}
