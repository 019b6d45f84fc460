//! Runs other programs.

use std::io::{IsTerminal, Read, Write, stderr, stdout};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::{env, fs, io, thread};

use anyhow::{Context, Result};
use bstr::BString;
use tempfile::TempDir;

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

/// How a program ended, and what it wrote to those of its streams that were pipes.
pub(crate) struct Outcome {
    pub(crate) status: Status,
    pub(crate) output: Vec<u8>,
    pub(crate) diagnostics: Vec<u8>,
}

impl Outcome {
    pub(crate) fn show(self) -> Result<Status> {
        stderr().write_all(&self.diagnostics)?;
        stdout().write_all(&self.output).and_then(|()| stdout().flush())?;
        Ok(self.status)
    }
}

/// A running program. It is stopped if it is dropped before it has been waited for.
pub(crate) struct Process {
    child: Child,
    _response_file: Option<TempDir>,
}

impl Process {
    pub(crate) fn start(
        command: &[BString],
        set_up: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Result<Self> {
        let (mut process, response_file) = prepare(command)?;
        let child = set_up(&mut process).spawn().with_context(|| cannot_run(command))?;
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
        let (output, diagnostics) = (self.child.stdout.take(), self.child.stderr.take());
        // The program may fill either pipe while we wait on the other.
        let (output, diagnostics) = thread::scope(|scope| {
            let output = scope.spawn(|| read_all(output));
            let diagnostics = read_all(diagnostics);
            (output.join().expect("reading does not panic"), diagnostics)
        });
        Ok(Outcome {
            status: self.child.wait()?.into(),
            output: output?,
            diagnostics: diagnostics?,
        })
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

/// Runs `command` in place of this process, so that signals reach it, unless a response file has to
/// be removed afterwards.
pub(crate) fn hand_over(
    command: &[BString],
    set_up: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Status> {
    match prepare(command)? {
        (mut process, None) => Err(set_up(&mut process).exec()),
        (mut process, Some(_response_file)) => set_up(&mut process).status().map(Status::from),
    }
    .with_context(|| cannot_run(command))
}

pub(crate) fn capture(command: &[BString], input: Stdio) -> Result<Outcome> {
    Process::start(command, |process| with_pipes(process, input))?.finish(&[])
}

pub(crate) fn with_pipes(process: &mut Command, input: Stdio) -> &mut Command {
    process.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped())
}

/// A driver that writes to our pipe turns colours off, unless it has this flag.
pub(crate) fn colour_flag() -> Option<BString> {
    let is_wanted = stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
    is_wanted.then(|| "-fcolor-diagnostics".into())
}

pub(crate) fn temporary_directory() -> Result<TempDir> {
    tempfile::tempdir().context("cannot make a temporary directory; set TMPDIR to a writable one")
}

/// Also returns the directory of the response file, if the command needs one.
fn prepare(command: &[BString]) -> Result<(Command, Option<TempDir>)> {
    let (mut command, mut directory) = (command.to_vec(), None);
    let bytes: usize = command.iter().map(|word| word.len() + 1).sum();
    if bytes > LONGEST_COMMAND_BYTES && command.len() > LEADING_WORDS {
        let file = directory.insert(temporary_directory()?).path().join("arguments");
        fs::write(&file, words::quote(&command.split_off(LEADING_WORDS)))?;
        command.push(words::joined("@", &file));
    }
    let mut process = Command::new(words::as_path(&command[0]));
    process.args(command[1..].iter().map(|word| words::as_path(word)));
    Ok((process, directory))
}

fn cannot_run(command: &[BString]) -> String {
    format!("cannot run `{}`", command[0])
}

fn read_all(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes: Vec<u8> = Vec::new();
    pipe.map(|mut pipe| pipe.read_to_end(&mut bytes)).transpose()?;
    Ok(bytes)
}
