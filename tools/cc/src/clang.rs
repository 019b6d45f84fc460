//! clang's own driver, which lists every job of a command, the link included.

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::driver::{self, Answer};
use crate::job::Job;
use crate::process::{self, Status};
use crate::settings::{self, Settings};
use crate::{split, zig};

/// Returns `None` if the compiler turns out to have another driver.
pub(crate) fn run(command: &[BString], settings: &Settings) -> Result<Option<Status>> {
    let directory = tempfile::tempdir()?;
    let configured_with = |flags: &[BString]| -> Result<Vec<BString>> {
        Ok(driver::with_options(command, &[settings::as_config(flags, directory.path())?]))
    };
    let mut configured = configured_with(&settings.compile)?;
    let mut answer = driver::ask(&configured, directory.path())?;
    if answer.jobs.iter().any(zig::is_author_of) {
        return Ok(None);
    }
    let Some(major) = answer.llvm_major else {
        // An answer to `--version` or a like question has no banner.
        let only_warns = answer.outcome.diagnostics.lines().all(|l| l.contains_str("warning: "));
        let is_question = answer.outcome.status.is_success() && only_warns;
        return is_question.then(|| process::run(command)).transpose();
    };
    if answer.jobs.is_empty() && answer.outcome.status.is_success() {
        return process::run(command).map(Some);
    }

    // Libraries would make the driver link even where the user gave it nothing to link.
    if !settings.link.is_empty() && answer.jobs.last().is_some_and(|job| !job.is_clangs()) {
        // From clang 20, this mark puts a library after the user's, as our config files do.
        let place = |flag: &BString| match flag.starts_with(b"-l") && major >= 20 {
            true => [b"$", flag.as_slice()].concat().into(),
            false => flag.clone(),
        };
        let link: Vec<BString> = settings.link.iter().map(place).collect();
        configured = configured_with(&[&settings.compile[..], &link].concat())?;
        answer = driver::ask(&configured, directory.path())?;
    }
    // After an error of its own, the driver starts no job.
    let is_ours = |job: &Job| job.generates_code() || job.precompiles();
    if !answer.outcome.status.is_success() || !answer.jobs.iter().any(is_ours) {
        return process::run(&configured).map(Some);
    }
    // The driver itself writes the entries of a compilation database, but not under -###.
    if command.iter().any(|word| word.starts_with(b"-MJ") || word == "-gen-cdb-fragment-path") {
        process::capture(&driver::with_options(command, &["-fdriver-only".into()]))?;
    }
    run_jobs(&command[0], answer, major, settings).map(Some)
}

/// As in the driver, a failure stops only the jobs that need its output.
fn run_jobs(compiler: &[u8], answer: Answer, major: u32, settings: &Settings) -> Result<Status> {
    let mut overall = answer.outcome.show()?;
    let mut missing: Vec<&BString> = Vec::new();
    for (index, job) in answer.jobs.iter().enumerate() {
        if missing.iter().any(|file| job.has(file)) {
            missing.extend(job.output());
            continue;
        }
        let status = if job.generates_code() {
            split::run(job, major, settings)
        } else if job.precompiles() {
            split::precompile(job, major, settings)
        } else {
            process::run(&job.0)
        }?;
        if !status.is_success() {
            missing.extend(job.output());
            if !job.is_clangs() {
                let is_link = index + 1 == answer.jobs.len() && !job.0[0].ends_with(b"as");
                report_tool(compiler, if is_link { "linker" } else { "assembler" }, status);
            }
        }
        overall = overall.and(status);
    }
    Ok(overall)
}

/// Build systems and editors look for the driver's words.
fn report_tool(compiler: &[u8], tool: &str, Status(code): Status) {
    let name = words::file_name(compiler);
    eprintln!(
        "{name}: error: {tool} command failed with exit code {code} (use -v to see invocation)"
    );
}
