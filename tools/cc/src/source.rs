//! The source of a job, which the user's compiler may have to read several times.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::job::Job;
use crate::process::{self, Outcome};
use crate::{command_line, overlay, side_files};

/// With one of these, declarations may come from a module, of which preprocessing shows nothing.
const IMPORTING: [&str; 2] = ["-fmodule-file=", "-fprebuilt-module-path="];

pub(crate) struct Source<'a> {
    pub(crate) job: &'a Job,
    /// For temporary files.
    pub(crate) directory: &'a Path,
    /// The main file, or our copy of it.
    file: PathBuf,
    /// What makes the compiler read our copies.
    flags: Vec<BString>,
    text: OnceCell<Option<Vec<u8>>>,
}

impl<'a> Source<'a> {
    /// Copies the inputs that are pipes, because a second reader would find them empty.
    pub(crate) fn keep(job: &'a Job, directory: &'a Path) -> Result<Self> {
        let mut file = words::as_path(job.source()).to_owned();
        if job.source() == "-" {
            file = directory.join("input");
            io::copy(&mut io::stdin(), &mut File::create(&file)?)?;
        }
        let included = command_line::arguments(&job.0).flat_map(|argument| {
            ["-include", "-imacros"].map(|option| command_line::value_in(argument, option))
        });
        let mut copies: Vec<(&[u8], PathBuf)> = Vec::new();
        for name in included.flatten().chain([job.source().as_slice()]).filter(|n| is_pipe(n)) {
            let copy = directory.join(format!("input-{}", copies.len()));
            io::copy(&mut File::open(words::as_path(name))?, &mut File::create(&copy)?)?;
            if name == job.source() {
                file.clone_from(&copy);
            }
            copies.push((name, copy));
        }
        let mut flags: Vec<BString> = Vec::new();
        if !copies.is_empty() {
            flags.extend(overlay::write(job, &copies, &directory.join("inputs.yaml"))?);
        }
        Ok(Self { job, directory, file, flags, text: OnceCell::new() })
    }

    /// Runs a job of the user's compiler that was made from this source's.
    pub(crate) fn run(&self, job: &Job) -> Result<Outcome> {
        let is_piped = self.job.source() == "-";
        let input = if is_piped { File::open(&self.file)?.into() } else { Stdio::inherit() };
        process::capture(&job.with_last_flags(&self.flags).0, input)
    }

    pub(crate) fn is_preprocessed(&self) -> bool {
        self.job.language().ends_with(b"cpp-output")
    }

    /// All that the compiler parses, or `None` if we cannot see all of it.
    pub(crate) fn text(&self) -> Option<&[u8]> {
        self.text.get_or_init(|| self.preprocess()).as_deref()
    }

    fn preprocess(&self) -> Option<Vec<u8>> {
        let job = self.job;
        if job.language() == "ir" {
            return Some(Vec::new());
        }
        let imports = IMPORTING.iter().any(|start| command_line::has_joined(&job.0, start));
        if imports || job.has("-fmodules") || job.language() == "pcm" {
            return None;
        }
        let text = self.directory.join("text");
        let outcome = self.run(&side_files::discarded(job, self.directory).preprocessor(&text));
        fs::read(text).ok().filter(|_| outcome.is_ok_and(|outcome| outcome.status.is_success()))
    }

    /// What clang calls the module. Sanitizers and `-fstack-usage` record that.
    pub(crate) fn module_name(&self) -> BString {
        self.name_in_line_marker().unwrap_or_else(|| self.job.source().clone())
    }

    /// Preprocessed text begins with the name of its original, as in `# 1 "a.c"`.
    fn name_in_line_marker(&self) -> Option<BString> {
        const LONGEST_MARKER_BYTES: u64 = 1 << 15;
        let file = File::open(&self.file).ok().filter(|_| self.is_preprocessed())?;
        let line = BufReader::new(file.take(LONGEST_MARKER_BYTES)).split(b'\n').next()?.ok()?;
        let (number, quoted) = line.strip_prefix(b"# ")?.split_once_str(" \"")?;
        number.iter().all(u8::is_ascii_digit).then(|| unquote(quoted))?
    }
}

fn is_pipe(name: &[u8]) -> bool {
    let kind = fs::metadata(words::as_path(name));
    name != b"/dev/null" && name != b"-" && kind.is_ok_and(|kind| !kind.is_file() && !kind.is_dir())
}

/// Reads a C string as far as its closing quote.
fn unquote(mut text: &[u8]) -> Option<BString> {
    let mut bytes = BString::default();
    loop {
        let (byte, rest) = match text {
            [b'"', ..] => return Some(bytes),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                ((high & 7) << 6 | (middle & 7) << 3 | low & 7, rest)
            }
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return None,
        };
        bytes.push(byte);
        text = rest;
    }
}
