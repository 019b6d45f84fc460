//! Runs a job in two halves: the front end of the user's compiler, and our clang's passes and backend.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use bstr::BString;

use crate::job::Job;
use crate::llvm::{self, LLVM_MAJOR};
use crate::process::{self, Outcome, Process, Status};
use crate::settings::Settings;
use crate::side_files::{self, Run};
use crate::source::Source;
use crate::{attribute, diagnostics, overlay, schedule, upgrade};

const BITCODE_START: &[u8] = b"BC";

/// `their_major` is the version of the LLVM in the user's compiler. `hides_suspend_points` is what
/// [`parse`] said of an earlier job, if one made this job's input.
pub(crate) fn run(
    job: &Job,
    their_major: u32,
    hides_suspend_points: bool,
    settings: &Settings,
) -> Result<Status> {
    let status = check_versions(job, their_major).and_then(|()| {
        let (job, directory) = (guarded(job, their_major)?, process::temporary_directory()?);
        let source = Source::keep(&job, directory.path())?;
        compile(&source, their_major, hides_suspend_points, settings)?.show()
    });
    if !matches!(status, Ok(Status::SUCCESS)) {
        schedule::remove_output(job)?;
    }
    status
}

/// Runs a job that only parses. Also tells whether it wrote IR that may not show a suspend point.
pub(crate) fn parse(job: &Job, their_major: u32, settings: &Settings) -> Result<(Status, bool)> {
    let (job, directory) = (guarded(job, their_major)?, process::temporary_directory()?);
    let source = Source::keep(&job, directory.path())?;
    let (outcome, hides_marks) = attribute::parse(&source, &job, settings)?;
    Ok((outcome.show()?, job.writes_code() && hides_marks))
}

fn guarded(job: &Job, their_major: u32) -> Result<Job> {
    Ok(job.with_flags(&upgrade::guards(job, their_major, LLVM_MAJOR.parse()?)))
}

fn check_versions(job: &Job, theirs: u32) -> Result<()> {
    let (ours, source): (u32, _) = (LLVM_MAJOR.parse()?, job.source());
    ensure!(
        theirs <= ours,
        "{source}: the compiler writes the IR of LLVM {theirs}, but this wasmlower was built for LLVM \
         {ours}, which cannot read that; use the build for LLVM {theirs} or later"
    );
    ensure!(
        theirs == ours || !job.is_for_lto(),
        "{source}: with -flto this wasmlower would write the bitcode of LLVM {ours}, but the \
         compiler's linker has LLVM {theirs}; leave out -flto, or use the build for LLVM {theirs}"
    );
    Ok(())
}

fn compile(
    source: &Source,
    their_major: u32,
    hides_suspend_points: bool,
    settings: &Settings,
) -> Result<Outcome> {
    let Source { job, directory, .. } = *source;
    let mut back_end = back_end(source, settings)?;
    // Started first, so that it loads its libraries while the front end works, unless it would report
    // that wait as its own time. If we are killed, it must not take an empty input for a module and
    // write an object, so it gets a beginning at once.
    let mut early = (!side_files::records_times(job)).then(|| start(&back_end)).transpose()?;
    early.iter_mut().for_each(|process| process.write(BITCODE_START));

    let bitcode = directory.join("ir.bc");
    let front_end = side_files::apart(job, Run::Front, directory).front_end(&bitcode);
    let (front, hides_marks) = attribute::parse(source, &front_end, settings)?;
    if !front.status.is_success() || !bitcode.exists() {
        side_files::deliver(job, directory, &[Run::Front])?;
        return Ok(front);
    }
    let ir = upgrade::coroutines(fs::read(bitcode)?, job, their_major, LLVM_MAJOR.parse()?)?;
    if hides_suspend_points || hides_marks {
        back_end = back_end.with_last_flags(&["-mllvm".into(), "-wasmlower-fiber=all".into()]);
        early = None;
    }
    let generate = |job: &Job| finish(start(job)?, &ir);
    let back = match early.zip(ir.strip_prefix(BITCODE_START)) {
        Some((early, rest)) => finish(early, rest),
        None => generate(&back_end),
    }?;
    if diagnostics::count_others(&back.diagnostics) == 0 {
        return join(source, front, back);
    }
    explain(source, settings, front, back, |flags| generate(&back_end.with_last_flags(flags)))
}

/// Has the user's compiler do the whole job, because only it can show the line of a fault in inline
/// assembly, or knows of a pragma. Its code is not ours, so its verdict counts only where there may be
/// such a pragma. `repeat` runs the back end again, with further flags.
fn explain(
    source: &Source,
    settings: &Settings,
    front: Outcome,
    mut back: Outcome,
    repeat: impl Fn(&[BString]) -> Result<Outcome>,
) -> Result<Outcome> {
    let Source { job, directory, .. } = *source;
    let silence = diagnostics::left_to_pragmas(source);
    let is_heard = !back.status.is_success() || !diagnostics::ours(&back.diagnostics).is_empty();
    if is_heard && !silence.is_empty() {
        back = repeat(&silence)?;
    }
    let obeys_pragmas = !silence.is_empty() && back.status.is_success();

    let whole = side_files::discarded(job, directory).with_output(Path::new("/dev/null"));
    let (whole, _) = attribute::parse(source, &whole, settings)?;
    let [in_front, in_back, in_whole] =
        [&front, &back, &whole].map(|run| diagnostics::count_others(&run.diagnostics));
    let says_as_much = match back.status.is_success() {
        true => whole.status.is_success() && in_whole >= in_front + in_back,
        false => !whole.status.is_success(),
    };
    if !obeys_pragmas && !says_as_much {
        return join(source, front, back);
    }
    let ours = diagnostics::ours(&back.diagnostics);
    let speakers: &[Run] = match (ours.is_empty(), obeys_pragmas) {
        (true, _) => &[Run::Whole],
        (false, true) => &[Run::Whole, Run::Back],
        (false, false) => &[Run::Front, Run::Back],
    };
    side_files::deliver(job, directory, speakers)?;
    Ok(Outcome {
        status: whole.status,
        output: [front.output, back.output].concat(),
        diagnostics: [whole.diagnostics, ours].concat(),
    })
}

/// The back end reads the IR from standard input, but under the module's name, which bitcode lacks.
fn back_end(source: &Source, settings: &Settings) -> Result<Job> {
    let (job, name) =
        (side_files::apart(source.job, Run::Back, source.directory), source.module_name());
    // No file can go by such a name on a command line.
    if name.is_empty() || name.starts_with(b"-") {
        return Ok(job.back_end(&llvm::for_back_end(), b"-", settings));
    }
    let pair = (name.as_slice(), "/proc/self/fd/0".into());
    let flags = overlay::write(&job, &[pair], &source.directory.join("ir.yaml"))?;
    Ok(job.back_end(&llvm::for_back_end(), &name, settings).with_last_flags(&flags))
}

fn start(back_end: &Job) -> Result<Process> {
    Process::start(&back_end.0, |process| process::with_pipes(process, Stdio::piped()))
        .with_context(|| format!("install clang {LLVM_MAJOR}, or name it in WASMLOWER_CLANG"))
}

fn finish(back_end: Process, ir: &[u8]) -> Result<Outcome> {
    let outcome = back_end.finish(ir)?;
    Ok(Outcome { diagnostics: diagnostics::without_noise(&outcome.diagnostics), ..outcome })
}

fn join(source: &Source, front: Outcome, back: Outcome) -> Result<Outcome> {
    side_files::deliver(source.job, source.directory, &[Run::Front, Run::Back])?;
    Ok(Outcome {
        status: back.status,
        output: [front.output, back.output].concat(),
        diagnostics: [front.diagnostics, back.diagnostics].concat(),
    })
}
