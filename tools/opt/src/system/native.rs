use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

pub(crate) use std::env::{current_exe as own_program, temp_dir as temporary_directory};

use anyhow::{Context, Result};

pub(crate) fn start() -> Result<()> {
    Ok(())
}

/// Returns the exit status.
pub(crate) fn run(program: &Path, arguments: &[OsString]) -> Result<u8> {
    let status = Command::new(program).args(arguments).status()?;
    let code = status.code().with_context(|| format!("it has ended by {status}"))?;
    Ok(u8::try_from(code).unwrap_or(u8::MAX))
}

/// What the program prints, if it succeeds.
pub(crate) fn ask(program: &Path, question: &str) -> Option<String> {
    let output = Command::new(program).arg(question).stderr(Stdio::null()).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

#[cfg(unix)]
pub(crate) fn link(target: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// A symbolic link would need privileges.
#[cfg(not(unix))]
pub(crate) fn link(target: &Path, link: &Path) -> std::io::Result<()> {
    std::fs::copy(target, link).map(drop)
}
