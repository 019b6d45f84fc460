//! `wasmlower-opt`: runs our passes on a finished module, and leaves the rest of a command to `wasm-opt`.
//!
//! `command_line` parts the passes into *stages*, each of which is all ours or all Binaryen's. The module
//! goes through those in turn, in `passes` or in `binaryen`, and reaches its destination through `files` only
//! when all have succeeded. `root` makes the directory by which emcc finds this program.
//!
//! The program also builds for WASI. `system` has what it then needs of its host.

mod binaryen;
mod command_line;
mod files;
mod passes;
mod progress;
mod root;
mod system;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::binaryen::Binaryen;
use crate::command_line::{Command, Job, Stage};
use crate::files::{Artifact, Destination};
use crate::progress::Progress;

const HELP: &str = "\
usage: wasmlower-opt INPUT -o OUTPUT PASS...

Rewrites a WebAssembly module. It takes the command line of Binaryen's wasm-opt.

  --asyncify                  Let the module unwind its stack and rewind it, through Asyncify's interface.
  --pass-arg=asyncify-NAME    Any of Binaryen's arguments for that pass, as NAME or NAME@VALUE.
  --lower-exceptions          Let the module run on an engine without exception handling.
  --lower-threads             Let a module of wasm32-wasip1-threads run on an engine without threads.
  --why=FUNCTION              Say why --asyncify has instrumented that function.
  --costs                     List the imports and indirect calls for which --asyncify has added the most code.
  -g                          Keep names and DWARF.
  --input-source-map=FILE, --output-source-map=FILE, --output-source-map-url=URL
  --binaryen-root             Print a directory for emcc's EM_BINARYEN_ROOT, and do nothing else.

Any other pass goes to the wasm-opt that $WASMLOWER_WASM_OPT names, or else to the one on the PATH.";

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("wasmlower-opt: error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    system::start()?;
    let mut arguments = env::args_os();
    let (program, arguments) = (arguments.next().unwrap_or_default(), Vec::from_iter(arguments));
    let program = Path::new(&program);
    match Command::parse(&arguments)? {
        Command::Help => println!("{HELP}"),
        // Builds read Binaryen's version from the first line.
        Command::Version => {
            if let Ok(binaryen) = Binaryen::find(program) {
                binaryen.forward(&[OsString::from("--version")])?;
            }
            println!("wasmlower-opt {}", env!("CARGO_PKG_VERSION"));
        }
        Command::BinaryenRoot => println!("{}", root::make(program)?.display()),
        Command::Forward => {
            let binaryen = Binaryen::find(program).context("the command has none of our passes")?;
            return binaryen.forward(&arguments).map(ExitCode::from);
        }
        Command::Run(mut job) => {
            let input = Artifact::read(&job)?;
            if binaryen::needs_its_asyncify(&job, &input.module) {
                eprintln!(
                    "wasmlower-opt: note: a module that loads code lazily needs Binaryen's own Asyncify"
                );
                return Binaryen::find(program)?.forward(&arguments).map(ExitCode::from);
            }
            job.asyncify.quotes_entries = job.asyncify.has_lists()
                && binaryen::behind(program)
                    .is_some_and(|program| Binaryen { program }.quotes_entries());
            if input.is_text() {
                job.stages.insert(0, Stage::Theirs(vec!["--roundtrip".into()]));
            }
            run_job(program, &job, input)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn run_job(program: &Path, job: &Job, mut artifact: Artifact) -> Result<()> {
    let first_foreign = job.stages.iter().find_map(|stage| match stage {
        Stage::Theirs(words) => words.first(),
        Stage::Ours(_) => None,
    });
    let find = |word: &OsString| {
        Binaryen::find(program)
            .with_context(|| format!("`{}` is not one of our options", word.display()))
    };
    let binaryen = first_foreign.map(find).transpose()?;
    let destination = Destination::new(job)?;
    let mut progress = Progress::new();
    for (at, stage) in job.stages.iter().enumerate() {
        let is_last = at + 1 == job.stages.len();
        artifact = match (stage, &binaryen) {
            (Stage::Ours(pass), _) => passes::run(*pass, job, artifact, is_last, &mut progress),
            (Stage::Theirs(words), Some(binaryen)) => {
                progress.wait_for("wasm-opt", artifact.module.len());
                binaryen.run(words, job, artifact, is_last, &destination.scratch())
            }
            (Stage::Theirs(_), None) => unreachable!("it has been found"),
        }
        .with_context(|| format!("cannot rewrite {}", job.input.display()))?;
    }
    destination.deliver(artifact)
}
