//! The wasm-opt that runs the passes which are not ours.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wasmparser::{Parser, Payload};

use crate::command_line::{Job, Pass, Stage};
use crate::files::Artifact;
use crate::system;

pub(crate) const VARIABLE: &str = "WASMLOWER_WASM_OPT";

/// A file that names the real wasm-opt. It stands beside this program in a directory of `--binaryen-root`.
pub(crate) const REAL: &str = "real-wasm-opt.txt";

/// The real wasm-opt, if `program` is in such a directory.
pub(crate) fn behind(program: &Path) -> Option<PathBuf> {
    fs::read_to_string(program.with_file_name(REAL)).ok().map(PathBuf::from)
}

pub(crate) struct Binaryen {
    pub(crate) program: PathBuf,
}

impl Binaryen {
    /// `own` is the name by which this program was started.
    pub(crate) fn find(own: &Path) -> Result<Self> {
        let itself = system::own_program().and_then(fs::canonicalize).ok();
        let is_other =
            |program: &PathBuf| itself.is_none() || fs::canonicalize(program).ok() != itself;
        let program = match behind(own).or_else(|| Self::named().map(PathBuf::from)) {
            Some(named) => which::which(&named).ok().filter(is_other).with_context(|| {
                format!("{} is not Binaryen's wasm-opt; set {VARIABLE} to that", named.display())
            })?,
            None => which::which_all("wasm-opt")
                .into_iter()
                .flatten()
                .find(is_other)
                .with_context(|| {
                    format!("there is no wasm-opt on the PATH; install Binaryen, or set {VARIABLE}")
                })?,
        };
        Ok(Self { program })
    }

    pub(crate) fn named() -> Option<OsString> {
        env::var_os(VARIABLE).filter(|name| !name.is_empty())
    }

    /// Builds look for the text of its warnings about lists, which has quotes in later versions.
    pub(crate) fn quotes_entries(&self) -> bool {
        const QUOTING_VERSION: u32 = 131;
        let answer = system::ask(&self.program, "--version").unwrap_or_default();
        answer.split_whitespace().nth(2).and_then(|version| version.parse().ok())
            >= Some(QUOTING_VERSION)
    }

    /// Returns its exit status.
    pub(crate) fn forward(&self, arguments: &[OsString]) -> Result<u8> {
        system::run(&self.program, arguments)
            .with_context(|| format!("cannot run {}", self.program.display()))
    }

    pub(crate) fn run(
        &self,
        passes: &[OsString],
        job: &Job,
        input: Artifact,
        is_last: bool,
        scratch: &Path,
    ) -> Result<Artifact> {
        let directory = tempfile::tempdir_in(scratch)
            .with_context(|| format!("cannot make a directory in {}", scratch.display()))?;
        let [module, map] = ["module", "map"].map(|name| directory.path().join(name));
        fs::write(&module, &input.module)
            .with_context(|| format!("cannot write {}", module.display()))?;
        let mut words: Vec<OsString> =
            vec![module.clone().into(), "-o".into(), module.clone().into()];
        if let Some(text) = &input.source_map {
            fs::write(&map, text).with_context(|| format!("cannot write {}", map.display()))?;
            words.extend(["-ism".into(), map.clone().into(), "-osm".into(), map.clone().into()]);
        }
        if let Some(url) = job.map_url.as_ref().filter(|_| is_last) {
            words.extend(["-osu".into(), url.into()]);
        }
        // Our lists need the names. DWARF would hold back the optimiser.
        let flags = [
            ("-g", job.keeps_debug_info || !is_last),
            ("--strip-dwarf", !job.keeps_debug_info && !is_last),
            ("--strip-target-features", job.strips_features && is_last),
        ];
        words.extend(flags.into_iter().filter(|flag| flag.1).map(|flag| flag.0.into()));
        words.extend(levels(job).into_iter().chain(job.settings.iter().chain(passes).cloned()));
        words.extend(input.needs_multivalue.then(|| "--enable-multivalue".into()));

        let status = self.forward(&words)?;
        ensure!(
            status == 0,
            "{} has failed on {}",
            self.program.display(),
            passes.join(" ".as_ref()).display()
        );
        let source_map = input.source_map.as_ref().map(|_| fs::read_to_string(&map)).transpose()?;
        Ok(Artifact { module: fs::read(&module)?, source_map, wrappers: Vec::new(), ..input })
    }
}

/// For Emscripten's `ASYNCIFY_LAZY_LOAD_CODE`, later runs of wasm-opt split the module by patterns that only
/// its own pass leaves. After ours, the first part would be as large as the whole.
pub(crate) fn needs_its_asyncify(job: &Job, module: &[u8]) -> bool {
    let imports = Parser::new(0).parse_all(module).find_map(|payload| match payload {
        Ok(Payload::ImportSection(imports)) => Some(imports.into_imports().map_while(Result::ok)),
        _ => None,
    });
    !job.stages.contains(&Stage::Ours(Pass::LowerExceptions))
        && imports.into_iter().flatten().any(|import| import.name == "emscripten_lazy_load_code")
}

/// The last `-O` sets the levels for all passes. wasm-opt takes each of these options only once.
fn levels(job: &Job) -> Vec<OsString> {
    let words = job
        .stages
        .iter()
        .flat_map(|stage| if let Stage::Theirs(words) = stage { &words[..] } else { &[] });
    let (optimize, shrink) =
        match words.filter_map(|word| word.to_str()?.strip_prefix("-O")).next_back() {
            None => return Vec::new(),
            Some("" | "s") => ("2", "1"),
            Some("z") => ("2", "2"),
            Some(level) => (level, "0"),
        };
    let options = [("--optimize-level", "-ol", optimize), ("--shrink-level", "-s", shrink)];
    let unset = options
        .into_iter()
        .filter(|(long, short, _)| !job.settings.iter().any(|word| word == long || word == short));
    unset.map(|(option, _, level)| format!("{option}={level}").into()).collect()
}
