//! Brings an older compiler's coroutines up to date.
//!
//! LLVM upgrades old IR as it reads it, but promises nothing for the intrinsics of coroutines. clang
//! rejects such IR before a plugin could mend it, so this works on its text.

use std::fs;
use std::process::Stdio;

use anyhow::{Result, ensure};
use bstr::{ByteSlice, concat};

use crate::job::Job;
use crate::process::Process;

/// Before this version, a symmetric transfer was a plain call that the splitter made a tail call. A
/// later splitter leaves it as it is, and a long chain of them overflows the stack.
const FIRST_WITH_AWAIT_SUSPEND: u32 = 19;
/// Before this version, `llvm.coro.end` returned whether it was in a resume function.
const FIRST_WITH_IS_IN_RAMP: u32 = 22;

/// Takes the bitcode that `job` has from LLVM `theirs`, and returns IR for LLVM `ours`.
pub(crate) fn coroutines(bitcode: Vec<u8>, job: &Job, theirs: u32, ours: u32) -> Result<Vec<u8>> {
    let crosses = |version: u32| theirs < version && version <= ours;
    // Bitcode keeps the names of its functions as plain bytes.
    if theirs == ours || !bitcode.contains_str("llvm.coro.begin") {
        return Ok(bitcode);
    }
    ensure!(
        !crosses(FIRST_WITH_AWAIT_SUSPEND),
        "{}: LLVM {ours} cannot compile the coroutines of LLVM {theirs}; use the build of wasmlower \
         for LLVM {theirs}, or a later compiler",
        job.source()
    );
    if crosses(FIRST_WITH_IS_IN_RAMP) {
        return Ok(with_void_coro_end(&disassemble(&bitcode, job)?));
    }
    Ok(bitcode)
}

fn disassemble(bitcode: &[u8], job: &Job) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir()?;
    let text = directory.path().join("ir.ll");
    let process = Process::start(&job.disassembler(&text), |process| {
        process.stdin(Stdio::piped()).stderr(Stdio::piped())
    })?;
    let outcome = process.finish(bitcode)?;
    let said = outcome.diagnostics.as_bstr();
    ensure!(outcome.status.is_success(), "{}: cannot print the IR: {said}", job.source());
    Ok(fs::read(text)?)
}

fn with_void_coro_end(text: &[u8]) -> Vec<u8> {
    let upgrade = |(number, line): (usize, &[u8])| {
        if let Some(rest) = line.strip_prefix(b"declare i1 @llvm.coro.end(") {
            return concat([
                b"declare i1 @llvm.coro.is_in_ramp()\ndeclare void @llvm.coro.end(",
                rest,
            ]);
        }
        match line.split_once_str(" = call i1 @llvm.coro.end(") {
            // The user's own text, which is always in quotes, may have those words too.
            Some((result, rest)) if result.starts_with(b"  %") && !result.contains(&b'"') => {
                let in_ramp = format!("%coro.in_ramp.{number}");
                let ask = format!("  {in_ramp} = call i1 @llvm.coro.is_in_ramp()\n");
                let negate = format!(" = xor i1 {in_ramp}, true\n");
                concat([
                    b"  call void @llvm.coro.end(",
                    rest,
                    ask.as_bytes(),
                    result,
                    negate.as_bytes(),
                ])
            }
            _ => line.to_vec(),
        }
    };
    text.lines_with_terminator().enumerate().flat_map(upgrade).collect()
}
