//! emcc, which runs clang itself, and lets us come between the two.

use std::env;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use crate::command_line;
use crate::process::{Process, Status};
use crate::settings::{Settings, Tree, USE_VARIABLE};

pub(crate) fn is_named_by(command: &[BString]) -> bool {
    let name = words::file_name(&command[0]);
    matches!(name.strip_suffix(b".py").unwrap_or(name), b"emcc" | b"em++")
}

/// Runs emcc, and has it start this program again for each run of clang.
pub(crate) fn run(mut command: Vec<BString>, tree: &Tree, names: &[&str]) -> Result<Status> {
    ensure!(
        !names.contains(&"portable-fibers"),
        "cannot use `portable-fibers` with emcc, which has fibers of its own; use clang, zig or the SDK"
    );
    if names.contains(&"portable") {
        // The port has the link go through wasmlower-ld, and adds a libc++ that throws.
        command.push(words::joined("--use-port=", &tree.share().join("portable.py")));
    }
    let uses_asyncify = names.contains(&"emscripten") && may_link_with_asyncify(&command);
    let binaryen = uses_asyncify.then(|| binaryen_root(&command, tree)).transpose()?;
    let launcher = env::current_exe()?;
    let process = Process::start(&command, |process| {
        process.envs(binaryen.as_ref().map(|root| ("EM_BINARYEN_ROOT", words::as_path(root))));
        process.env("EM_COMPILER_WRAPPER", launcher).env(USE_VARIABLE, names.join(","))
    })?;
    Ok(process.finish(&[])?.status)
}

/// The setting may also stand in a response file, or in emcc's variable for further flags.
fn may_link_with_asyncify(command: &[BString]) -> bool {
    let further = env::var("EMCC_CFLAGS").unwrap_or_default();
    let may_set = |word: &BString| word.starts_with(b"@") || word.contains_str("ASYNCIFY");
    !command_line::has(command, "-c")
        && (command.iter().any(may_set) || further.contains("ASYNCIFY"))
}

/// A directory that puts `wasmlower-opt` in front of this emcc's Binaryen.
fn binaryen_root(command: &[BString], tree: &Tree) -> Result<BString> {
    let answer = |process: &mut Command| -> Result<BString> {
        let program = process.get_program().display().to_string();
        let output = process
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot run {program}"))?;
        ensure!(output.status.success(), "{program} has failed");
        Ok(output.stdout.trim_end_with(|last| last == '\n').into())
    };
    let mut config = Command::new(words::as_path(&command[0]).with_file_name("em-config"));
    config.envs(
        command_line::value(command, "--em-config").map(|file| ("EM_CONFIG", words::as_path(file))),
    );
    let theirs = answer(config.arg("BINARYEN_ROOT"))?;
    let mut ours = Command::new(tree.file("bin/wasmlower-opt"));
    answer(ours.arg("--binaryen-root").env("EM_BINARYEN_ROOT", words::as_path(&theirs)))
}

/// Those go to a cache that all of the user's builds share, so they must stay as emcc makes them.
pub(crate) fn is_building_its_libraries() -> bool {
    env::var_os("EM_CACHE_IS_LOCKED").is_some() && !is_building_for_port()
}

/// The port has Emscripten build a libc++ in a cache apart, and cannot give that any flags.
fn is_building_for_port() -> bool {
    env::var_os("WASMLOWER_FOR_PORT").is_some()
}

/// Does for `portable` what the plugin does in a clang that emcc has started: see
/// `cpp-shim/plugin/clang.cpp`.
pub(crate) fn adapt(settings: &mut Settings, command: &mut Vec<BString>) {
    let mut targets =
        ["-target", "--target"].into_iter().flat_map(|o| command_line::value(command, o));
    if settings.is_portable() && targets.any(|target| target.ends_with(b"-emscripten")) {
        settings.take_system_headers();
        command_line::remove(command, |argument| argument[0] == "-fignore-exceptions");
        settings
            .plugin_options
            .extend(is_building_for_port().then(|| "-wasmlower-unwind-runtime=".into()));
    }
}
