//! The other half is in package/npm/wasi.mjs. Each request is a list of words, each of which ends with a NUL.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};

#[link(wasm_import_module = "wasmlower")]
unsafe extern "C" {
    /// Returns a number that depends on the request, or -1 for a failure.
    fn request(words: *const u8, length: usize, answer: *mut u8, room: usize) -> i32;
}

fn send<'a>(words: impl IntoIterator<Item = &'a OsStr>, answer: &mut [u8]) -> Option<usize> {
    let words: Vec<u8> =
        words.into_iter().flat_map(|word| [word.as_encoded_bytes(), b"\0"].concat()).collect();
    // SAFETY: the host reads and writes only these two ranges, and only during the call.
    unsafe { request(words.as_ptr(), words.len(), answer.as_mut_ptr(), answer.len()) }
        .try_into()
        .ok()
}

pub(crate) fn start() -> Result<()> {
    Ok(env::var_os("PWD").map_or(Ok(()), env::set_current_dir)?)
}

pub(crate) fn own_program() -> io::Result<PathBuf> {
    env::var_os("WASMLOWER_OPT_LAUNCHER").map(PathBuf::from).ok_or(io::ErrorKind::NotFound.into())
}

pub(crate) fn temporary_directory() -> PathBuf {
    env::var_os("TMPDIR").unwrap_or(".".into()).into()
}

pub(crate) fn run(program: &Path, arguments: &[OsString]) -> Result<u8> {
    let words = ["run".as_ref(), program.as_os_str()]
        .into_iter()
        .chain(arguments.iter().map(|word| &**word));
    Ok(u8::try_from(send(words, &mut []).context("it has not run to its end")?).unwrap_or(u8::MAX))
}

pub(crate) fn ask(program: &Path, question: &str) -> Option<String> {
    let mut answer: Vec<u8> = vec![0; 1 << 15];
    let length = send(["ask".as_ref(), program.as_os_str(), question.as_ref()], &mut answer)?;
    answer.truncate(length);
    String::from_utf8(answer).ok()
}

pub(crate) fn link(target: &Path, link: &Path) -> io::Result<()> {
    let words = ["link".as_ref(), target.as_os_str(), link.as_os_str()];
    send(words, &mut []).map(drop).ok_or(io::Error::other("cannot make a link"))
}
