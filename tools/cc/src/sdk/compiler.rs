//! The SDK's `clang`: the system's, with the config file of `portable` that suits the command.
//!
//! That clang loads the plugin, so no job is split. We ask the driver once, without the config file,
//! to learn the target and whether the command links, and then hand the command over to it.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};
use bstr::BString;

use super::{exceptions, name, target};
use crate::command_line::{self, Argument, value_in};
use crate::driver::{self, Answer};
use crate::job::Job;
use crate::llvm::{CLANG_VARIABLE, LLVM_MAJOR};
use crate::process::{self, Process, Status};
use crate::schedule;
use crate::settings::Tree;

/// From this version, the plugin can lower in the linker.
const LOWERS_AT_LINK: u32 = 21;

pub(super) struct Compiler<'a> {
    pub(super) tree: &'a Tree,
    pub(super) clang: &'a Path,
}

/// A command of the user's, in the terms of the system's clang.
struct Translation {
    /// clang, and what the name of the SDK's program stands for.
    start: [BString; 3],
    config: BString,
    arguments: Vec<BString>,
}

impl Compiler<'_> {
    pub(super) fn run(&self, command: &[BString]) -> Result<Status> {
        let arguments = command_line::expand(&command[1..])?;
        if arguments.first().is_some_and(|mode| mode.starts_with(b"-cc1")) {
            return self.hand_over(&[&[words::from_path(self.clang)], &arguments[..]].concat());
        }
        let translation = self.translate(&command[0], &arguments)?;
        let plain = [&translation.start[..], &translation.arguments].concat();
        let answer = driver::ask(&plain, None)?;
        if !answer.status.is_success() {
            return answer.show(&plain);
        }
        // The config's libraries would count as inputs, and hide that there are none.
        if answer.jobs.is_empty() && !answer.is_to_question {
            return self.hand_over(&plain);
        }
        let configured = self.configure(&translation, &answer)?;
        match answer.jobs.iter().any(may_ask_for_exceptions) {
            true => self.run_edited_jobs(configured),
            false => self.hand_over(&configured),
        }
    }

    pub(super) fn hand_over(&self, command: &[BString]) -> Result<Status> {
        process::hand_over(command, |process| self.name_clang(process))
    }

    fn run_edited_jobs(&self, mut command: Vec<BString>) -> Result<Status> {
        command.splice(1..1, process::colour_flag());
        let directory = process::temporary_directory()?;
        let mut answer = driver::ask(&command, Some(directory.path()))?;
        for Job(words) in &mut answer.jobs {
            *words = exceptions::without(&command_line::expand(words)?);
        }
        if !answer.status.is_success() || command_line::has(&command, "-###") {
            return answer.show(&command);
        }
        schedule::run(&command, &answer, |job| {
            let process = Process::start(&job.0, |process| self.name_clang(process))?;
            Ok(process.finish(&[])?.status)
        })
    }

    /// Our linker looks for wasm-ld beside this clang.
    fn name_clang<'a>(&self, process: &'a mut Command) -> &'a mut Command {
        process.env(CLANG_VARIABLE, self.clang)
    }

    /// The command that `clang-scan-deps` must read in place of `command`.
    pub(super) fn for_scanner(&self, command: &[BString]) -> Result<Vec<BString>> {
        let Some((program, arguments)) = command.split_first() else {
            bail!("no compiler was named after `--`");
        };
        let translation = self.translate(program, &command_line::expand(arguments)?)?;
        let answer = driver::ask(&[&translation.start[..], &translation.arguments].concat(), None)?;
        self.configure(&translation, &answer)
    }

    fn translate(&self, program: &[u8], arguments: &[BString]) -> Result<Translation> {
        let mut arguments = exceptions::without(arguments);
        let has_fibers = command_line::remove(&mut arguments, |own| own[0] == "-fwasm-fibers");
        drop_choice_of_libcxx(&mut arguments);
        let mut config = String::from(if has_fibers { "portable-fibers" } else { "portable" });
        if asks_for_lto(&arguments) && LLVM_MAJOR.parse::<u32>()? >= LOWERS_AT_LINK {
            config += "-lto";
        }
        let name = name::of_compiler(program);
        let start = [
            words::from_path(self.clang),
            format!("--driver-mode={}", name.mode).into(),
            format!("--target={}", name.target).into(),
        ];
        let config = words::joined("--config=", &self.tree.share().join(config + ".cfg"));
        Ok(Translation { start, config, arguments })
    }

    /// `answer` is the driver's to the command without the config file.
    fn configure(&self, translation: &Translation, answer: &Answer) -> Result<Vec<BString>> {
        let Translation { start, config, arguments } = translation;
        let mut flags = vec![config.clone(), "--start-no-unused-arguments".into()];
        if let Some(triple) = answer.target().filter(|_| !answer.jobs.is_empty()) {
            let given = command_line::value(arguments, "--sysroot").map(words::as_path);
            target::check(triple, &self.tree.file("lib/wasmlower/sysroot"), given)?;
            // libc declares some of its functions only with this, and the libraries were built so.
            if triple.ends_with("-threads") {
                flags.push("-pthread".into());
            }
        }
        flags.extend(exceptions::against_processor(&answer.jobs));
        // Or else the config's libraries would make clang link, as after it precompiles a header.
        if !answer.links() {
            flags.push("-c".into());
        }
        flags.push("--end-no-unused-arguments".into());
        // Before clang 20, those libraries would also count as the input of `clang-cpp`.
        if falls_back_on_standard_input(arguments, answer) {
            flags.push("-".into());
        }
        Ok([&start[..], &flags, arguments].concat())
    }
}

fn falls_back_on_standard_input(arguments: &[BString], answer: &Answer) -> bool {
    let may_name_it = ["-", "--"].iter().any(|word| command_line::has(arguments, word));
    !may_name_it && answer.jobs.iter().any(|job| job.is_clangs() && job.source() == "-")
}

/// libc++ is the default, and beside the config's headers clang would warn that the flag is unused.
fn drop_choice_of_libcxx(arguments: &mut Vec<BString>) {
    fn choice(argument: Argument<'_>) -> Option<&[u8]> {
        value_in(argument, "-stdlib").or_else(|| value_in(argument, "--stdlib"))
    }
    if command_line::arguments(arguments).filter_map(choice).last() == Some(b"libc++") {
        command_line::remove(arguments, |argument| choice(argument).is_some());
    }
}

/// The jobs do not show this for a link or a precompiled header, which need the same config file.
fn asks_for_lto(arguments: &[BString]) -> bool {
    let choices = command_line::arguments(arguments).filter_map(|argument| {
        let is_on = argument[0] == "-flto" || value_in(argument, "-flto").is_some();
        (is_on || argument[0] == "-fno-lto").then_some(is_on)
    });
    choices.last().unwrap_or(false)
}

/// A flag reaches a job past the driver through `-Xclang`, `-Wl` or a config file, or stands in a
/// response file that only the linker reads.
fn may_ask_for_exceptions(job: &Job) -> bool {
    job.0.iter().any(|word| word.starts_with(b"@")) || exceptions::without(&job.0) != job.0
}
