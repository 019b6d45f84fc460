//! Runs a job in two halves: the front end of the user's compiler, and our clang's passes and backend.

use std::path::PathBuf;
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bstr::ByteSlice;

use crate::job::Job;
use crate::process::{self, Outcome, Process, Status};
use crate::settings::Settings;
use crate::{attribute, upgrade};

/// The build sets both. Cargo alone makes a launcher that has no tree to work in.
pub(crate) const LLVM_MAJOR: &str = match option_env!("WASMLOWER_LLVM_MAJOR") {
    Some(major) => major,
    None => "0",
};
const CLANG: Option<&str> = option_env!("WASMLOWER_CLANG");

const BITCODE_START: &[u8] = b"BC";

/// Each of the plugin's diagnostics has one of these in it.
const OUR_NAMES: [&str; 4] =
    ["wasmlower", "wasm-lower-em-ehsjlj", "coro-frame-entry-fixup", "fiber-suspend-split"];

/// `their_major` is the version of the LLVM in the user's compiler.
pub(crate) fn run(job: &Job, their_major: u32, settings: &Settings) -> Result<Status> {
    check_versions(job, their_major)?;
    let job = &guarded(job, their_major)?;
    let status = compile(job, their_major, settings)?.show()?;
    // As the driver does, so that an object from an earlier build is not taken for this one's.
    let output = job.output().map(|output| words::as_path(output));
    if let Some(stale) = output.filter(|path| !status.is_success() && path.is_file()) {
        fs::remove_file(stale)?;
    }
    Ok(status)
}

pub(crate) fn precompile(job: &Job, their_major: u32, settings: &Settings) -> Result<Status> {
    attribute::parse(&guarded(job, their_major)?, settings)?.show()
}

fn guarded(job: &Job, their_major: u32) -> Result<Job> {
    Ok(job.with_flags(&upgrade::guards(job, their_major, LLVM_MAJOR.parse()?)))
}

fn check_versions(job: &Job, theirs: u32) -> Result<()> {
    let (ours, source): (u32, String) = (LLVM_MAJOR.parse()?, job.source());
    ensure!(
        theirs <= ours,
        "{source}: the compiler writes the IR of LLVM {theirs}, but this wasmlower was built for LLVM \
         {ours}, which cannot read that; use the build for LLVM {theirs} or later"
    );
    ensure!(
        theirs == ours || !job.is_for_lto(),
        "{source}: with -flto this wasmlower would write the bitcode of LLVM {ours}, but the \
         compiler's linker has LLVM {theirs}; leave out -flto, or use the build for LLVM {theirs}"
    );
    Ok(())
}

fn compile(job: &Job, their_major: u32, settings: &Settings) -> Result<Outcome> {
    let mut command = job.back_end(&our_clang(), settings);
    if attribute::may_be_hidden(job, settings)? {
        command.extend(["-mllvm".into(), "-wasmlower-fiber=all".into()]);
    }
    let start_back_end = || {
        Process::start(&command, |process| process.stdin(Stdio::piped()).stderr(Stdio::piped()))
            .with_context(|| format!("install clang {LLVM_MAJOR}, or name it in WASMLOWER_CLANG"))
    };
    // Started first, so that it loads its libraries while the front end works. If we are killed, it
    // must not take an empty input for a module and write an object, so it gets a beginning at once.
    let mut early = start_back_end()?;
    early.write(BITCODE_START);
    let (front, bitcode) = run_front_end(job, settings)?;
    let Some(bitcode) = bitcode else { return Ok(front) };
    let ir = upgrade::coroutines(bitcode, job, their_major, LLVM_MAJOR.parse()?)?;
    let mut back = match ir.strip_prefix(BITCODE_START) {
        Some(rest) => early.finish(rest),
        None => start_back_end()?.finish(&ir),
    }?;
    back.diagnostics = without_noise(&back.diagnostics);

    // Our clang does not have the source, so only the user's compiler can show the line of a fault in
    // inline assembly, or knows of a pragma against a warning.
    let says = |text: &str| back.diagnostics.contains_str(text);
    if (says("warning: ") || says("error: "))
        && !OUR_NAMES.into_iter().any(says)
        && !job.reads_standard_input()
    {
        let theirs = process::capture(&job.for_diagnostics_only())?;
        if back.status.is_success() || !theirs.status.is_success() {
            return Ok(theirs);
        }
    }
    Ok(Outcome { status: back.status, diagnostics: [front.diagnostics, back.diagnostics].concat() })
}

/// Returns the bitcode too, if the compiler wrote any.
fn run_front_end(job: &Job, settings: &Settings) -> Result<(Outcome, Option<Vec<u8>>)> {
    let directory = tempfile::tempdir()?;
    let bitcode = directory.path().join("ir.bc");
    let outcome = attribute::parse(&Job(job.front_end(&bitcode)), settings)?;
    let has_output = outcome.status.is_success() && bitcode.exists();
    Ok((outcome, has_output.then(|| fs::read(bitcode)).transpose()?))
}

fn our_clang() -> PathBuf {
    let built_with = CLANG.map(PathBuf::from).filter(|path| path.exists());
    let named = env::var_os("WASMLOWER_CLANG").map(PathBuf::from);
    named.or(built_with).unwrap_or_else(|| format!("clang-{LLVM_MAJOR}").into())
}

/// zig turns off by name each feature that its target lacks, and a later LLVM may have dropped some.
fn without_noise(diagnostics: &[u8]) -> Vec<u8> {
    let is_noise = |line: &[u8]| line.starts_with(b"'-") && line.ends_with(b"(ignoring feature)\n");
    diagnostics.lines_with_terminator().filter(|line| !is_noise(line)).flatten().copied().collect()
}
