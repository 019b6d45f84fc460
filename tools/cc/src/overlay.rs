//! Has clang read one file under the name of another, through its virtual file system.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use bstr::{BString, ByteSlice};

use crate::job::Job;

/// Writes to `file` an overlay in which `job` finds the contents of each path under the name beside
/// it, and returns the flags that apply that.
pub(crate) fn write(job: &Job, pairs: &[(&[u8], PathBuf)], file: &Path) -> Result<[BString; 2]> {
    let mut roots: Vec<Vec<u8>> = Vec::new();
    for directory in working_directories(job)? {
        roots.extend(pairs.iter().map(|(name, contents)| {
            let (name, contents) = (directory.join(words::as_path(name)), directory.join(contents));
            let start: &[u8] = br#"{"type": "file", "name": "#;
            [start, &quote(&name), br#", "external-contents": "#, &quote(&contents), b"}"].concat()
        }));
    }
    let start: &[u8] = br#"{"version": 0, "use-external-names": false, "roots": ["#;
    fs::write(file, [start, &roots.join(&b", "[..]), b"]}"].concat())?;
    Ok(["-ivfsoverlay".into(), words::from_path(file)])
}

/// An overlay compares absolute names without following links, and clang may complete a relative one
/// with any of these spellings of its directory.
fn working_directories(job: &Job) -> Result<Vec<PathBuf>> {
    let real = env::current_dir()?;
    let given = job.value("-working-directory").map(|word| words::as_path(word).to_owned());
    let others = given.into_iter().chain(env::var_os("PWD").map(PathBuf::from));
    let is_alias = |path: &PathBuf| {
        path.is_absolute() && *path != real && path.canonicalize().is_ok_and(|own| own == real)
    };
    Ok(others.filter(is_alias).chain([real.clone()]).collect())
}

fn quote(path: &Path) -> Vec<u8> {
    let text = words::from_path(path).replace("\\", "\\\\").replace("\"", "\\\"");
    [b"\"", &text.replace("\n", "\\n").replace("\r", "\\r")[..], b"\""].concat()
}
