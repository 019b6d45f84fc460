//! Runs the jobs of a command in the driver's place, and does around them what the driver would.

use std::collections::HashSet;
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use crate::command_line;
use crate::driver::Answer;
use crate::job::Job;
use crate::process::{self, Status};

/// As in the driver, a failure stops only the jobs that need its output.
pub(crate) fn run(
    command: &[BString],
    answer: &Answer,
    mut run_job: impl FnMut(&Job) -> Result<Status>,
) -> Result<Status> {
    // The driver itself writes the entries of a compilation database, but not under -###.
    if ["-MJ", "-gen-cdb-fragment-path"].iter().any(|o| command_line::has_joined(command, o)) {
        let command = command_line::with_options(command, &["-fdriver-only".into()]);
        process::capture(&command, Stdio::null())?;
    }
    if let Some(directory) = command_line::value(command, "-working-directory") {
        env::set_current_dir(words::as_path(directory))
            .with_context(|| format!("cannot enter {}", directory.as_bstr()))?;
    }

    let mut overall = answer.show(command)?;
    let mut missing: HashSet<&[u8]> = HashSet::new();
    for job in &answer.jobs {
        if job.0.iter().any(|word| missing.contains(word.as_slice())) {
            missing.extend(job.output());
            continue;
        }
        let status = run_job(job)?;
        if !status.is_success() {
            missing.extend(job.output().filter(|&output| output != b"-"));
            remove_output(job)?;
            if !job.is_clangs() {
                report_tool(&command[0], job, status);
            }
        }
        overall = overall.and(status);
    }
    Ok(overall)
}

/// So that a file from an earlier build is not taken for the result of a job that failed.
pub(crate) fn remove_output(job: &Job) -> Result<()> {
    let output = job.output().filter(|&output| output != b"-").map(words::as_path);
    // A link such as /dev/stdout is not ours to remove.
    if let Some(stale) = output.filter(|path| path.is_file() && !path.is_symlink()) {
        fs::remove_file(stale).with_context(|| format!("cannot remove {}", stale.display()))?;
    }
    Ok(())
}

/// Build systems and editors look for the driver's words.
fn report_tool(compiler: &[u8], job: &Job, Status(code): Status) {
    let name = words::file_name(compiler);
    let tool = if job.0[0].ends_with(b"as") { "assembler" } else { "linker" };
    eprintln!(
        "{name}: error: {tool} command failed with exit code {code} (use -v to see invocation)"
    );
}
