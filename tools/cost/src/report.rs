//! The comparison, as data and as a table.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use tabwriter::TabWriter;

use crate::measure::{Build, Run};
use crate::variant::{Toolchain, Variant};

/// The table cuts longer names of functions short. JSON has them whole.
const NAME_WIDTH: usize = 100;

#[derive(Serialize)]
pub(crate) struct Report {
    builds: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    mechanism: &'static str,
    toolchain: Toolchain,
    compile_seconds: Option<Cost>,
    bytes: Option<Cost>,
    run_seconds: Option<Cost>,
    functions: Vec<Growth>,
    /// Why a figure is missing or not to be trusted.
    problem: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
struct Cost {
    value: f64,
    /// Over that of the same toolchain's build with no support.
    ratio: Option<f64>,
}

#[derive(Serialize)]
struct Growth {
    name: String,
    added_bytes: u64,
}

impl Report {
    pub(crate) fn new(variants: &[Variant], builds: &[Result<Build>], functions: usize) -> Self {
        let pairs = || variants.iter().zip(builds);
        let row = |(variant, build): (&Variant, &Result<Build>)| {
            let floor =
                pairs().find(|(other, _)| other.is_floor && other.toolchain == variant.toolchain);
            Row::new(variant, build, floor.and_then(|(_, floor)| floor.as_ref().ok()), functions)
        };
        Self { builds: pairs().map(row).collect() }
    }

    pub(crate) fn print(&self, output: impl Write) -> io::Result<()> {
        let mut output = TabWriter::new(output).padding(3);
        writeln!(output, "mechanism\ttoolchain\tcompile, s\tsize, bytes\trun, s")?;
        for row in &self.builds {
            let [compile, size, run] =
                [(row.compile_seconds, 2), (row.bytes, 0), (row.run_seconds, 3)].map(cell);
            writeln!(output, "{}\t{}\t{compile}\t{size}\t{run}", row.mechanism, row.toolchain())?;
        }
        for row in &self.builds {
            if let Some(problem) = row.problem.as_ref().and_then(|problem| problem.lines().next()) {
                writeln!(output, "\n`{}` for {}: {problem}", row.mechanism, row.toolchain())?;
            }
            if !row.functions.is_empty() {
                writeln!(output, "\nThe functions that `{}` adds most bytes to:", row.mechanism)?;
            }
            for Growth { name, added_bytes } in &row.functions {
                writeln!(output, "{added_bytes:>8}  {name:.NAME_WIDTH$}")?;
            }
        }
        output.flush()
    }
}

impl Row {
    fn new(
        variant: &Variant,
        outcome: &Result<Build>,
        floor: Option<&Build>,
        functions: usize,
    ) -> Self {
        let build = outcome.as_ref().ok();
        let cost = |of: fn(&Build) -> Option<f64>| {
            let value = build.and_then(of)?;
            Some(Cost { value, ratio: floor.and_then(of).map(|floor| value / floor) })
        };
        let differs = build
            .and_then(run_of)
            .zip(floor.and_then(run_of))
            .is_some_and(|(a, b)| a.output != b.output);
        let problem = match outcome.as_ref().map(|build| &build.run) {
            Err(error) => Some(format!("{error:#}")),
            Ok(Some(Err(error))) if variant.is_floor => {
                Some(format!("it stops if the program unwinds, and {error:#}"))
            }
            Ok(Some(Err(error))) => Some(format!("{error:#}")),
            Ok(_) => {
                differs.then(|| "its output is not that of the build with no support".to_owned())
            }
        };
        Self {
            mechanism: variant.name,
            toolchain: variant.toolchain,
            compile_seconds: cost(|build| Some(build.compile_seconds)),
            bytes: cost(|build| Some(build.bytes as f64)),
            run_seconds: cost(|build| Some(run_of(build)?.seconds)),
            functions: build
                .zip(floor)
                .map_or(Vec::new(), |(build, floor)| growth(build, floor, functions)),
            problem,
        }
    }

    fn toolchain(&self) -> &'static str {
        match self.toolchain {
            Toolchain::Emscripten => "Emscripten",
            Toolchain::Wasi => "WASI",
        }
    }
}

fn run_of(build: &Build) -> Option<&Run> {
    build.run.as_ref()?.as_ref().ok()
}

fn growth(build: &Build, floor: &Build, most: usize) -> Vec<Growth> {
    let grown = build.functions.iter().filter_map(|(name, size)| {
        let added_bytes = size.saturating_sub(floor.functions.get(name).copied().unwrap_or(0));
        (added_bytes > 0).then(|| Growth { name: name.clone(), added_bytes })
    });
    let mut grown: Vec<Growth> = grown.collect();
    grown.sort_by_key(|growth| Reverse(growth.added_bytes));
    grown.truncate(most);
    grown
}

fn cell((cost, decimals): (Option<Cost>, usize)) -> String {
    match cost {
        None => "-".to_owned(),
        Some(Cost { value, ratio: None }) => format!("{value:.decimals$}"),
        Some(Cost { value, ratio: Some(ratio) }) => format!("{value:.decimals$} ({ratio:.2}x)"),
    }
}
