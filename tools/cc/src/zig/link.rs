//! Takes zig's link of a `portable` program through `wasmlower-ld`.
//!
//! zig has no option for another linker, and none for a map. But it prints the command of its own linker if
//! asked. So it first links into a temporary directory, which also builds its libc, and `wasmlower-ld` then
//! repeats that command.

use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use crate::command_line::{self, with_options};
use crate::process::{self, Outcome, Process, Status};
use crate::settings::Tree;

const LINKER: &str = "wasm-ld";
const OUR_OPTIONS: &[u8] = b"--wasmlower-";
/// A path with more spaces is not recognised, and the link then fails.
const MOST_SPACES: usize = 64;

/// `command` has no `-o`. `zig` is the program itself, whichever way the command starts it.
pub(super) fn run(
    command: &[BString],
    ours: Vec<BString>,
    output: &BString,
    zig: &BString,
) -> Result<Status> {
    let directory = process::temporary_directory()?;
    let draft = words::from_path(&directory.path().join("draft.wasm"));
    let first = Process::start(&with_options(command, &["-o".into(), draft]), |process| {
        process::with_pipes(process, Stdio::inherit()).env("ZIG_VERBOSE_LINK", "1")
    })?
    .finish(&[])?;

    let is_command = |line: &&[u8]| line.starts_with_str(format!("{LINKER} "));
    let (printed, others): (Vec<&[u8]>, Vec<&[u8]>) =
        first.diagnostics.lines_with_terminator().partition(is_command);
    if !first.status.is_success() {
        return Outcome { diagnostics: others.concat(), ..first }.show();
    }
    // The second link repeats the linker's own warnings.
    let zigs = others
        .into_iter()
        .filter(|line| !line.starts_with_str(LINKER))
        .flatten()
        .copied()
        .collect();
    Outcome { status: first.status, output: first.output.clone(), diagnostics: zigs }.show()?;
    let printed = printed.last().context(
        "zig has not linked with wasm-ld, which `portable` needs; choose a target for Wasm, and leave out -fno-lld",
    )?;
    let mut arguments = split(printed.trim_ascii_end(), command).split_off(1);
    let linker = [zig.as_bstr(), LINKER.into()]
        .map(|word| [b"--wasmlower-linker=", &**word].concat().into());
    arguments.extend(ours.into_iter().chain(linker).chain(["-o".into(), output.clone()]));

    let file = directory.path().join("arguments");
    fs::write(&file, words::quote(&arguments))?;
    let wasmlower_ld = words::from_path(&Tree::of_this_program()?.file("bin/wasmlower-ld"));
    process::run(&[wasmlower_ld, words::joined("@", &file)])
}

/// Removes the options for `wasmlower-ld`, which zig would reject.
pub(super) fn take_our_options(command: &mut Vec<BString>) -> Vec<BString> {
    let is_ours = |word: &[u8]| word.starts_with(OUR_OPTIONS);
    let passed = command_line::extract(command, |rest| {
        command_line::value_in(rest[0], "-Xlinker").is_some_and(is_ours).into()
    });
    let mut ours: Vec<BString> = passed.into_iter().filter_map(|mut option| option.pop()).collect();
    command.retain_mut(|word| {
        let Some(list) = word.strip_prefix(b"-Wl,") else { return true };
        let (own, rest): (Vec<&[u8]>, Vec<&[u8]>) =
            list.split_str(",").partition(|part| is_ours(part));
        ours.extend(own.into_iter().map(BString::from));
        let is_kept = !rest.is_empty();
        *word = [b"-Wl,", &bstr::join(",", rest)[..]].concat().into();
        is_kept
    });
    ours
}

/// zig quotes nothing. So a word with spaces is known by being a file, or a word of the user's.
fn split(line: &[u8], command: &[BString]) -> Vec<BString> {
    let with_spaces =
        command.iter().flat_map(|word| word.split_str(",")).filter(|part| part.contains(&b' '));
    let with_spaces: Vec<&[u8]> = with_spaces.collect();
    let is_word = |text: &[u8]| words::as_path(text).is_file() || with_spaces.contains(&text);
    let (mut rest, mut split) = (line, Vec::new());
    while !rest.is_empty() {
        let ends: Vec<usize> =
            rest.find_iter(" ").chain([rest.len()]).take(MOST_SPACES + 1).collect();
        let end = *ends.iter().rfind(|&&end| is_word(&rest[..end])).unwrap_or(&ends[0]);
        split.push(rest[..end].into());
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    split
}
