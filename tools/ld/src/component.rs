//! Links a component, for wasip2. clang starts wasm-component-ld, which starts wasm-ld and then wraps
//! its module. This program stands in for both.

use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use crate::arguments::{self, OURS};
use crate::installation::Installation;
use crate::output::Staging;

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
    let staging = Staging::new(&arguments::take_output(&mut words).unwrap_or("a.out".into()))?;
    words.extend(["-o".into(), words::from_path(&staging.output())]);

    let status = Command::new(&linker)
        .args(shorten(&words, &staging)?.iter().map(|word| words::as_path(word)))
        .env(WITHHELD, words::as_path(&words::quote(&withheld.concat())))
        .status()
        .with_context(|| format!("cannot start {}", linker.display()))?;
    if status.success() && staging.output().exists() {
        staging.deliver(&fs::read(staging.output())?)?;
    }
    Ok(status)
}

/// The command line may be too long for the system, but wasm-component-ld reads only UTF-8 from a
/// response file. So the other words stay where they are.
fn shorten(words: &[BString], staging: &Staging) -> Result<Vec<BString>> {
    let mut short: Vec<BString> = Vec::new();
    for (index, run) in words.chunk_by(|a, b| a.is_utf8() && b.is_utf8()).enumerate() {
        short.push(match run {
            [word] => word.clone(),
            _ => words::joined("@", &staging.write(&format!("words{index}"), &words::quote(run))?),
        });
    }
    Ok(short)
}

/// Whether [`link`] has had this program started.
pub(crate) fn is_running() -> bool {
    env::var_os(WITHHELD).is_some()
}

pub(crate) fn withheld_words() -> Vec<BString> {
    words::split(env::var_os(WITHHELD).unwrap_or_default().as_encoded_bytes())
}
