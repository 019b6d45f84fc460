//! clang's own driver, which lists every job of a command, the link included.

use std::collections::HashSet;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::job::Job;
use crate::process::{self, Status};
use crate::settings::{self, Settings};
use crate::{command_line, driver, schedule, split, zig};

/// Returns `None` if the compiler turns out to have another driver.
pub(crate) fn run(command: &[BString], settings: &Settings) -> Result<Option<Status>> {
    let directory = process::temporary_directory()?;
    let configured_with = |flags: &[BString]| -> Result<Vec<BString>> {
        Ok(command_line::with_options(command, &[settings::as_config(flags, directory.path())?]))
    };
    let mut configured = configured_with(&settings.compile)?;
    let mut answer = driver::ask(&configured, Some(directory.path()))?;
    if answer.jobs.iter().any(zig::is_author_of) {
        return Ok(None);
    }
    let Some(major) = answer.llvm_major else {
        // An answer to `--version` or a like question has no banner.
        let only_warns = answer.diagnostics.lines().all(|l| l.contains_str("warning: "));
        let is_question = answer.status.is_success() && only_warns;
        return is_question.then(|| process::run(command)).transpose();
    };
    if answer.jobs.is_empty() && answer.status.is_success() {
        return process::run(command).map(Some);
    }

    // Libraries would make the driver link even where the user gave it nothing to link.
    if !settings.link.is_empty() && answer.links() {
        // From clang 20, this mark puts a library after the user's, as our config files do.
        let place = |flag: &BString| match flag.starts_with(b"-l") && major >= 20 {
            true => [b"$", flag.as_slice()].concat().into(),
            false => flag.clone(),
        };
        let link: Vec<BString> = settings.link.iter().map(place).collect();
        configured = configured_with(&[&settings.compile[..], &link].concat())?;
        answer = driver::ask(&configured, Some(directory.path()))?;
    }
    // After an error of its own, the driver starts no job.
    let is_ours = |job: &Job| job.generates_code() || job.only_parses();
    if !answer.status.is_success() || !answer.jobs.iter().any(is_ours) {
        return process::run(&configured).map(Some);
    }

    // Under -save-temps, one job parses the source and another generates code from its output.
    let mut hiding: HashSet<BString> = HashSet::new();
    let run = |job: &Job| {
        if job.generates_code() {
            split::run(job, major, hiding.contains(job.source()), settings)
        } else if job.only_parses() {
            let (status, hides_suspend_points) = split::parse(job, major, settings)?;
            hiding.extend(job.output().filter(|_| hides_suspend_points).map(BString::from));
            Ok(status)
        } else {
            process::run(&job.0)
        }
    };
    schedule::run(command, &answer, run).map(Some)
}
