//! Mends or refuses what LLVM does not upgrade when it reads an older compiler's IR.
//!
//! Those are the intrinsics of coroutines, and Wasm's reference types. clang rejects old coroutines
//! before a plugin could mend them, so we work on their text.

use std::fs;
use std::process::Stdio;

use anyhow::{Result, ensure};
use bstr::{BString, ByteSlice, concat};

use crate::job::Job;
use crate::process::{self, Process};
use crate::side_files;

/// Before this version, a symmetric transfer was a plain call that the splitter made a tail call. A
/// later splitter leaves it as it is, and a long chain of them overflows the stack.
const FIRST_WITH_AWAIT_SUSPEND: u32 = 19;
/// Before this version, `llvm.coro.end` returned whether it was in a resume function.
const FIRST_WITH_IS_IN_RAMP: u32 = 22;
/// Before this version, a Wasm reference was a pointer, which a later backend takes for an `i32`.
const FIRST_WITH_REFERENCE_TYPES: u32 = 23;

/// Whether our LLVM has a change that `version` made, and theirs does not.
fn crosses(version: u32, theirs: u32, ours: u32) -> bool {
    theirs < version && version <= ours
}

/// The flags that make it an error for a source to use what we cannot upgrade.
pub(crate) fn guards(job: &Job, theirs: u32, ours: u32) -> Vec<BString> {
    if !job.is_for_wasm() || !crosses(FIRST_WITH_REFERENCE_TYPES, theirs, ours) {
        return Vec::new();
    }
    let message = format!(
        "wasmlower-cc: LLVM {ours} cannot compile the Wasm references of LLVM {theirs}; use the build \
         of wasmlower for LLVM {}",
        FIRST_WITH_REFERENCE_TYPES - 1
    );
    let guard = |word: &str| format!(r#"-D{word}=_Pragma("GCC error \"{message}\"") {word}"#);
    ["__externref_t", "__funcref"].map(|word| guard(word).into()).into()
}

/// Takes the bitcode that `job` has from LLVM `theirs`, and returns IR for LLVM `ours`.
pub(crate) fn coroutines(bitcode: Vec<u8>, job: &Job, theirs: u32, ours: u32) -> Result<Vec<u8>> {
    // Bitcode keeps the names of its functions as plain bytes.
    if theirs == ours || !bitcode.contains_str("llvm.coro.begin") {
        return Ok(bitcode);
    }
    ensure!(
        !crosses(FIRST_WITH_AWAIT_SUSPEND, theirs, ours),
        "{}: LLVM {ours} cannot compile the coroutines of LLVM {theirs}; use the build of wasmlower \
         for LLVM {theirs}, or a later compiler",
        job.source()
    );
    if crosses(FIRST_WITH_IS_IN_RAMP, theirs, ours) {
        return Ok(rewrite(&disassemble(&bitcode, job)?));
    }
    Ok(bitcode)
}

fn disassemble(bitcode: &[u8], job: &Job) -> Result<Vec<u8>> {
    let directory = process::temporary_directory()?;
    let text = directory.path().join("ir.ll");
    let command = side_files::discarded(job, directory.path()).disassembler(&text);
    let process = Process::start(&command, |process| process::with_pipes(process, Stdio::piped()))?;
    let outcome = process.finish(bitcode)?;
    let said = outcome.diagnostics.as_bstr();
    ensure!(outcome.status.is_success(), "{}: cannot print the IR: {said}", job.source());
    Ok(fs::read(text)?)
}

fn rewrite(text: &[u8]) -> Vec<u8> {
    let (mut output, mut previous): (Vec<u8>, &[u8]) = Default::default();
    for (number, line) in text.lines_with_terminator().enumerate() {
        let changed = void_end(line, number).or_else(|| promise_without_cast(line, previous));
        output.extend(changed.as_deref().unwrap_or(line));
        previous = line;
    }
    output
}

/// What `llvm.coro.end` returned is the opposite of `llvm.coro.is_in_ramp`.
fn void_end(line: &[u8], number: usize) -> Option<Vec<u8>> {
    if let Some(rest) = line.strip_prefix(b"declare i1 @llvm.coro.end(") {
        let start = b"declare i1 @llvm.coro.is_in_ramp()\ndeclare void @llvm.coro.end(";
        return Some(concat([start, rest]));
    }
    let (result, rest) = instruction(line, "call i1 @llvm.coro.end(")?;
    let after = format!(
        "  %in_ramp.{number} = call i1 @llvm.coro.is_in_ramp()\n  \
           {result} = xor i1 %in_ramp.{number}, true\n"
    );
    Some(concat([b"  call void @llvm.coro.end(", rest, after.as_bytes()]))
}

/// clang put a cast that does nothing before `llvm.coro.id`, and LLVM 23 needs the promise itself.
fn promise_without_cast(line: &[u8], previous: &[u8]) -> Option<Vec<u8>> {
    instruction(line, "call token @llvm.coro.id(")?;
    let (cast, rest) = instruction(previous, "bitcast ptr ")?;
    let (promise, _) = rest.split_once_str(" to ptr")?;
    Some(line.replacen(format!("ptr {cast},"), concat([b"ptr ", promise, b","]), 1))
}

/// If `line` is an instruction that begins with `start`, returns its result and the rest of the line.
fn instruction<'a>(line: &'a [u8], start: &str) -> Option<(&'a str, &'a [u8])> {
    let (result, rest) = line.strip_prefix(b"  ")?.split_once_str(" = ")?;
    Some((result.to_str().ok()?, rest.strip_prefix(start.as_bytes())?))
}
