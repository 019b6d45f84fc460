//! Asks a compiler's driver what it would run, by giving it `-###`.

use std::path::Path;
use std::process::Stdio;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::job::Job;
use crate::process::{Outcome, Process};

/// How the lines begin that `-###` and `-v` add, beside the version and the jobs.
const BANNER: [&str; 8] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
    " (in-process)",
];

pub(crate) struct Answer {
    /// `None` if it did not say that it is clang.
    pub(crate) llvm_major: Option<u32>,
    pub(crate) jobs: Vec<Job>,
    /// The driver's own warnings and errors, and with `-v` all that it said.
    pub(crate) outcome: Outcome,
}

/// The driver will name its temporary files in `directory`.
pub(crate) fn ask(command: &[BString], directory: &Path) -> Result<Answer> {
    let process = Process::start(&with_options(command, &["-###".into()]), |process| {
        process.env("TMPDIR", directory);
        process.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped())
    })?;
    let outcome = process.finish(&[])?;
    let mut answer = Answer::parse(&outcome);
    if command.iter().any(|word| word == "-v") {
        answer.outcome = outcome;
    }
    Ok(answer)
}

/// Adds `options` at the end, which is the only place that is surely past the compiler's own words.
pub(crate) fn with_options(command: &[BString], options: &[BString]) -> Vec<BString> {
    let end = command.iter().position(|word| word == "--").unwrap_or(command.len());
    [&command[..end], options, &command[end..]].concat()
}

impl Answer {
    fn parse(said: &Outcome) -> Self {
        let outcome = Outcome { status: said.status, diagnostics: Vec::new() };
        let mut answer = Self { llvm_major: None, jobs: Vec::new(), outcome };
        let mut text = said.diagnostics.as_slice();
        while let Some(line) = text.lines_with_terminator().next() {
            if line.starts_with(b" \"") {
                let mut command: Vec<BString> = Vec::new();
                // A word may have a line break in it.
                while let Some(start) = text.strip_prefix(b" ") {
                    let (word, rest) = words::first_word(start);
                    command.push(word);
                    text = rest;
                }
                answer.jobs.push(Job(command));
                text = text.strip_prefix(b"\n").unwrap_or(text);
                continue;
            }
            text = &text[line.len()..];
            if let Some(major) = major_in(line) {
                answer.llvm_major = Some(major);
            } else if !BANNER.iter().any(|start| line.starts_with_str(start)) {
                answer.outcome.diagnostics.extend(line);
            }
        }
        answer
    }
}

fn major_in(line: &[u8]) -> Option<u32> {
    let (_, version) = line.split_once_str("clang version ")?;
    version.split_once_str(".")?.0.to_str().ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Status;

    #[test]
    fn tells_jobs_from_diagnostics() {
        let text = "Some clang version 21.1.0git (x)\nTarget: wasm32\nclang: warning: unused\n \
                    (in-process)\n \"/a b/clang\" \"-cc1\" \"-D\" \"A=\\\"\n \\\"\\$\"\n \"ld\"\n";
        let answer = Answer::parse(&Outcome { status: Status::SUCCESS, diagnostics: text.into() });
        assert_eq!(answer.llvm_major, Some(21));
        assert_eq!(answer.outcome.diagnostics.as_bstr(), "clang: warning: unused\n");
        let jobs: Vec<&[BString]> = answer.jobs.iter().map(|job| &job.0[..]).collect();
        assert_eq!(jobs, [&["/a b/clang", "-cc1", "-D", "A=\"\n \"$"][..], &["ld"]]);
    }
}
