//! `wasmlower-cost`: what exceptions and setjmp cost a program in compile time, size and run time.

mod functions;
mod measure;
mod report;
mod variant;

use std::ffi::OsString;
use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Builds a program with no support for unwinding and in each mechanism, and compares the builds.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The C and C++ files of a whole program
    #[arg(required = true)]
    sources: Vec<PathBuf>,
    /// Flags for each compile and link, such as -O2. Those that choose a mechanism are left out.
    #[arg(last = true)]
    flags: Vec<String>,

    /// An argument for the program; may be repeated. Choose ones with which it does not unwind.
    #[arg(long = "arg", value_name = "ARGUMENT", allow_hyphen_values = true)]
    arguments: Vec<OsString>,
    /// How often to run each build; 0 only builds
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// How many functions to list for each mechanism
    #[arg(long, default_value_t = 5)]
    functions: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Builds `js` and `wasm`
    #[arg(long, env = "EMCC", default_value = "emcc")]
    emcc: PathBuf,
    /// The plugin for emcc's LLVM [default: one that was built with this program]
    #[arg(long)]
    emcc_plugin: Option<PathBuf>,
    /// Builds `portable`
    #[arg(long, default_value = option_env!("WASMLOWER_CLANG").unwrap_or("clang"))]
    clang: PathBuf,
    /// Runs every build
    #[arg(long, env = "NODE", default_value = "node")]
    node: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    for source in &options.sources {
        ensure!(source.is_file(), "there is no file {}; put flags after `--`", source.display());
    }
    let program = std::env::current_exe()?;
    let prefix = program.ancestors().nth(2).context("this program must be in PREFIX/bin")?;
    let directory = tempfile::tempdir()?;

    let variants = variant::all(&options, prefix);
    let builds = measure::all(&variants, &options, directory.path());
    let report = report::Report::new(&variants, &builds, options.functions);
    if options.json {
        writeln!(stdout(), "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        report.print(stdout())?;
    }
    ensure!(builds.iter().any(Result::is_ok), "every build failed; see above for why");
    Ok(())
}
