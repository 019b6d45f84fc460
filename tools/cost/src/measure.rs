//! Building and running each variant.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};

use crate::functions::{self, Sizes};
use crate::options::Options;
use crate::shape::Shape;
use crate::variant::{Toolchain, Variant, is_standard, suits};

const LAUNCH: &str = include_str!("launch.js");

pub(crate) struct Build {
    pub(crate) compile_seconds: f64,
    pub(crate) bytes: u64,
    pub(crate) functions: Sizes,
    /// `None` if it was not to be run.
    pub(crate) run: Option<Result<Run>>,
    /// Node.js's arguments. `None` if the module has no `main`, and no export was named.
    launch: Option<Vec<OsString>>,
}

/// The quickest run.
pub(crate) struct Run {
    pub(crate) seconds: f64,
    pub(crate) output: Vec<u8>,
}

/// One for each variant. A toolchain may be missing, or a program may not work with it.
pub(crate) fn all(variants: &[Variant], options: &Options, directory: &Path) -> Vec<Result<Build>> {
    let steps = variants.len() + options.runs;
    let mut builds: Vec<Result<Build>> = Vec::new();
    for (variant, step) in variants.iter().zip(1..) {
        eprintln!(
            "[{step}/{steps}] Building `{}` with {}",
            variant.name,
            variant.compiler.display()
        );
        let built = build(variant, options, &directory.join(step.to_string()));
        builds.push(built.inspect_err(|error| eprintln!("{error:#}")));
    }
    // In rounds, so that a busy moment does not fall on one build alone.
    for step in variants.len() + 1..=steps {
        eprintln!("[{step}/{steps}] Running each build");
        for build in builds.iter_mut().flatten() {
            let Some(launch) = &build.launch else { continue };
            build.run = Some(match build.run.take() {
                None => run(launch, options),
                Some(Ok(best)) => run(launch, options)
                    .map(|new| if new.seconds < best.seconds { new } else { best }),
                Some(failure) => failure,
            });
        }
    }
    builds
}

fn build(variant: &Variant, options: &Options, directory: &Path) -> Result<Build> {
    fs::create_dir(directory)?;
    let objects: Vec<PathBuf> =
        (0..options.sources.len()).map(|n| directory.join(format!("{n}.o"))).collect();
    let mut compile_seconds = 0.0;
    for (source, object) in options.sources.iter().zip(&objects) {
        let mut compile = Command::new(&variant.compiler);
        compile.args(variant.flags.iter().filter(|flag| suits(flag, source)));
        compile_seconds += timed(compile.arg("-c").arg(source).arg("-o").arg(object))?.seconds;
    }

    let (script, module) = (directory.join("program.js"), directory.join("program.wasm"));
    let is_wasi = variant.toolchain == Toolchain::Wasi;
    let invoked = options.invoke.as_deref();
    let shape = Shape::of(&objects, invoked)?;
    // The user's flags may name libraries, which must follow the objects.
    let mut link = Command::new(&variant.compiler);
    link.args(&objects)
        .args(variant.flags.iter().filter(|flag| !is_standard(flag)))
        .args(&variant.link_flags)
        .args(shape.link_flags(variant.toolchain));
    if is_wasi && variant.is_floor {
        // Guards for its functions would count as the program's own code.
        link.args((0..objects.len()).map(|n| format!("-Wl,--wasmlower-exempt={n}.o")));
    }
    timed(link.arg("-o").arg(if is_wasi { &module } else { &script }))?;

    let script_bytes = if is_wasi { 0 } else { fs::metadata(&script)?.len() };
    let through_launch = |kind: &str, file: &Path| {
        let words = ["--no-warnings", "-e", LAUNCH, "--", kind, invoked.unwrap_or("")];
        words.into_iter().map(OsString::from).chain([file.into()]).collect()
    };
    let launch: Option<Vec<OsString>> = match variant.toolchain {
        _ if shape != Shape::Command && invoked.is_none() => None,
        Toolchain::Wasi => Some(through_launch("wasi", &module)),
        Toolchain::Emscripten if invoked.is_some() => Some(through_launch("emscripten", &script)),
        Toolchain::Emscripten => Some(vec![script.into()]),
    };
    let bytes = script_bytes + functions::stripped_size(&fs::read(module)?)?;
    Ok(Build { compile_seconds, bytes, functions: functions::sizes(&objects)?, run: None, launch })
}

fn run(launch: &[OsString], options: &Options) -> Result<Run> {
    timed(Command::new(&options.node).args(launch).args(&options.arguments))
}

fn timed(command: &mut Command) -> Result<Run> {
    let (program, start) = (PathBuf::from(command.get_program()), Instant::now());
    let done = command.stdin(Stdio::null()).output().with_context(|| {
        format!("cannot start {}; name another, as --help shows", program.display())
    })?;
    if !done.status.success() {
        // The table has room for one line.
        let errors = String::from_utf8_lossy(&done.stderr);
        let gist = errors.lines().find(|line| line.to_lowercase().contains("error")).unwrap_or("");
        bail!("{} failed with {}. {gist}\n{errors}", program.display(), done.status);
    }
    Ok(Run { seconds: start.elapsed().as_secs_f64(), output: done.stdout })
}
