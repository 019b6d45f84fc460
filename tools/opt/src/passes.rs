//! Runs one of our passes, and prints what it has to say.

use anyhow::{Context, Result, ensure};
use wasm_encoder::Encode;
use wasmlower_rewrite::asyncify::{self, Report};
use wasmlower_rewrite::{exceptions, threads};
use wasmlower_wasm::Module;

use crate::command_line::{Job, Pass};
use crate::files::Artifact;
use crate::progress::Progress;

const MOST_COSTS: usize = 20;

pub(crate) fn run(
    pass: Pass,
    job: &Job,
    input: Artifact,
    is_last: bool,
    progress: &mut Progress,
) -> Result<Artifact> {
    ensure!(input.module.starts_with(b"\0asm"), "it is not a WebAssembly module");
    progress.wait_for("reading", input.module.len());
    let mut module = Module::parse(&input.module).context("it is invalid or unsupported")?;
    if let Some(map) = &input.source_map {
        module.set_source_map(map);
    }
    module.remove_custom_sections(|name| match name {
        "name" => is_last && !job.keeps_debug_info,
        "target_features" => is_last && job.strips_features,
        _ => {
            !job.keeps_debug_info && (name.starts_with(".debug_") || name == "external_debug_info")
        }
    });
    if let Some(url) = job.map_url.as_deref().filter(|_| is_last) {
        let mut data: Vec<u8> = Vec::new();
        url.encode(&mut data);
        module.set_custom_section("sourceMappingURL", data);
    }

    let mut show = |done: usize, all: usize| progress.show(pass, done, all);
    let (mut wrappers, mut needs_multivalue) = (Vec::new(), input.needs_multivalue);
    let (mut warnings, report) = match pass {
        Pass::LowerExceptions => {
            let lowered = exceptions::lower(&mut module, &mut show)?;
            (wrappers, needs_multivalue) = (lowered.wrappers, lowered.needs_multivalue);
            (lowered.warnings, None)
        }
        Pass::LowerThreads => {
            threads::lower(&mut module, &mut show)?;
            (Vec::new(), None)
        }
        Pass::Asyncify => {
            let report = asyncify::run(&mut module, &job.asyncify, &input.wrappers, &mut show)?;
            (report.warnings.clone(), Some(report))
        }
    };
    progress.wait_for("writing", input.module.len());
    let output = module.finish()?;
    progress.clear();
    warnings.extend(output.warnings);
    warnings.iter().for_each(|warning| eprintln!("wasmlower-opt: warning: {warning}"));
    report.map(|report| explain(job, &report)).transpose()?;
    Ok(Artifact { module: output.bytes, source_map: output.source_map, wrappers, needs_multivalue })
}

fn explain(job: &Job, report: &Report) -> Result<()> {
    let mut lines: Vec<String> =
        report.decisions().take_while(|_| job.asyncify.is_verbose).collect();
    for name in &job.questions {
        let answers = report.why(name);
        ensure!(
            !answers.is_empty(),
            "--why has found no function `{name}`; link the module with its names"
        );
        lines.extend(answers);
    }
    if job.asyncify.measures {
        lines.push(format!("{:>10} {:>9}  nearest source of an unwind", "bytes", "functions"));
        let rows = report.costs().into_iter().take(MOST_COSTS);
        lines.extend(
            rows.map(|(bytes, functions, source)| format!("{bytes:>10} {functions:>9}  {source}")),
        );
    }
    // The module may be on its way to the standard output. A reader that has stopped is no error.
    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    match job.output.as_deref() == Some("-".as_ref()) {
        true => eprint!("{text}"),
        false => _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes()),
    }
    Ok(())
}
