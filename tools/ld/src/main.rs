//! `wasmlower-ld`: runs wasm-ld for a `portable` program, and finishes what only the linker can know.
//!
//! The config files have clang start this program in place of wasm-ld. It links into a temporary
//! directory, asks wasm-ld for a map of the result, and then edits the module:
//!
//! 1. `calls` finds the functions that an unwind may leave.
//! 2. `origins` finds the functions that were not lowered, and so would run on after an unwind.
//! 3. `fold` removes the checks of lowered code that follow calls which cannot unwind.
//! 4. `guard` stops the program where a call has no check. With none such, it adds nothing.
//! 5. `fibers` lets the program switch stacks, if it has the runtime for that.
//! 6. `host` wraps each way between the module and its host.
//!
//! Only a module that then validates reaches its destination, through `output`.

mod arguments;
mod component;
mod finish;
mod installation;
mod origins;
mod output;
mod padding;
mod symbol_table;
mod wrap;

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use rustix::process::{Signal, getpid, kill_process};

use crate::arguments::Arguments;
use crate::finish::Outcome;
use crate::installation::Installation;
use crate::output::Staging;
use wasmlower_rewrite::map::Map;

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
    Link { linker: &installation.linker(), arguments, staging }.run()
}

struct Link<'a> {
    linker: &'a Path,
    arguments: Arguments,
    staging: Staging,
}

impl Link<'_> {
    fn run(&self) -> Result<ExitStatus> {
        let (linked, map) = (self.staging.output(), self.staging.file("map"));
        let mut words = self.arguments.words.clone();
        words.extend(["-o".into(), words::from_path(&linked), words::joined("--Map=", &map)]);

        // Under wasm-component-ld the directory is a temporary one.
        let (name, mut may_repeat) = (words::file_name(&self.arguments.output), true);
        loop {
            let status = self.start_linker(&words)?;
            // A question such as --version makes no module.
            if !status.success() || !linked.exists() {
                return Ok(status);
            }
            let (module, map) =
                (fs::read(&linked)?, fs::read(&map).context("wasm-ld wrote no map")?);
            let outcome = finish::run(&module, &Map::parse(&map), &self.arguments, may_repeat);
            match outcome.with_context(|| format!("cannot finish {name}"))? {
                Outcome::Needs(object) => {
                    words.push(words::from_path(&self.staging.write("padding.o", &object)?));
                    may_repeat = false;
                }
                Outcome::Finished(edited) => {
                    if let Some(destination) = &self.arguments.map {
                        self.staging.deliver_map(&map, destination)?;
                    }
                    self.staging.deliver(&edited.unwrap_or(module))?;
                    return Ok(status);
                }
            }
        }
    }

    fn start_linker(&self, words: &[BString]) -> Result<ExitStatus> {
        // The command line may be too long for the system.
        let argument = words::joined("@", &self.staging.write("arguments", &words::quote(words))?);
        Command::new(self.linker).arg(words::as_path(&argument)).status().with_context(|| {
            format!("cannot start {}; {}", self.linker.display(), installation::missing_linker())
        })
    }
}
