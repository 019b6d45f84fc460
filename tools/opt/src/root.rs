//! A directory in the layout of Binaryen's, in which `bin/wasm-opt` is this program.
//!
//! Its other programs are links to the real ones, and a file in it names the real wasm-opt.

use std::env::consts::EXE_SUFFIX;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::binaryen::{Binaryen, REAL, behind};
use crate::system;

/// Makes it unless it exists.
pub(crate) fn make(own: &Path) -> Result<PathBuf> {
    let real = match Binaryen::named().is_none().then(emscriptens).flatten() {
        Some(program) => program,
        None => Binaryen::find(own).context("em-config names no Binaryen")?.program,
    };
    let real = std::path::absolute(behind(&real).unwrap_or(real))?;
    let (itself, tools) = (system::own_program()?, real.parent().context("it is in a directory")?);
    let mut links: Vec<(String, PathBuf)> = vec![(format!("wasm-opt{EXE_SUFFIX}"), itself.clone())];
    for entry in fs::read_dir(tools)? {
        let (entry, own_name) = (entry?, &links[0].0);
        let name = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|name| name.starts_with("wasm") && name != own_name);
        links.extend(name.map(|name| (name, entry.path())));
    }
    links.sort();

    // The version counts too, as a link may be a copy.
    let mut hasher = DefaultHasher::new();
    (&real, &links, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
    let root = cache()?.join(format!("binaryen-root-{:016x}", hasher.finish()));
    // Another build may have been quicker.
    if let Some(error) = (!root.is_dir()).then(|| fill(&root, &real, &links).err()).flatten()
        && !root.is_dir()
    {
        return Err(error.context(format!(
            "cannot make {}; set WASMLOWER_CACHE to another directory",
            root.display()
        )));
    }
    Ok(root)
}

fn emscriptens() -> Option<PathBuf> {
    let asked = || system::ask(&which::which("em-config").ok()?, "BINARYEN_ROOT");
    let root = env::var("EM_BINARYEN_ROOT").ok().filter(|root| !root.is_empty()).or_else(asked)?;
    which::which(Path::new(root.trim_end_matches(['\r', '\n'])).join("bin").join("wasm-opt")).ok()
}

fn cache() -> Result<PathBuf> {
    let places = [
        ("WASMLOWER_CACHE", ""),
        ("XDG_CACHE_HOME", "wasmlower"),
        ("LOCALAPPDATA", "wasmlower"),
        ("HOME", ".cache/wasmlower"),
    ];
    let place = |(variable, below)| {
        Some(Path::new(&env::var_os(variable).filter(|path| !path.is_empty())?).join(below))
    };
    let cache = places
        .into_iter()
        .find_map(place)
        .or_else(|| Some(env::home_dir()?.join(".cache/wasmlower")))
        .context("set WASMLOWER_CACHE to a directory that may be written")?;
    Ok(std::path::absolute(cache)?)
}

fn fill(root: &Path, real: &Path, links: &[(String, PathBuf)]) -> Result<()> {
    let cache = root.parent().context("it is in the cache")?;
    fs::create_dir_all(cache)?;
    let draft = tempfile::tempdir_in(cache)?;
    let programs = draft.path().join("root").join("bin");
    fs::create_dir_all(&programs)?;
    fs::write(programs.join(REAL), real.to_str().context("the path of wasm-opt is not UTF-8")?)?;
    links.iter().try_for_each(|(name, target)| system::link(target, &programs.join(name)))?;
    Ok(fs::rename(draft.path().join("root"), root)?)
}
