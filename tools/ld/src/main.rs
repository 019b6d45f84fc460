//! `wasmlower-ld`: runs wasm-ld for a `portable` program, and finishes what only the linker can know.
//!
//! The config files have clang start this program in place of wasm-ld. It links, asks wasm-ld for a
//! map of the result, and then edits the module:
//!
//! 1. `calls` finds the functions that an unwind may leave.
//! 2. `fold` removes the checks of lowered code that follow calls which cannot unwind.
//! 3. `origins` finds the functions that were not lowered, and so would run on after an unwind.
//! 4. `guard` makes each of those stop the program instead. With none, it adds nothing.
//! 5. `fibers` lets the program switch stacks, if it has the runtime for that.

mod abi;
mod arguments;
mod calls;
mod code;
mod complaint;
mod component;
mod fibers;
mod finish;
mod fold;
mod guard;
mod installation;
mod map;
mod module;
mod names;
mod origins;
mod padding;

use std::io::{Write, stdout};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use crate::arguments::Arguments;
use crate::finish::Outcome;
use crate::installation::Installation;
use crate::map::Map;

fn main() -> ExitCode {
    match run() {
        Ok(status) if status.success() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("wasmlower-ld: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<ExitStatus> {
    let command: Vec<BString> =
        env::args_os().map(|word| words::from_path(word.as_ref())).collect();
    let words = words::expand_response_files(&command[1..])?;
    let installation = Installation::find()?;
    if words::file_name(&command[0]).contains_str("wasm-component-ld") {
        return component::link(words, &installation);
    }
    let directory = tempfile::tempdir()?;
    let mut arguments = Arguments::parse([words, component::withheld_words()].concat());
    installation.complete(&mut arguments)?;
    Link { linker: &installation.linker(), arguments, directory: directory.path() }.run()
}

struct Link<'a> {
    linker: &'a Path,
    arguments: Arguments,
    /// For temporary files.
    directory: &'a Path,
}

impl Link<'_> {
    fn run(&self) -> Result<ExitStatus> {
        let (linked, map) = (self.directory.join("linked"), self.directory.join("map"));
        let is_piped = self.arguments.output == "-";
        let output = if is_piped { &linked } else { words::as_path(&self.arguments.output) };
        let mut words = self.arguments.words.clone();
        words.extend(["-o".into(), words::from_path(output), words::joined("--Map=", &map)]);

        let mut may_repeat = true;
        loop {
            let status = self.start_linker(&words)?;
            // A question such as --version makes no map, and /dev/null keeps no module.
            if !status.success() || !map.exists() || !output.is_file() {
                return Ok(status);
            }
            // A build must not go on with a module that is only half made.
            let outcome = self.finish(output, &map, may_repeat).inspect_err(|_| {
                fs::remove_file(output).ok();
            });
            match outcome.with_context(|| format!("cannot finish {}", output.display()))? {
                Outcome::Needs(object) => {
                    let path = self.directory.join("padding.o");
                    fs::write(&path, object)?;
                    words.push(words::from_path(&path));
                    may_repeat = false;
                }
                Outcome::Finished(module) => {
                    module.map(|module| fs::write(output, module)).transpose()?;
                    self.deliver(is_piped.then_some(output), &map)?;
                    return Ok(status);
                }
            }
        }
    }

    fn start_linker(&self, words: &[BString]) -> Result<ExitStatus> {
        // The command line may be too long for the system.
        let file = self.directory.join("arguments");
        fs::write(&file, words::quote(words))?;
        let argument = words::joined("@", &file);
        Command::new(self.linker).arg(words::as_path(&argument)).status().with_context(|| {
            format!("cannot start {}; {}", self.linker.display(), installation::missing_linker())
        })
    }

    fn finish(&self, output: &Path, map: &Path, may_repeat: bool) -> Result<Outcome> {
        finish::run(&fs::read(output)?, &Map::parse(&fs::read(map)?), &self.arguments, may_repeat)
    }

    /// Writes what the user asked for, but we had wasm-ld put elsewhere.
    fn deliver(&self, piped: Option<&Path>, map: &Path) -> Result<()> {
        if let Some(module) = piped {
            stdout().write_all(&fs::read(module)?)?;
        }
        match self.arguments.maps.last() {
            Some(path) if path == "-" => stdout().write_all(&fs::read(map)?)?,
            Some(path) => fs::write(words::as_path(path), fs::read(map)?)
                .with_context(|| format!("cannot write the map {path}"))?,
            None => {}
        }
        Ok(())
    }
}
