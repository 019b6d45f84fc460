//! `wasmlower-ld`: runs wasm-ld for a `portable` program, and finishes what only the linker can know.
//!
//! The config files have clang start this program in place of wasm-ld. It links into a temporary
//! directory, and asks wasm-ld for a `map` of the result. `finish` gives the module to the rewriter, with the
//! symbols from that map and the `provenance` of its functions. Only a module that then validates reaches its
//! destination, through `output`.

mod arguments;
mod component;
mod finish;
mod installation;
mod map;
mod object_file;
mod output;
mod provenance;
mod wrap;

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use rustix::process::{Signal, getpid, kill_process};

use crate::arguments::Arguments;
use crate::finish::Linked;
use crate::installation::Installation;
use crate::output::Staging;

fn main() -> ExitCode {
    match run() {
        Ok(status) => end_with(status),
        Err(error) => {
            eprintln!("wasmlower-ld: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Ends as the linker did, so that the compiler's driver can tell a kill or a crash from an error.
fn end_with(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal().and_then(Signal::from_named_raw) {
        eprintln!("wasmlower-ld: error: the linker ended by {status}");
        _ = kill_process(getpid(), signal);
    }
    if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run() -> Result<ExitStatus> {
    let command: Vec<BString> =
        env::args_os().map(|word| words::from_path(word.as_ref())).collect();
    let (name, words) = (words::file_name(&command[0]), arguments::expand(&command[1..])?);
    let installation = Installation::find()?;
    if name.contains_str("wasm-component-ld") {
        return component::link(words, &installation);
    }
    let mut arguments = Arguments::parse([words, component::withheld_words()].concat())?;
    // Under that name this is the linker of the SDK, whose libraries are lowered.
    if name.starts_with(b"wasm-ld") || component::is_running() || arguments.has_fibers() {
        installation.add_runtime(&mut arguments);
    }
    arguments.check()?;
    installation.complete(&mut arguments)?;
    let staging = Staging::new(&arguments.output)?;
    let linker = match &arguments.linker[..] {
        [] => vec![words::from_path(&installation.linker())],
        theirs => theirs.to_vec(),
    };
    Link { linker, arguments, staging }.run()
}

struct Link {
    /// Its command.
    linker: Vec<BString>,
    arguments: Arguments,
    staging: Staging,
}

impl Link {
    fn run(&self) -> Result<ExitStatus> {
        let (linked, map) = (self.staging.output(), self.staging.file("map"));
        let mut words = self.arguments.words.clone();
        words.extend(["-o".into(), words::from_path(&linked), words::joined("--Map=", &map)]);

        let status = self.start_linker(&words)?;
        // A question such as --version makes no module.
        if !status.success() || !linked.exists() {
            return Ok(status);
        }
        let linked = Linked {
            module: fs::read(linked)?,
            map: fs::read(map).context("wasm-ld wrote no map")?,
        };
        // Under wasm-component-ld the directory is a temporary one.
        let name = words::file_name(&self.arguments.output);
        let finished = finish::run(linked, &self.arguments)
            .with_context(|| format!("cannot finish {name}"))?;
        if let Some(destination) = &self.arguments.map {
            self.staging.deliver_map(&finished.map, destination)?;
        }
        self.staging.deliver(&finished.module)?;
        Ok(status)
    }

    fn start_linker(&self, words: &[BString]) -> Result<ExitStatus> {
        // The command line may be too long for the system.
        let argument = words::joined("@", &self.staging.write("arguments", &words::quote(words))?);
        let arguments = self.linker[1..].iter().chain([&argument]).map(|word| words::as_path(word));
        Command::new(words::as_path(&self.linker[0])).args(arguments).status().with_context(|| {
            format!("cannot start {}; {}", self.linker[0], installation::missing_linker())
        })
    }
}
