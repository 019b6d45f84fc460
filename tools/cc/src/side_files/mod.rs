//! The files that a job writes beside its output.
//!
//! Most are the work of one half: the preprocessor lists the dependencies, and LLVM's passes write the
//! coverage notes. A few have a part from each half, so each writes a file of its own and we join
//! those. Any further run of the user's compiler must leave all of them alone.

mod statistics;
mod time_trace;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use crate::command_line::{self, Argument};
use crate::job::Job;

const TIME_TRACE: &str = "-ftime-trace";
const STATISTICS: &str = "-stats-file";
const DIAGNOSTICS: &str = "-serialize-diagnostic-file";
const OF_BOTH_HALVES: [&str; 3] = [TIME_TRACE, STATISTICS, DIAGNOSTICS];

/// Either one half writes these, or the back end's is complete, or each half appends to them.
const OTHERS: [&str; 13] = [
    "-coverage-notes-file",
    "-dependency-dot",
    "-dependency-file",
    "-diagnostic-log-file",
    "-fmodule-output",
    "-fthin-link-bitcode",
    "-header-include-file",
    "-index-store-path",
    "-module-dependency-dir",
    "-opt-record-file",
    "-split-dwarf-output",
    "-stack-usage-file",
    "--symbol-graph-dir",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Run {
    Front,
    Back,
    /// The user's compiler does the whole job, or some other work, for what it has to say.
    Whole,
}

impl Run {
    fn file(self, option: &str, directory: &Path) -> PathBuf {
        directory.join(format!("{self:?}{option}"))
    }
}

pub(crate) fn records_times(job: &Job) -> bool {
    job.value(TIME_TRACE).is_some() || command_line::has_joined(&job.0, "-ftime-report")
}

/// Has `run` write into `directory` the files that it may not write in their own places.
pub(crate) fn apart(job: &Job, run: Run, directory: &Path) -> Job {
    let others = if run == Run::Whole { &OTHERS[..] } else { &[] };
    let redirect = |argument: Argument| -> Vec<BString> {
        let mut options = OF_BOTH_HALVES.iter().chain(others);
        match options.find(|option| command_line::value_in(argument, option).is_some()) {
            Some(option) if argument.len() == 1 => {
                vec![words::joined(&format!("{option}="), &run.file(option, directory))]
            }
            Some(&option) => vec![option.into(), words::from_path(&run.file(option, directory))],
            // A run that is repeated must replace what it wrote. `deliver` does the appending.
            None if argument[0] == "-stats-file-append" => Vec::new(),
            None => argument.to_vec(),
        }
    };
    Job(command_line::arguments(&job.0).flat_map(redirect).collect())
}

pub(crate) fn discarded(job: &Job, directory: &Path) -> Job {
    apart(job, Run::Whole, directory)
}

/// Writes the files of both halves where `job` wants them. The diagnostics are those of `speakers`.
pub(crate) fn deliver(job: &Job, directory: &Path, speakers: &[Run]) -> Result<()> {
    type Join = fn(&[u8], &[u8]) -> Option<Vec<u8>>;
    let halves = &[Run::Front, Run::Back][..];
    let kinds: [(&str, &[Run], Join); 3] = [
        (TIME_TRACE, halves, time_trace::join),
        (STATISTICS, halves, statistics::join),
        (DIAGNOSTICS, speakers, join_diagnostics),
    ];
    for (option, runs, join) in kinds {
        let Some(name) = job.value(option) else { continue };
        let mut parts = runs.iter().flat_map(|run| fs::read(run.file(option, directory)));
        let Some(first) = parts.next() else { continue };
        let joined = parts.try_fold(first, |all, part| join(&all, &part)).with_context(|| {
            format!("cannot join the two halves of {}; leave out {option}", name.as_bstr())
        })?;
        let appends = option == STATISTICS && job.has("-stats-file-append");
        let mut options = File::options();
        options.create(true).write(true).append(appends).truncate(!appends);
        let path = if name == b"-" { Path::new("/dev/stdout") } else { words::as_path(name) };
        // For clang too, this is no reason to fail.
        if let Err(error) = options.open(path).and_then(|mut file| file.write_all(&joined)) {
            eprintln!("wasmlower-cc: warning: cannot write {}: {error}", name.as_bstr());
        }
    }
    Ok(())
}

/// After its mark, such a file is a series of blocks. A later block may give a new meaning to the
/// number of a file or a flag, and readers resolve those as they go.
fn join_diagnostics(first: &[u8], second: &[u8]) -> Option<Vec<u8>> {
    Some([first, second.strip_prefix(b"DIAG")?].concat())
}
