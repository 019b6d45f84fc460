//! `zig cc` and `zig c++`. They start clang's driver for one source at a time, and link by themselves.
//!
//! So `-###` can show only how one source is compiled. We compile each source to an object, and then
//! run the user's command with the objects in place of the sources.

mod link;

use std::path::Path;
use std::sync::Mutex;
use std::{fs, io, thread};

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use crate::command_line::{self, with_options};
use crate::job::Job;
use crate::process::{self, Status};
use crate::settings::{self, Settings};
use crate::{driver, split};

const SOURCE_SUFFIXES: &str =
    "c C cc CC cp cpp CPP cxx CXX c++ C++ cppm stub m M mm cu i ii mi mii ll bc";
const OTHER_INPUT_SUFFIXES: &str = "o obj lo a so s S";

/// With one of these, zig generates no code.
const STOPPING_EARLY: [&str; 5] = ["-E", "-M", "-MM", "-fsyntax-only", "--precompile"];

pub(crate) fn is_named_by(command: &[BString]) -> bool {
    let is_zig = |word: &[u8]| matches!(&**words::file_name(word), b"zig" | b"ziglang");
    let is_tool = |word: &BString| word == "cc" || word == "c++";
    command.windows(2).take(4).any(|pair| is_zig(&pair[0]) && is_tool(&pair[1]))
}

/// Whether `program` is a script that runs zig.
pub(crate) fn is_behind(program: &BString) -> bool {
    find_zig(std::slice::from_ref(program)).is_some()
}

/// The program that `compiler` starts in the end, if that is zig.
fn find_zig(compiler: &[BString]) -> Option<BString> {
    let probe = [compiler, &["-c".into(), "-xc".into(), "/dev/null".into()]].concat();
    let jobs = driver::ask(&probe, None).ok()?.jobs;
    jobs.into_iter().find(is_author_of).map(|job| job.0[0].clone())
}

pub(crate) fn is_author_of(job: &Job) -> bool {
    words::file_name(&job.0[0]) == "zig"
}

enum Argument {
    /// With the value of the `-x` that applies to it.
    Source(BString, Option<BString>),
    OtherInput(BString),
    Output(BString),
    /// An option, its value, or a word of the compiler's name.
    Plain(BString),
}

pub(crate) fn run(command: &[BString], mut settings: Settings) -> Result<Status> {
    let mut command = command.to_vec();
    let for_linker =
        if settings.is_portable() { link::take_our_options(&mut command) } else { Vec::new() };
    let (command, has) = (&command[..], |option: &str| command_line::has(&command, option));
    let links = !has("-c") && !has("-S") && !STOPPING_EARLY.into_iter().any(has);
    let mut arguments = classify(command);
    let is_input = |a: &&Argument| matches!(a, Argument::Source(..) | Argument::OtherInput(_));
    let inputs = arguments.iter().filter(is_input).count();
    if inputs == 0 && links {
        return process::run(command);
    }

    let directory = process::temporary_directory()?;
    let (compile_flags, link_flags) = our_flags(&mut settings, directory.path())?;
    if STOPPING_EARLY.into_iter().any(has) {
        return process::run(&with_options(command, &compile_flags));
    }
    save_standard_input(&mut arguments, directory.path())?;
    if inputs <= 1 && !links {
        let command = [spell(&arguments), default_output(&arguments, has)].concat();
        return compile(&with_options(&command, &compile_flags), &settings);
    }
    ensure!(!has("-S"), "zig cannot write assembly for several inputs; give it one at a time");

    let commands = replace_sources(&mut arguments, &compile_flags, directory.path())?;
    let status = compile_in_parallel(commands, &settings)?;
    if !status.is_success() {
        return Ok(status);
    }
    let flags = if links { [compile_flags, link_flags].concat() } else { compile_flags };
    if !links || !settings.is_portable() || has("-r") {
        return process::run(&with_options(&spell(&arguments), &flags));
    }
    let output = command_line::value(command, "-o").unwrap_or(b"a.out").into();
    arguments.retain(|argument| !matches!(argument, Argument::Output(_)));
    let compiler = command
        .iter()
        .position(|word| word == "cc" || word == "c++")
        .filter(|_| is_named_by(command));
    let zig = find_zig(&command[..=compiler.unwrap_or(0)]).context("zig does not answer -###")?;
    link::run(&with_options(&spell(&arguments), &flags), for_linker, &output, &zig)
}

/// Returns the flags for every command, and those that a link needs too.
fn our_flags(settings: &mut Settings, directory: &Path) -> Result<(Vec<BString>, Vec<BString>)> {
    let (mut compile, mut link): (Vec<BString>, Vec<BString>) = Default::default();
    // zig has its own libc. It has a libc++ too, but that cannot throw.
    if let Some(libcxx) = settings.take_system_headers() {
        settings.compile.extend(["-isystem".into(), libcxx]);
        compile.push("-nostdlib++".into());
        // By their paths, because zig takes -lc++ for its own.
        let libraries = settings.link.iter().find_map(|flag| flag.strip_prefix(b"-L"));
        let libraries = words::as_path(libraries.context("the config file names no libraries")?);
        link.extend(
            ["libc++.a", "libc++abi.a"].map(|name| words::from_path(&libraries.join(name))),
        );
    }
    compile.push(settings::as_config(&settings.compile, directory)?);
    // zig rejects our flags for the linker, which wasmlower-ld adds again.
    link.extend(settings.link.iter().filter(|flag| !flag.starts_with(b"-Wl,")).cloned());
    Ok((compile, link))
}

fn classify<'a>(command: &'a [BString]) -> Vec<Argument> {
    let (mut arguments, mut language): (Vec<Argument>, Option<BString>) = Default::default();
    // Each word after `--` is an input of its own.
    let one_by_one = |argument: &'a [BString]| {
        argument.chunks(if argument[0] == "--" { 1 } else { argument.len() })
    };
    for argument in command_line::arguments(command).flat_map(one_by_one) {
        let (word, value) = (argument[0].clone(), argument.get(1).cloned());
        let has_suffix = |suffixes: &str| {
            word.rsplit_once_str(".")
                .is_some_and(|(_, own)| suffixes.split(' ').any(|s| own == s.as_bytes()))
        };
        // A longer option that begins in the same way, as -object-file-name does, is none of these.
        let after = |start: &[u8]| {
            word.strip_prefix(start).filter(|rest| rest.is_empty() || value.is_none())
        };
        if let Some(joined) = after(b"-x") {
            language = Some(value.unwrap_or_else(|| joined.into())).filter(|name| name != "none");
        } else if let Some(joined) = after(b"-o") {
            arguments.push(Argument::Output(value.unwrap_or_else(|| joined.into())));
        } else if word.starts_with(b"-") && word != "-" {
            arguments.extend(argument.iter().cloned().map(Argument::Plain));
        } else if language.is_some() || has_suffix(SOURCE_SUFFIXES) {
            arguments.push(Argument::Source(word, language.clone()));
        } else if has_suffix(OTHER_INPUT_SUFFIXES) || word.contains_str(".so.") {
            arguments.push(Argument::OtherInput(word));
        } else {
            arguments.push(Argument::Plain(word));
        }
    }
    arguments
}

impl Argument {
    fn words(&self) -> Vec<BString> {
        match self {
            Self::Source(path, Some(language)) => {
                vec!["-x".into(), language.clone(), path.clone(), "-x".into(), "none".into()]
            }
            Self::Output(path) => vec!["-o".into(), path.clone()],
            Self::Source(word, None) | Self::OtherInput(word) | Self::Plain(word) => {
                vec![word.clone()]
            }
        }
    }
}

fn spell(arguments: &[Argument]) -> Vec<BString> {
    arguments.iter().flat_map(Argument::words).collect()
}

/// The `-o` that a command for assembly or IR implies, unless it has one.
fn default_output(arguments: &[Argument], has: impl Fn(&str) -> bool) -> Vec<BString> {
    let suffix = match (has("-S"), has("-emit-llvm")) {
        (true, true) => "ll",
        (true, false) => "s",
        (false, true) => "bc",
        (false, false) => return Vec::new(),
    };
    let mut output: Vec<BString> = Vec::new();
    for argument in arguments {
        match argument {
            Argument::Output(_) => return Vec::new(),
            Argument::Source(source, _) => output = vec!["-o".into(), named_after(source, suffix)],
            Argument::OtherInput(_) | Argument::Plain(_) => {}
        }
    }
    output
}

fn named_after(source: &[u8], suffix: &str) -> BString {
    words::from_path(&words::as_path(words::file_name(source)).with_extension(suffix))
}

/// zig would copy it to a file, and delete that before we could run the job.
fn save_standard_input(arguments: &mut [Argument], directory: &Path) -> Result<()> {
    for argument in arguments {
        if let Argument::Source(source, _) = argument
            && *source == "-"
        {
            let copy = directory.join("stdin");
            io::copy(&mut io::stdin(), &mut fs::File::create(&copy)?)?;
            *source = words::from_path(&copy);
        }
    }
    Ok(())
}

/// Puts an object in place of each source, and returns the commands that make those objects.
fn replace_sources(
    arguments: &mut [Argument],
    flags: &[BString],
    directory: &Path,
) -> Result<Vec<Vec<BString>>> {
    let is_plain = |argument: &&Argument| matches!(argument, Argument::Plain(_));
    let options: Vec<BString> =
        arguments.iter().filter(is_plain).flat_map(Argument::words).collect();
    let mut commands: Vec<Vec<BString>> = Vec::new();
    for argument in arguments {
        let Argument::Source(source, _) = &argument else { continue };
        // zig names its output after its first input.
        let place = directory.join(commands.len().to_string());
        let object = words::from_path(&place.join(words::as_path(&named_after(source, "o"))));
        fs::create_dir(&place)?;
        let own = ["-c".into(), "-o".into(), object.clone()];
        commands.push([&options, flags, &argument.words(), &own].concat());
        *argument = Argument::OtherInput(object);
    }
    Ok(commands)
}

/// zig compiles the sources of one command in parallel too.
fn compile_in_parallel(commands: Vec<Vec<BString>>, settings: &Settings) -> Result<Status> {
    let workers = thread::available_parallelism()?.get().min(commands.len());
    let pending = Mutex::new(commands.into_iter());
    let next = || pending.lock().expect("no worker panics").next();
    let work = || {
        std::iter::from_fn(next).try_fold(Status::SUCCESS, |overall, command| {
            anyhow::Ok(overall.and(compile(&command, settings)?))
        })
    };
    thread::scope(|scope| {
        let running: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        running.into_iter().try_fold(Status::SUCCESS, |overall, worker| {
            Ok(overall.and(worker.join().expect("no worker panics")?))
        })
    })
}

/// `command` has one input, and does not link.
fn compile(command: &[BString], settings: &Settings) -> Result<Status> {
    let answer = driver::ask(command, Some(process::temporary_directory()?.path()))?;
    match (&answer.jobs[..], answer.llvm_major) {
        _ if !answer.status.is_success() => answer.show(command),
        ([job], Some(major)) if job.generates_code() => {
            answer.show(command)?;
            // For assembly and IR, zig's answer has /dev/null in place of the output.
            let job = match command_line::value(command, "-o") {
                Some(output) => &job.with_output(words::as_path(output)),
                None => job,
            };
            split::run(job, major, false, settings)
        }
        ([job], Some(major)) if job.only_parses() => {
            answer.show(command)?;
            Ok(split::parse(job, major, settings)?.0)
        }
        (jobs, _) => {
            ensure!(
                !jobs.iter().any(Job::generates_code),
                "zig would compile this in several steps; leave out -save-temps and -fno-integrated-as"
            );
            process::run(command)
        }
    }
}
