//! Runs other programs.

use std::io::{Write, stderr};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};

use anyhow::{Context, Result};
use bstr::BString;
use tempfile::NamedTempFile;

/// A longer command line goes into a response file. Linux allows at least 128 KiB, with the
/// environment.
const LONGEST_COMMAND_BYTES: usize = 100_000;
/// These stay out of that file, because they may be the compiler, as in `python -m ziglang cc`.
const LEADING_WORDS: usize = 8;

/// An exit status as a shell reports it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Status(pub(crate) u8);

impl Status {
    pub(crate) const SUCCESS: Self = Self(0);

    pub(crate) fn is_success(self) -> bool {
        self == Self::SUCCESS
    }

    /// The first of the two that is a failure.
    pub(crate) fn and(self, later: Self) -> Self {
        if self.is_success() { later } else { self }
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        Self(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.0.into()
    }
}

/// How a program ended, and what it wrote to standard error.
pub(crate) struct Outcome {
    pub(crate) status: Status,
    pub(crate) diagnostics: Vec<u8>,
}

impl Outcome {
    pub(crate) fn show(self) -> Result<Status> {
        stderr().write_all(&self.diagnostics)?;
        Ok(self.status)
    }
}

/// A running program. It is stopped if it is dropped before it has been waited for.
pub(crate) struct Process {
    child: Child,
    _response_file: Option<NamedTempFile>,
}

impl Process {
    pub(crate) fn start(
        command: &[BString],
        set_up: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let (mut command, mut response_file) = (command.to_vec(), None);
        let bytes: usize = command.iter().map(|word| word.len() + 1).sum();
        if bytes > LONGEST_COMMAND_BYTES && command.len() > LEADING_WORDS {
            let file = response_file.insert(NamedTempFile::new()?);
            file.write_all(&words::quote(&command.split_off(LEADING_WORDS)))?;
            command.push(words::joined("@", file.path()));
        }
        let mut process = Command::new(words::as_path(&command[0]));
        process.args(command[1..].iter().map(|word| words::as_path(word)));
        let child =
            set_up(&mut process).spawn().with_context(|| format!("cannot run `{}`", command[0]))?;
        Ok(Self { child, _response_file: response_file })
    }

    /// Gives the program `input` if its standard input is a pipe. The program must read all of that
    /// before it writes much.
    pub(crate) fn write(&mut self, input: &[u8]) {
        if let Some(pipe) = &mut self.child.stdin {
            // If it has ended without reading, its diagnostics say why.
            _ = pipe.write_all(input);
        }
    }

    /// Gives the program the last of its input, and waits for it.
    pub(crate) fn finish(mut self, input: &[u8]) -> Result<Outcome> {
        self.write(input);
        drop(self.child.stdin.take());
        let mut diagnostics: Vec<u8> = Vec::new();
        if let Some(mut pipe) = self.child.stderr.take() {
            std::io::copy(&mut pipe, &mut diagnostics)?;
        }
        Ok(Outcome { status: self.child.wait()?.into(), diagnostics })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Runs `command` with our own standard streams.
pub(crate) fn run(command: &[BString]) -> Result<Status> {
    Ok(Process::start(command, |process| process)?.finish(&[])?.status)
}

pub(crate) fn capture(command: &[BString]) -> Result<Outcome> {
    Process::start(command, |process| process.stderr(Stdio::piped()))?.finish(&[])
}
