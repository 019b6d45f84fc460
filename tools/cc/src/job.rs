//! One command that a driver would run, and the commands that we make from it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use bstr::{BStr, BString, ByteSlice};

use crate::command_line::{self, Argument};
use crate::settings::Settings;

/// The options that say what `clang -cc1` is to do. A test compares them with clang's own table.
const ACTIONS: &str = include_str!("../options/actions.txt");
/// The actions that run LLVM's passes.
const GENERATING: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const PREPROCESSING: [&str; 2] = ["-E", "-Eonly"];

/// What the front end has already done, or can do only with a plugin of the user's compiler.
const ONLY_FOR_SOURCE: [&str; 5] = [
    "-load",
    "-add-plugin",
    "-mlink-bitcode-file",
    "-mlink-builtin-bitcode",
    "-fembed-offload-object",
];

#[derive(Clone)]
pub(crate) struct Job(pub(crate) Vec<BString>);

impl Job {
    /// Whether the compiler itself does it, and not a linker or another tool.
    pub(crate) fn is_clangs(&self) -> bool {
        self.0.get(1).is_some_and(|mode| mode.starts_with(b"-cc1"))
    }

    pub(crate) fn generates_code(&self) -> bool {
        self.writes_code() && !self.has("-disable-llvm-passes")
    }

    /// Whether its output is IR or is made from IR, with or without LLVM's passes.
    pub(crate) fn writes_code(&self) -> bool {
        self.action().is_some_and(|action| GENERATING.iter().any(|own| action == own))
    }

    /// Whether it parses a source but runs no pass, as it does to precompile a header or a module.
    pub(crate) fn only_parses(&self) -> bool {
        let parses =
            self.action().is_some_and(|own| PREPROCESSING.iter().all(|other| own != other));
        parses && !self.generates_code() && self.language() != "ir"
    }

    /// The last one counts, as `-Xclang` can add to the driver's.
    fn action(&self) -> Option<&BString> {
        let actions = command_line::arguments(&self.0).filter(|argument| is_action(argument));
        actions.last().filter(|_| self.0.get(1).is_some_and(|mode| mode == "-cc1"))?.first()
    }

    pub(crate) fn is_for_lto(&self) -> bool {
        self.has("-flto") || self.value("-flto").is_some()
    }

    pub(crate) fn is_for_wasm(&self) -> bool {
        self.value("-triple").is_some_and(|triple| triple.starts_with(b"wasm"))
    }

    pub(crate) fn language(&self) -> &BStr {
        self.value("-x").unwrap_or_default().as_bstr()
    }

    /// A job of clang's ends in `-x LANGUAGE INPUT`.
    pub(crate) fn source(&self) -> &BString {
        self.0.last().expect("a job names its program")
    }

    pub(crate) fn output(&self) -> Option<&[u8]> {
        self.value("-o")
    }

    pub(crate) fn has(&self, option: &str) -> bool {
        command_line::has(&self.0, option)
    }

    pub(crate) fn value(&self, option: &str) -> Option<&[u8]> {
        command_line::value(&self.0, option)
    }

    /// With `flags` before its own.
    pub(crate) fn with_flags(&self, flags: &[BString]) -> Self {
        Self([&self.0[..2], flags, &self.0[2..]].concat())
    }

    /// With `flags` after its own, so that they win.
    pub(crate) fn with_last_flags(&self, flags: &[BString]) -> Self {
        let (own, input) = self.0.split_at(self.0.len() - 3);
        Self([own, flags, input].concat())
    }

    pub(crate) fn with_output(&self, output: &Path) -> Self {
        self.without(|argument| argument[0] == "-o")
            .with_flags(&["-o".into(), words::from_path(output)])
    }

    /// Writes the IR to `bitcode` before any pass has run.
    pub(crate) fn front_end(&self, bitcode: &Path) -> Self {
        // The order of each value's uses affects the generated code, so it must be kept too.
        self.with_action(&["-emit-llvm-bc", "-emit-llvm-uselists", "-disable-llvm-passes"], bitcode)
    }

    /// Writes the preprocessed source to `text`.
    pub(crate) fn preprocessor(&self, text: &Path) -> Self {
        self.with_action(&["-E", "-P"], text)
    }

    /// Has the user's compiler write to `text` the bitcode on its standard input.
    pub(crate) fn disassembler(&self, text: &Path) -> Vec<BString> {
        self.with_action(&["-emit-llvm", "-disable-llvm-passes"], text).on_ir(b"-").0
    }

    /// Has `clang` do the rest of the job with the plugin, on the IR in the file `input`.
    pub(crate) fn back_end(&self, clang: &Path, input: &[u8], settings: &Settings) -> Self {
        let mut flags = vec!["-load".into(), words::from_path(&settings.plugin)];
        flags.push(words::joined("-fpass-plugin=", &settings.plugin));
        flags.extend(settings.plugin_options.iter().flat_map(|o| ["-mllvm".into(), o.clone()]));
        flags.push("-Wno-unknown-warning-option".into());
        let mut job = self.on_ir(input).with_last_flags(&flags);
        job.0[0] = words::from_path(clang);
        job
    }

    /// Does `action` in place of its own.
    fn with_action(&self, action: &[&str], output: &Path) -> Self {
        let flags: Vec<BString> = action.iter().map(|&flag| flag.into()).collect();
        self.with_output(output).without(is_action).with_flags(&flags)
    }

    fn on_ir(&self, input: &[u8]) -> Self {
        let mut job = self.without(|argument| {
            ONLY_FOR_SOURCE.iter().any(|option| command_line::value_in(argument, option).is_some())
        });
        job.0.splice(job.0.len() - 2.., ["ir".into(), input.into()]);
        job
    }

    fn without(&self, is_unwanted: impl Fn(Argument) -> bool) -> Self {
        let mut job = self.clone();
        command_line::remove(&mut job.0, is_unwanted);
        job
    }
}

fn is_action(argument: Argument) -> bool {
    static KNOWN: LazyLock<HashSet<&[u8]>> =
        LazyLock::new(|| ACTIONS.split_whitespace().map(str::as_bytes).collect());
    let word = &argument[0];
    KNOWN.contains(word.find_byte(b'=').map_or(&word[..], |sign| &word[..=sign]))
}
