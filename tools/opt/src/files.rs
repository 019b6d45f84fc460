//! Reads the input, and writes the output in one step, as a build takes any file of that name for done.

use std::fs;
use std::io::{Read, Write, stdin, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;
use wasmlower_rewrite::exceptions::Wrapper;

use crate::command_line::Job;

/// What passes from one stage to the next.
pub(crate) struct Artifact {
    pub(crate) module: Vec<u8>,
    pub(crate) source_map: Option<String>,
    /// What the last pass has added, if that has lowered exceptions.
    pub(crate) wrappers: Vec<Wrapper>,
    pub(crate) needs_multivalue: bool,
}

impl Artifact {
    pub(crate) fn read(job: &Job) -> Result<Self> {
        let mut module: Vec<u8> = Vec::new();
        match job.input == Path::new("-") {
            true => stdin().read_to_end(&mut module),
            false => fs::File::open(&job.input).and_then(|mut file| file.read_to_end(&mut module)),
        }
        .with_context(|| format!("cannot read {}", job.input.display()))?;
        let read = |map: &PathBuf| {
            fs::read_to_string(map).with_context(|| format!("cannot read {}", map.display()))
        };
        let source_map = job.input_map.as_ref().map(read).transpose()?;
        Ok(Self { module, source_map, wrappers: Vec::new(), needs_multivalue: false })
    }

    /// Whether it is in the text format, which only wasm-opt reads.
    pub(crate) fn is_text(&self) -> bool {
        matches!(self.module.trim_ascii_start(), [b'(' | b';', ..])
    }
}

pub(crate) struct Destination {
    module: Option<Sink>,
    source_map: Option<Sink>,
}

struct Sink {
    path: PathBuf,
    /// What will replace it. `None` for a pipe or a device.
    draft: Option<NamedTempFile>,
}

impl Destination {
    /// Fails at once if the output cannot be written.
    pub(crate) fn new(job: &Job) -> Result<Self> {
        ensure!(
            job.output_map.is_none() || job.input_map.is_some(),
            "--output-source-map needs --input-source-map"
        );
        let open = |path: &PathBuf| {
            Sink::new(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let (module, source_map) =
            (job.output.as_ref().map(open), job.output_map.as_ref().map(open));
        Ok(Self { module: module.transpose()?, source_map: source_map.transpose()? })
    }

    /// A directory for other temporary files.
    pub(crate) fn scratch(&self) -> PathBuf {
        let draft = self.module.as_ref().and_then(|sink| sink.draft.as_ref()?.path().parent());
        draft.map_or_else(crate::system::temporary_directory, Path::to_path_buf)
    }

    pub(crate) fn deliver(self, artifact: Artifact) -> Result<()> {
        let map = self.source_map.zip(artifact.source_map.map(String::into_bytes));
        let mut files: Vec<(Sink, Vec<u8>)> =
            map.into_iter().chain(self.module.zip(Some(artifact.module))).collect();
        for (sink, contents) in &mut files {
            sink.write(contents)
                .with_context(|| format!("cannot write {}", sink.path.display()))?;
        }
        for (Sink { path, draft }, _) in files {
            let persisted = draft.map(|draft| draft.persist(&path)).transpose();
            persisted.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}

impl Sink {
    fn new(path: &Path) -> Result<Self> {
        let old = fs::metadata(path).ok();
        ensure!(!old.as_ref().is_some_and(fs::Metadata::is_dir), "it is a directory");
        // /dev/stdout counts even if the shell has sent that to a file.
        let is_descriptor =
            path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
        if path == Path::new("-") || is_descriptor || old.as_ref().is_some_and(|old| !old.is_file())
        {
            return Ok(Self { path: path.into(), draft: None });
        }
        let path =
            if path.is_symlink() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        // Unlike a private temporary file, this gets the permissions of any new one.
        let directory = path.parent().context("it is not a file's name")?;
        let draft =
            tempfile::Builder::new().make_in(directory, |name| fs::File::create_new(name))?;
        if let Some(old) = old.filter(|_| cfg!(unix)) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { path, draft: Some(draft) })
    }

    fn write(&mut self, contents: &[u8]) -> std::io::Result<()> {
        match &mut self.draft {
            Some(draft) => draft.write_all(contents),
            None if self.path == Path::new("-") => {
                stdout().write_all(contents).and_then(|()| stdout().flush())
            }
            None => fs::write(&self.path, contents),
        }
    }
}
