//! Asks a compiler's driver what it would run, by giving it `-###`.

use std::io::{Write, stderr};
use std::path::Path;
use std::process::Stdio;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::command_line;
use crate::job::Job;
use crate::process::{self, Outcome, Process, Status};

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
    pub(crate) status: Status,
    /// `None` if it did not say that it is clang.
    pub(crate) llvm_major: Option<u32>,
    pub(crate) jobs: Vec<Job>,
    /// The driver's own warnings and errors.
    pub(crate) diagnostics: Vec<u8>,
    /// Whether it printed something, as it does for `--version` or `-print-file-name`.
    pub(crate) is_to_question: bool,
    banner: Vec<u8>,
}

/// The driver will name its temporary files in `directory`, which is needed if the jobs are to run.
pub(crate) fn ask(command: &[BString], directory: Option<&Path>) -> Result<Answer> {
    let command = command_line::with_options(command, &["-###".into()]);
    let process = Process::start(&command, |process| {
        process::with_pipes(process, Stdio::null()).envs(directory.map(|path| ("TMPDIR", path)))
    })?;
    Ok(Answer::parse(&process.finish(&[])?))
}

impl Answer {
    /// The triple in its full form, as in `wasm32-unknown-wasip1`.
    pub(crate) fn target(&self) -> Option<&str> {
        self.banner.lines().find_map(|line| line.strip_prefix(b"Target: ")?.to_str().ok())
    }

    /// Whether a program other than the compiler has the last word, as a linker does.
    pub(crate) fn links(&self) -> bool {
        self.jobs.last().is_some_and(|job| !job.is_clangs())
    }

    /// Prints what the driver itself would have printed for `command`.
    pub(crate) fn show(&self, command: &[BString]) -> Result<Status> {
        let mut text = self.diagnostics.clone();
        if ["-v", "-###"].into_iter().any(|option| command_line::has(command, option)) {
            text.splice(..0, self.banner.iter().copied());
            text.extend(self.jobs.iter().flat_map(spell));
        }
        stderr().write_all(&text)?;
        Ok(self.status)
    }

    fn parse(said: &Outcome) -> Self {
        let mut answer = Self {
            status: said.status,
            llvm_major: None,
            jobs: Vec::new(),
            diagnostics: Vec::new(),
            is_to_question: !said.output.is_empty(),
            banner: Vec::new(),
        };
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
            let major = major_in(line).filter(|_| answer.llvm_major.is_none());
            answer.llvm_major = answer.llvm_major.or(major);
            if major.is_some() || BANNER.iter().any(|start| line.starts_with_str(start)) {
                answer.banner.extend(line);
            } else {
                answer.diagnostics.extend(line);
            }
        }
        answer
    }
}

fn spell(job: &Job) -> Vec<u8> {
    let escape =
        |word: &BString| word.replace("\\", "\\\\").replace("\"", "\\\"").replace("$", "\\$");
    let words = job.0.iter().flat_map(|word| [b" \"", &escape(word)[..], b"\""].concat());
    words.chain(*b"\n").collect()
}

fn major_in(line: &[u8]) -> Option<u32> {
    let (_, version) = line.split_once_str("clang version ")?;
    version.split_once_str(".")?.0.to_str().ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_jobs_from_diagnostics() {
        let text = "Some clang version 21.1.0git (x)\nTarget: wasm32\nclang: warning: unused\n \
                    (in-process)\n \"/a b/clang\" \"-cc1\" \"-D\" \"A=\\\"\n \\\"\\$\"\n \"ld\"\n";
        let answer = Answer::parse(&Outcome {
            status: Status::SUCCESS,
            output: Vec::new(),
            diagnostics: text.into(),
        });
        assert_eq!((answer.llvm_major, answer.target()), (Some(21), Some("wasm32")));
        assert_eq!(answer.diagnostics.as_bstr(), "clang: warning: unused\n");
        let jobs: Vec<&[BString]> = answer.jobs.iter().map(|job| &job.0[..]).collect();
        assert_eq!(jobs, [&["/a b/clang", "-cc1", "-D", "A=\"\n \"$"][..], &["ld"]]);
    }
}
