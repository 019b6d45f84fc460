//! `wasmlower-cc`: runs our passes for a compiler that cannot load a plugin.
//!
//! ```text
//! wasmlower-cc --use=fibers zig cc -O2 a.c b.c -o app
//! ```
//!
//! The launcher asks the compiler's `driver` which *jobs* it would run, and `schedule` runs them. Each
//! `job` that generates code is `split` in two. The user's compiler parses the `source` and writes
//! unoptimised IR. The clang that the plugin was built for optimises that and generates code, with the
//! plugin loaded and the job's own flags. Between the two, `upgrade` mends what LLVM cannot read of an
//! older version's IR, and afterwards `diagnostics` and `side_files` make one result of the two.
//!
//! `command_line` reads every command, and `settings` the config files that `--use` names. `clang`,
//! `zig` and `emcc` each have what is particular to one kind of driver. `ccache` keeps that from
//! caching what it cannot tell apart.
//!
//! Under two other file names, this program is the compilers and the tools of the `sdk`.

mod attribute;
mod ccache;
mod clang;
mod command_line;
mod diagnostics;
mod driver;
mod emcc;
mod job;
mod llvm;
mod overlay;
mod process;
mod schedule;
mod sdk;
mod settings;
mod side_files;
mod source;
mod split;
mod upgrade;
mod zig;

use std::env;
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};

use crate::process::Status;
use crate::settings::{Settings, Tree, USE_VARIABLE};

const USAGE: &str = "\
usage: wasmlower-cc [--use=NAME,...] COMPILER ARGUMENT...

Compiles as if COMPILER, which may be clang, zig or emcc, had loaded wasmlower's plugin.

  --use=NAME,...   The config files to apply: fibers, coroutines, portable, emscripten or plugin.
                   The default is $WASMLOWER_USE, or else plugin.

$WASMLOWER_CLANG names the clang that loads the plugin, if that has moved since the plugin was built.";

fn main() -> ExitCode {
    let command: Vec<BString> = env::args_os().map(|word| word.into_vec().into()).collect();
    let (name, result) = match sdk::Role::of_this_program() {
        Some(role) => (words::file_name(&command[0]), role.play(&command)),
        None => ("wasmlower-cc".into(), launch(command[1..].to_vec())),
    };
    match result {
        Ok(status) => status.into(),
        Err(error) => {
            eprintln!("{name}: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn launch(mut command: Vec<BString>) -> Result<Status> {
    let own_options = command.iter().take_while(|word| word.starts_with(b"-")).count();
    let mut lists: Vec<String> = Vec::new();
    for option in command.drain(..own_options) {
        let option = option.to_str_lossy();
        match option.split_once('=') {
            Some(("--use", list)) => lists.push(list.to_owned()),
            None if option == "--help" => return answer(USAGE),
            None if option == "--version" => {
                let (ours, llvm) = (env!("CARGO_PKG_VERSION"), llvm::LLVM_MAJOR);
                return answer(&format!("wasmlower-cc {ours}, for LLVM {llvm}"));
            }
            _ => bail!("unknown option `{option}`; put the compiler's options after the compiler"),
        }
    }
    if command.is_empty() {
        bail!("no compiler was named\n\n{USAGE}");
    }
    if lists.is_empty() {
        lists.extend(env::var(USE_VARIABLE));
    }
    let names: Vec<&str> =
        lists.iter().flat_map(|list| list.split(',')).filter(|name| !name.is_empty()).collect();

    let tree = Tree::of_this_program()?;
    let mut settings = Settings::read(&tree, &names)?;
    ccache::check(&settings.files)?;
    if emcc::is_named_by(&command) {
        return emcc::run(command, &tree, &names);
    }
    let mut arguments = command_line::expand(&command)?;
    let has_own_options = settings.take_plugin_options(&mut arguments);
    if command_line::has(&arguments, "-###")
        || (emcc::is_building_its_libraries() && !has_own_options)
    {
        return process::run(&arguments);
    }
    emcc::adapt(&mut settings, &mut arguments);
    if zig::is_named_by(&arguments) {
        return zig::run(&arguments, settings);
    }
    match clang::run(&arguments, &settings)? {
        Some(status) => Ok(status),
        None if zig::is_behind(&arguments[0]) => zig::run(&arguments, settings),
        None => bail!(
            "`{}` does not answer -### as clang does; use a compiler that is built on clang",
            arguments[0]
        ),
    }
}

fn answer(text: &str) -> Result<Status> {
    println!("{text}");
    Ok(Status::SUCCESS)
}
