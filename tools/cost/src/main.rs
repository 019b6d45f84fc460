//! `wasmlower-cost`: what exceptions and setjmp cost a program in compile time, size and run time.

mod functions;
mod measure;
mod options;
mod report;
mod shape;
mod variant;

use std::io::{Write, stdout};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::options::Options;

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
