//! Refuses a target for which the SDK has no libraries, before clang misses each of their files.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::name;

/// `triple` is in its full form. A target with no system needs no libraries, and the user may have
/// brought those of any other, in the sysroot that is `given`.
pub(super) fn check(triple: &str, sysroot: &Path, given: Option<&Path>) -> Result<()> {
    let has_own_sysroot =
        given.is_some_and(|own| own.canonicalize().ok() != sysroot.canonicalize().ok());
    let mut parts: Vec<&str> = triple.split('-').collect();
    let has_system = !matches!(parts.get(2), None | Some(&("unknown" | "none")));
    if parts.len() > 2 {
        parts.remove(1);
    }
    let short = parts.join("-");
    let has_libraries = has_own_sysroot || sysroot.join("lib").join(&short).is_dir();
    ensure!(
        name::is_for_wasm(triple) && (has_libraries || !has_system),
        "this SDK has no target {}; choose from {}, or wasm32-unknown-unknown with -nostdlib",
        if name::is_for_wasm(triple) { &short } else { triple },
        known(sysroot).join(", ")
    );
    Ok(())
}

/// Leaves out the older spellings, which are links.
fn known(sysroot: &Path) -> Vec<String> {
    let entries = fs::read_dir(sysroot.join("lib")).into_iter().flatten().flatten();
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<String> = directories.flat_map(|e| e.file_name().into_string()).collect();
    names.retain(|name| name::is_for_wasm(name));
    names.sort();
    names
}
