//! ccache, when it is the one that runs the launcher.
//!
//! It sees neither the plugin nor the config files, and would hand out an object that was made
//! without them. On a hit we do not run at all, so a miss is the only chance to say so.

use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Result, ensure};

const HASHED_FILES: &str = "CCACHE_EXTRAFILES";

/// Fails if ccache would not notice a change of `files`, whose paths must be canonical.
pub(crate) fn check(files: &[PathBuf]) -> Result<()> {
    if fs::read(format!("/proc/{}/comm", parent_id())).unwrap_or_default() != b"ccache\n" {
        return Ok(());
    }
    let list = env::var_os(HASHED_FILES).unwrap_or_default();
    let hashed: Vec<PathBuf> = env::split_paths(&list).flat_map(fs::canonicalize).collect();
    ensure!(
        files.iter().all(|file| hashed.contains(file)),
        "ccache would mix up objects that were made with and without the plugin; set {HASHED_FILES}={}",
        env::join_paths(files)?.display()
    );
    Ok(())
}
