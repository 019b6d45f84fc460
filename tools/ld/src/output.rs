//! Keeps a module away from its destination until it is finished.
//!
//! A build takes any file of the right name for done. So the linker writes to a temporary directory,
//! and the result then replaces the destination in one step.

use std::fs::{self, Permissions};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use tempfile::TempDir;

pub(crate) struct Staging {
    directory: TempDir,
    destination: BString,
}

impl Staging {
    pub(crate) fn new(destination: &[u8]) -> Result<Self> {
        let directory = tempfile::tempdir().context(
            "cannot make a temporary directory; set TMPDIR to one that you can write to",
        )?;
        let staging = Self { directory, destination: destination.into() };
        fs::create_dir(staging.outputs())?;
        Ok(staging)
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let path = self.file(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    fn outputs(&self) -> PathBuf {
        self.file("outputs")
    }

    /// Where the linker is to write. It names the module after this file.
    pub(crate) fn output(&self) -> PathBuf {
        self.outputs().join(self.path().file_name().unwrap_or("a.out".as_ref()))
    }

    fn path(&self) -> &Path {
        words::as_path(&self.destination)
    }

    pub(crate) fn deliver_map(&self, map: &[u8], destination: &[u8]) -> Result<()> {
        // The objects that link-time optimisation makes are named after the output.
        let map = map.replace(words::from_path(&self.output()), &self.destination);
        stream(words::as_path(destination), &map)
            .with_context(|| format!("cannot write the map {}", destination.as_bstr()))
    }

    pub(crate) fn deliver(&self, module: &[u8]) -> Result<()> {
        let (path, output) = (self.path(), self.output());
        // Such as those of --save-temps.
        for entry in fs::read_dir(self.outputs())? {
            let (entry, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
            if entry != output {
                let beside = path.with_file_name(name);
                fs::copy(entry, &beside)
                    .with_context(|| format!("cannot write {}", beside.display()))?;
            }
        }
        match is_stream(path) {
            true => stream(path, module),
            false => replace(path, module, fs::metadata(output)?.permissions()),
        }
        .with_context(|| format!("cannot write {}", self.destination))
    }
}

/// Whether `path` names something that a new file must not replace.
fn is_stream(path: &Path) -> bool {
    // Such as /dev/stdout, even if the shell has sent that to a file.
    let is_descriptor =
        path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    path == Path::new("-") || is_descriptor || (path.exists() && !path.is_file())
}

fn stream(path: &Path, contents: &[u8]) -> Result<()> {
    if path == Path::new("-") {
        stdout().write_all(contents)?;
        return Ok(stdout().flush()?);
    }
    Ok(fs::write(path, contents)?)
}

fn replace(path: &Path, contents: &[u8], permissions: Permissions) -> Result<()> {
    let directory = path.parent().context("it is not a file's name")?;
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(directory)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}
