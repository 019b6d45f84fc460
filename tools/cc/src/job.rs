//! One command that a driver would run, and the commands that we make from it.

use std::path::Path;

use bstr::{BString, ByteSlice};

use crate::settings::Settings;

/// The actions of `clang -cc1` that run LLVM's passes.
const GENERATING: [&[u8]; 4] = [b"-emit-obj", b"-S", b"-emit-llvm", b"-emit-llvm-bc"];

/// The warnings of LLVM's passes that a pragma in the source can silence.
const BACKEND_WARNINGS: [&str; 3] = ["pass-failed", "frame-larger-than", "attribute-warning"];

pub(crate) struct Job(pub(crate) Vec<BString>);

impl Job {
    /// Whether the compiler itself does it, and not a linker or another tool.
    pub(crate) fn is_clangs(&self) -> bool {
        self.0.get(1).is_some_and(|mode| mode.starts_with(b"-cc1"))
    }

    pub(crate) fn generates_code(&self) -> bool {
        self.is_clangs()
            && self.0.iter().any(|word| GENERATING.contains(&word.as_slice()))
            && !self.has("-disable-llvm-passes")
    }

    /// Whether it parses a header or a module, for a later job to generate code from.
    pub(crate) fn precompiles(&self) -> bool {
        let actions = ["-emit-pch", "-emit-module-interface", "-emit-header-unit"];
        self.is_clangs() && actions.into_iter().any(|action| self.has(action))
    }

    pub(crate) fn is_for_lto(&self) -> bool {
        self.0.iter().any(|word| word == "-flto" || word.starts_with(b"-flto="))
    }

    pub(crate) fn is_cxx(&self) -> bool {
        self.0.iter().nth_back(1).is_some_and(|language| language.contains_str("c++"))
    }

    pub(crate) fn is_for_wasm(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0] == "-triple" && pair[1].starts_with(b"wasm"))
    }

    /// With `flags` before its own.
    pub(crate) fn with_flags(&self, flags: &[BString]) -> Self {
        Self([&self.0[..2], flags, &self.0[2..]].concat())
    }

    pub(crate) fn reads_standard_input(&self) -> bool {
        self.0.last().is_some_and(|input| input == "-")
    }

    pub(crate) fn has(&self, word: impl AsRef<[u8]>) -> bool {
        self.0.iter().any(|own| own == word.as_ref())
    }

    pub(crate) fn output(&self) -> Option<&BString> {
        output_of(&self.0)
    }

    pub(crate) fn with_output(&self, output: &Path) -> Self {
        let mut command = self.without_values_of(&[b"-o"]);
        command.splice(2..2, ["-o".into(), words::from_path(output)]);
        Self(command)
    }

    /// Writes the IR to `bitcode` before any pass has run.
    pub(crate) fn front_end(&self, bitcode: &Path) -> Vec<BString> {
        // The order of each value's uses affects the generated code, so it must be kept too.
        let ours = ["-emit-llvm-bc", "-emit-llvm-uselists", "-disable-llvm-passes"];
        self.with_action(&ours, bitcode).0
    }

    /// Writes the preprocessed source to `text`.
    pub(crate) fn preprocessor(&self, text: &Path) -> Vec<BString> {
        self.with_action(&["-E", "-P"], text).0
    }

    /// Has the user's compiler write to `text` the bitcode on its standard input.
    pub(crate) fn disassembler(&self, text: &Path) -> Vec<BString> {
        let mut command =
            self.with_action(&["-emit-llvm", "-disable-llvm-passes"], text).without_input();
        command.extend(["-x", "ir", "-"].map(BString::from));
        command
    }

    /// Has `clang` do the rest of the job with the plugin, on IR from standard input.
    pub(crate) fn back_end(&self, clang: &Path, settings: &Settings) -> Vec<BString> {
        let mut command = self.without_input();
        command[0] = words::from_path(clang);
        command.extend(["-load".into(), words::from_path(&settings.plugin)]);
        command.push(words::joined("-fpass-plugin=", &settings.plugin));
        command.extend(settings.plugin_options.iter().flat_map(|o| ["-mllvm".into(), o.clone()]));
        // The IR does not have the source's pragmas, so `split` leaves these to the user's compiler.
        command.extend(BACKEND_WARNINGS.map(|name| format!("-Wno-error={name}").into()));
        command.extend(["-Wno-unknown-warning-option", "-x", "ir", "-"].map(BString::from));
        command
    }

    /// The whole job, with none of the output files that LLVM's passes write.
    pub(crate) fn for_diagnostics_only(&self) -> Vec<BString> {
        let side_files: [&[u8]; 3] =
            [b"-split-dwarf-output", b"-opt-record-file", b"-stack-usage-file"];
        self.with_output(Path::new("/dev/null")).without_values_of(&side_files)
    }

    /// Does `action` in place of generating code.
    fn with_action(&self, action: &[&str], output: &Path) -> Self {
        let mut job = self.with_output(output);
        job.0.retain(|word| !GENERATING.contains(&word.as_slice()));
        job.with_flags(&Vec::from_iter(action.iter().map(|&flag| flag.into())))
    }

    /// Also leaves out the options that are only for a run on the source.
    fn without_input(&self) -> Vec<BString> {
        // The front end has written the first, and the others are plugins of the user's compiler.
        let mut command =
            self.without_values_of(&[b"-serialize-diagnostic-file", b"-load", b"-add-plugin"]);
        // A job ends in `-x LANGUAGE INPUT`.
        command.truncate(command.len() - 3);
        command
    }

    fn without_values_of(&self, options: &[&[u8]]) -> Vec<BString> {
        let mut command = self.0.clone();
        words::extract(&mut command, |words| match words {
            [option, _, ..] if options.contains(option) => 2,
            _ => 0,
        });
        command
    }

    /// The input, for messages.
    pub(crate) fn source(&self) -> String {
        self.0.last().map(|input| input.to_str_lossy().into_owned()).unwrap_or_default()
    }
}

pub(crate) fn output_of(command: &[BString]) -> Option<&BString> {
    command.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| &pair[1])
}
