//! What the back end has said. It has only the IR, so it can neither show a line of the source nor
//! obey a pragma against a warning.

use bstr::{BString, ByteSlice};

use crate::source::Source;

/// The warnings of LLVM's passes that a pragma in the source can silence, or turn into errors.
const BACKEND_WARNINGS: [&str; 5] =
    ["pass-failed", "frame-larger-than", "attribute-warning", "inline-asm", "misexpect"];

/// Each of the plugin's diagnostics names one of these.
const OUR_PASSES: [&str; 3] =
    ["wasm-lower-em-ehsjlj", "coro-frame-entry-fixup", "fiber-suspend-split"];

/// zig turns off by name each feature that its target lacks, and a later LLVM may have dropped some.
pub(crate) fn without_noise(text: &[u8]) -> Vec<u8> {
    let is_noise = |line: &[u8]| line.starts_with(b"'-") && line.ends_with(b"(ignoring feature)\n");
    text.lines_with_terminator().filter(|line| !is_noise(line)).flatten().copied().collect()
}

/// Counts the warnings and errors that are not the plugin's.
pub(crate) fn count_others(text: &[u8]) -> usize {
    // On IR, clang follows each complaint of the assembler with this one.
    let is_echo = |line: &[u8]| line.contains_str("cannot compile inline asm");
    text.lines().filter(|line| is_complaint(line) && !is_ours(line) && !is_echo(line)).count()
}

/// The plugin's diagnostics, with their notes.
pub(crate) fn ours(text: &[u8]) -> Vec<u8> {
    let mut is_kept = false;
    let keep = |line: &&[u8]| {
        if is_complaint(line) || line.contains_str("remark: ") || line.ends_with(b" generated.\n") {
            is_kept = is_ours(line);
        }
        is_kept
    };
    text.lines_with_terminator().filter(keep).flatten().copied().collect()
}

/// The flags that turn off those warnings for which `source` may have a pragma.
pub(crate) fn left_to_pragmas(source: &Source) -> Vec<BString> {
    let is_pragma = |line: &&[u8]| line.starts_with(b"#pragma") && line.contains_str("diagnostic");
    let pragmas: Option<Vec<&[u8]>> = source.text().map(|t| t.lines().filter(is_pragma).collect());
    let may_be_named = |name: &&str| {
        let names = |line: &&[u8]| line.contains_str(name) || line.contains_str("-Weverything");
        pragmas.as_ref().is_none_or(|pragmas| pragmas.iter().any(names))
    };
    let named = BACKEND_WARNINGS.into_iter().filter(may_be_named);
    named.map(|name| format!("-Wno-{name}").into()).collect()
}

fn is_complaint(line: &[u8]) -> bool {
    line.contains_str("warning: ") || line.contains_str("error: ")
}

fn is_ours(line: &[u8]) -> bool {
    let is_followed_by = |pass: &str, ends: [&str; 2]| {
        line.find_iter(pass)
            .any(|at| ends.iter().any(|e| line[at + pass.len()..].starts_with_str(e)))
    };
    // A warning begins with the name, and a remark ends with it.
    OUR_PASSES.into_iter().any(|pass| is_followed_by(pass, [": ", "]"]))
}
