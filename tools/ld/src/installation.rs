//! The files beside this program, and the arguments that a config file cannot choose because they
//! depend on the target.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};

use crate::arguments::Arguments;
use crate::wrap;
use wasmlower_rewrite::portable::abi;

const LLVM_MAJOR: &str = match option_env!("WASMLOWER_LLVM_MAJOR") {
    Some(major) => major,
    None => "22",
};
/// From this version, a plugin can lower bitcode inside wasm-ld.
const LOWERS_AT_LINK: &str = "21";

/// As the section `target_features` spells them, each with its length.
const FEATURES_OF_LIBC: [&str; 3] =
    ["+\x0bbulk-memory", "+\x13nontrapping-fptoint", "+\x08sign-ext"];
/// Within a directory of the sysroot, that of the libc which has none of those.
const MVP_DIRECTORY: &str = "wasmlower-mvp";
const BUILTINS: &[u8] = b"libclang_rt.builtins";

/// The main stack also holds its saved frames.
const FIBERS_STACK: &str = "stack-size=1048576";

/// Without a maximum, a shared memory cannot grow, and so has no room for a thread's stack.
const THREADS_MEMORY: &str = "--max-memory=1073741824";

pub(crate) struct Installation(PathBuf);

impl Installation {
    pub(crate) fn find() -> Result<Self> {
        let program = env::current_exe()?;
        let tree = program.ancestors().nth(2).context("this program must be in PREFIX/bin")?;
        Ok(Self(tree.to_owned()))
    }

    pub(crate) fn file(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    /// The wasm-ld beside the clang that loads the plugin.
    pub(crate) fn linker(&self) -> PathBuf {
        let named = env::var_os("WASMLOWER_CLANG").map(PathBuf::from);
        let clangs = named.into_iter().chain(option_env!("WASMLOWER_CLANG").map(PathBuf::from));
        let beside = |clang: PathBuf| Some(clang.canonicalize().ok()?.with_file_name("wasm-ld"));
        let on_path = env::var_os("PATH").unwrap_or_default();
        let versioned = format!("wasm-ld-{LLVM_MAJOR}");
        let on_path = [&versioned, "wasm-ld"]
            .into_iter()
            .flat_map(|name| env::split_paths(&on_path).map(move |directory| directory.join(name)));
        // The SDK has this program under those names.
        let is_other =
            |path: &PathBuf| path.canonicalize().is_ok_and(|real| !real.ends_with("wasmlower-ld"));
        clangs
            .filter_map(beside)
            .chain(on_path)
            .find(is_other)
            .unwrap_or_else(|| self.file(&versioned))
    }

    /// Adds the runtime to a link that no config file has set up. It has functions that replace libc's.
    pub(crate) fn add_runtime(&self, arguments: &mut Arguments) {
        if arguments.position_of_library("wasmlower-portable").is_none() {
            let at = arguments.position_of_library("c").unwrap_or(arguments.words.len());
            arguments.words.insert(at, "-lwasmlower-portable".into());
            arguments.words.push(words::joined("-L", &self.file("lib/wasmlower")));
        }
    }

    pub(crate) fn complete(&self, arguments: &mut Arguments) -> Result<()> {
        let is_portable = arguments.is_portable();
        if arguments.is_relocatable() || !is_portable {
            // The config file adds these to any link, but the runtime belongs only in the last one.
            arguments.words.retain(|word| !word.starts_with(b"-lwasmlower-"));
            arguments.undefined.retain(|name| !abi::FOR_MESSAGES.iter().any(|own| name == own));
        } else if !arguments.is_for_emscripten {
            // Builds for wasi-sdk ask for these to get its own way to unwind.
            arguments.undefined.retain(|name| !abi::CONFLICTING.iter().any(|other| name == other));
            arguments
                .undefined
                .extend(abi::FOR_MESSAGES.into_iter().chain([abi::LINKED]).map(BString::from));
        }
        if arguments.has_fibers() {
            complete_for_fibers(arguments);
        }
        if arguments.linker.is_empty() {
            self.complete_for_own_linker(arguments);
        }
        for name in &arguments.wrapped {
            let symbol =
                if is_portable { wrap::symbol_for(name, arguments)? } else { name.clone() };
            arguments.words.extend(["--wrap".into(), symbol]);
        }
        for name in &arguments.undefined {
            arguments.words.extend(["--undefined".into(), name.clone()]);
        }
        Ok(())
    }

    fn complete_for_own_linker(&self, arguments: &mut Arguments) {
        choose_libc(arguments);
        self.replace_builtins(arguments);
        if arguments.has(&["shared-memory"]) {
            self.complete_for_threads(arguments);
        }
        // Bitcode that missed the config is then lowered here.
        if arguments.is_portable() && LLVM_MAJOR >= LOWERS_AT_LINK {
            self.load_plugin(arguments);
        }
    }

    fn load_plugin(&self, arguments: &mut Arguments) {
        let mut options: Vec<BString> = Vec::new();
        if !arguments.loads_plugin() {
            options.push(words::joined("-load=", &self.file("lib/libwasmlower.so")));
            options.push("-wasmlower-unwind=portable".into());
        }
        options.push("-wasmlower-unwind-checked-at-link".into());
        let wrapped = arguments.wrapped.iter().filter_map(|name| name.to_str().ok());
        options.extend(wrapped.map(|name| format!("-wasmlower-unwind-wrapped={name}").into()));
        arguments.words.extend(options.into_iter().flat_map(|option| ["-mllvm".into(), option]));
    }

    /// Unless the user has brought others, with `-resource-dir`.
    fn replace_builtins(&self, arguments: &mut Arguments) {
        let (ours, linker) = (self.file("lib/wasmlower/builtins.a"), self.linker());
        let is_replaced = |word: &&mut BString| {
            let path = words::as_path(word);
            let is_llvms = linker.ancestors().nth(2).is_some_and(|llvm| path.starts_with(llvm));
            words::file_name(word).starts_with(BUILTINS)
                && (is_llvms || !path.exists())
                && ours.exists()
        };
        arguments
            .words
            .iter_mut()
            .filter(is_replaced)
            .for_each(|word| *word = words::from_path(&ours));
    }

    fn complete_for_threads(&self, arguments: &mut Arguments) {
        let ours = self.file("lib/wasmlower");
        let for_threads = |word: &BString| {
            let directory = words::as_path(word.strip_prefix(b"-L")?).join("threads");
            is_within(&directory, &ours).then(|| words::joined("-L", &directory))
        };
        let directories: Vec<BString> = arguments.words.iter().filter_map(for_threads).collect();
        arguments.words.splice(..0, directories);

        // Each thread of WASI's is an instance, so all of them must get the memory from the host.
        if arguments.is_for_wasi_threads() && !arguments.is_relocatable() {
            if !arguments.has(&["import-memory"]) {
                arguments.words.extend(["--import-memory".into(), "--export-memory".into()]);
            }
            if !arguments.has(&["max-memory", "initial-memory", "no-growable-memory"]) {
                arguments.words.push(THREADS_MEMORY.into());
            }
        }
    }
}

fn complete_for_fibers(arguments: &mut Arguments) {
    // Only the code that we add refers to the rest of the runtime, which takes an allocator if there is one.
    let host = format!("{}begin_waiting_call", abi::FIBERS_PREFIX);
    arguments.undefined.extend([&host, "malloc", "free"].map(BString::from));
    // libc gives each thread a stack as large as the main one.
    let has_size = arguments.words.iter().any(|word| word.contains_str("stack-size="));
    if !has_size && !arguments.is_for_wasi_threads() {
        arguments.words.extend(["-z".into(), FIBERS_STACK.into()]);
    }
}

/// Our sysroot has a second libc, for a program that has been kept to Wasm's first version.
fn choose_libc(arguments: &mut Arguments) {
    // These names are plain text in objects and in archives. Bitcode hides its features, but not its
    // symbols.
    let is_beyond = |file: Vec<u8>| {
        file.contains_str(abi::BEYOND_MVP)
            || FEATURES_OF_LIBC.iter().all(|feature| file.contains_str(feature))
    };
    // clang names the sysroot's start-up code and its own builtins in every link.
    let is_programs = |path: &&Path| {
        let is_builtins = words::file_name(&words::from_path(path)).starts_with(BUILTINS);
        path.is_file() && !is_builtins && !path.with_file_name(MVP_DIRECTORY).is_dir()
    };
    let mut inputs = arguments.words.iter().map(|word| words::as_path(word)).filter(is_programs);
    if inputs.any(|path| fs::read(path).is_ok_and(is_beyond)) {
        return;
    }
    let with_mvp = |word: &BString| {
        let directory =
            word.strip_prefix(b"-L").map(|path| words::as_path(path).join(MVP_DIRECTORY));
        let mvp = directory.filter(|directory| directory.is_dir());
        mvp.map(|directory| words::joined("-L", &directory)).into_iter().chain([word.clone()])
    };
    arguments.words = arguments.words.iter().flat_map(with_mvp).collect();
}

fn is_within(path: &Path, directory: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.starts_with(directory))
}

pub(crate) fn missing_linker() -> String {
    format!(
        "install the wasm-ld of LLVM {LLVM_MAJOR}, or name the clang beside it in WASMLOWER_CLANG"
    )
}
