//! Links a component, for wasip2. clang starts wasm-component-ld, which starts wasm-ld and then wraps
//! its module. This program stands in for both.

use std::env;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, ensure};
use bstr::BString;

use crate::arguments::OURS;
use crate::installation::Installation;

/// Carries the options that wasm-component-ld would reject past it.
const WITHHELD: &str = "WASMLOWER_LD_WITHHELD";

pub(crate) fn link(mut words: Vec<BString>, installation: &Installation) -> Result<ExitStatus> {
    let linker = installation.file("lib/wasmlower/wasm-component-ld");
    ensure!(
        linker.exists(),
        "this wasmlower was built without wasm32-wasip2; build it again with that in \
         WASMLOWER_TARGETS, and with wasm-component-ld on the PATH"
    );
    let withheld = words::extract(&mut words, |words| match *words {
        [b"-mllvm", _, ..] => 2,
        [word, ..] => word.starts_with(OURS.as_bytes()).into(),
        [] => 0,
    });
    words::extract(&mut words, |words| if let [b"--wasm-ld-path", _, ..] = words { 2 } else { 0 });
    words.extend(["--wasm-ld-path".into(), words::from_path(&env::current_exe()?)]);

    let is_command =
        |word: &BString| matches!(&**words::file_name(word), b"crt1-command.o" | b"crt1.o");
    let world = installation.file("share/wasmlower/command.wit");
    if words.iter().any(is_command) {
        words.extend(["--component-type".into(), words::from_path(&world)]);
    }
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, words::quote(&words))?;
    Command::new(&linker)
        .arg(words::as_path(&words::joined("@", file.path())))
        .env(WITHHELD, words::as_path(&words::quote(&withheld.concat())))
        .status()
        .with_context(|| format!("cannot start {}", linker.display()))
}

pub(crate) fn withheld_words() -> Vec<BString> {
    words::split(env::var_os(WITHHELD).unwrap_or_default().as_encoded_bytes())
}
