//! Each file in wat/ is a module whose first line names a pass. Below its `;; Becomes:` stand the functions
//! that it had after that pass, or the error. `WASMLOWER_UPDATE=1` writes that part anew.
//!
//! The text shows only that the output has changed. So a module with exports is also run, through the
//! harness.

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use wasmlower_rewrite::checks::{self, Exit};
use wasmlower_rewrite::scheduler::{Protocol, Suspender};
use wasmlower_wasm::{CallGraph, Module};

use crate::harness::{self, Leaving, Pair, probes};

const SEPARATOR: &str = ";; Becomes:\n";

/// The first import suspends or unwinds. Global 0 is the flag, and global 1 the stack pointer.
pub(crate) fn apply(pass: &str, module: &mut Module) -> Result<()> {
    let (own, graph) = (module.defined_functions(), CallGraph::of(module));
    let reach = graph.reach([0], |_| false);
    let reached = own.clone().filter(|&function| reach.has(function));
    match pass {
        "emit" => own.for_each(|function| module.replace_body(function, &module.body(function))),
        "fold" => checks::fold(
            module,
            own,
            &graph,
            &checks::Protocol { sources: vec![0], ..Default::default() },
        ),
        "add" => {
            for function in reached {
                let body = module.body(function);
                let calls = (0..body.instructions.len())
                    .filter(|&at| reach.has_call(&body.instructions[at].op))
                    .collect();
                checks::add(
                    module,
                    function,
                    body,
                    &calls,
                    0,
                    Exit { hook: None, stack_pointer: Some(1) },
                )?;
            }
        }
        "suspend" | "suspend with a flag" | "suspend in memory64" => {
            let (protocol, resume) = harness::add_runtime(module, pass.ends_with("64"));
            let flag = pass.ends_with("flag").then_some(0);
            let protocol = Protocol { flag, ..protocol };
            let mut suspender = Suspender::new(module, &protocol, &reach);
            for function in reached {
                suspender.instrument(module, function, &module.describe(function))?;
            }
            suspender.finish(module, resume);
        }
        _ => bail!("no pass is called `{pass}`"),
    }
    Ok(())
}

fn outcome(pass: &str, input: &[u8]) -> Result<String> {
    let mut module = Module::parse(input)?;
    apply(pass, &mut module)?;
    let text = wasmprinter::print_bytes(module.finish()?.bytes)?;
    let (mut shown, mut is_shown) = (String::new(), false);
    for line in text.lines().filter_map(|line| line.strip_prefix("  ")) {
        if line.starts_with('(') {
            is_shown = line.starts_with("(func")
                && !["$save_frame", "$resume "].iter().any(|own| line.contains(own));
        }
        shown.extend(is_shown.then(|| format!("{line}\n")));
    }
    Ok(shown)
}

#[test]
fn each_case_gives_its_text() -> Result<()> {
    let (mut stale, mut pairs) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wat"))? {
        let path = entry?.path();
        let old = fs::read_to_string(&path)?.replace("\r\n", "\n");
        let source = old.split(SEPARATOR).next().unwrap_or_default();
        let pass = source.lines().next().unwrap_or_default().trim_start_matches(";; Pass: ");
        let input = wat::parse_str(source)?;
        let result = outcome(pass, &input);
        if result.is_ok() && source.contains("(export") {
            let name = path.file_stem().unwrap_or_default().display().to_string();
            let driven = probes::add(&input, &mut fastrand::Rng::with_seed(0), 0)?;
            pairs.push(match pass {
                "emit" => Pair { name, after: harness::copy(&driven)?, before: driven },
                "add" | "fold" => {
                    let before = harness::unwind(&driven, Leaving::Trap)?;
                    Pair { name, before, after: harness::unwind(&driven, Leaving::FoldedChecks)? }
                }
                _ => Pair {
                    name,
                    after: harness::suspend(&driven, pass.ends_with("64"))?,
                    before: driven,
                },
            });
        }

        let text = result.unwrap_or_else(|error| format!("error: {error:#}"));
        let new = text
            .lines()
            .fold(format!("{source}{SEPARATOR}"), |new, line| new + ";; " + line + "\n");
        if std::env::var_os("WASMLOWER_UPDATE").is_some() {
            fs::write(&path, new)?;
        } else if new != old {
            stale.push(path);
        }
    }
    assert!(
        stale.is_empty(),
        "these have changed; run with WASMLOWER_UPDATE=1, and read the diff: {stale:?}"
    );
    for (pair, run) in pairs.iter().zip(harness::compare(&pairs)) {
        assert!(
            pair.name.starts_with("emit") || run.resumes + run.unwinds > 0,
            "{} has no event",
            pair.name
        );
    }
    Ok(())
}
