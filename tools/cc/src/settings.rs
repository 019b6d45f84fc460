//! Reads our config files, and sorts their flags by who needs them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use crate::command_line::{self, Argument, value_in};
use crate::process;

pub(crate) const USE_VARIABLE: &str = "WASMLOWER_USE";

/// The directory that has this program in its `bin`.
pub(crate) struct Tree(PathBuf);

impl Tree {
    pub(crate) fn of_this_program() -> Result<Self> {
        let program = env::current_exe()?;
        let tree = program.ancestors().nth(2).context("this program must be in PREFIX/bin")?;
        Ok(Self(tree.to_owned()))
    }

    pub(crate) fn file(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    pub(crate) fn share(&self) -> PathBuf {
        self.file("share/wasmlower")
    }
}

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) plugin: PathBuf,
    /// The plugin, and the config files that were named.
    pub(crate) files: Vec<PathBuf>,
    /// The plugin's `-wasmlower-` options. The user's compiler would reject them.
    pub(crate) plugin_options: Vec<BString>,
    /// For each run of the user's compiler.
    pub(crate) compile: Vec<BString>,
    /// For those runs that link.
    pub(crate) link: Vec<BString>,
}

impl Settings {
    pub(crate) fn read(tree: &Tree, names: &[&str]) -> Result<Self> {
        let (directory, mut flags) = (tree.share(), Vec::new());
        let plugin = tree.file("lib/libwasmlower.so");
        let mut files = vec![plugin.clone()];
        for name in if names.is_empty() { &["plugin"] } else { names } {
            let file = format!("{name}.cfg");
            ensure!(
                directory.join(&file).exists(),
                "cannot use `{name}`, because {} has no {file}; see wasmlower-cc --help",
                directory.display()
            );
            ensure!(
                !name.split('-').any(|part| part == "lto"),
                "cannot use `{name}`, which needs a linker that loads the plugin; give {file} to a \
                 clang that can load it"
            );
            read_config(&directory, Path::new(&file), &mut flags)?;
            files.push(directory.join(file));
        }

        let mut settings = Self { plugin, files, ..Self::default() };
        settings.take_plugin_options(&mut flags);
        for flag in flags {
            // `$` is clang's mark for a flag that applies only to a link.
            let flag = flag.strip_prefix(b"$").unwrap_or(&flag);
            let is_for_link = ["-L", "-l", "-Wl,"].iter().any(|start| flag.starts_with_str(start));
            (if is_for_link { &mut settings.link } else { &mut settings.compile })
                .push(flag.into());
        }
        settings.compile.extend(process::colour_flag());
        Ok(settings)
    }

    /// Removes from `flags` all that needs the plugin in the compiler, and keeps its options. Returns
    /// whether there were any of those.
    pub(crate) fn take_plugin_options(&mut self, flags: &mut Vec<BString>) -> bool {
        let is_option = |word: &[u8]| word.starts_with(b"-wasmlower-");
        let options = command_line::extract(flags, |rest| match through_xclang(rest) {
            Some((b"-mllvm", option)) if is_option(option) => 2,
            _ => value_in(rest[0], "-mllvm").is_some_and(is_option).into(),
        });
        let loads_us = |word: &[u8]| {
            (word.starts_with(b"-fplugin=") || word.starts_with(b"-fpass-plugin="))
                && word.ends_with(b"libwasmlower.so")
        };
        command_line::extract(flags, |rest| match through_xclang(rest) {
            Some((b"-include", file)) if file.ends_with(b"/cache-key.h") => 2,
            _ => loads_us(&rest[0][0]).into(),
        });
        for option in options.iter().filter_map(|run| run.last()) {
            let joined = ["-mllvm=", "-Xclang="].map(|start| option.strip_prefix(start.as_bytes()));
            self.plugin_options.push(joined.into_iter().flatten().next().unwrap_or(option).into());
        }
        !options.is_empty()
    }

    pub(crate) fn is_portable(&self) -> bool {
        self.value_of("-wasmlower-unwind=") == Some(b"portable")
    }

    /// Whether the fiber pass treats only the files that refer to a suspend point.
    pub(crate) fn needs_suspend_points(&self) -> bool {
        matches!(self.value_of("-wasmlower-fiber="), None | Some(b"marked"))
    }

    fn value_of(&self, option: &str) -> Option<&[u8]> {
        self.plugin_options.iter().rev().find_map(|word| word.strip_prefix(option.as_bytes()))
    }

    /// Leaves out the flags that name our wasi-libc, our libc++ and our linker, for a compiler that
    /// has its own. Returns the directory of that libc++'s headers.
    pub(crate) fn take_system_headers(&mut self) -> Option<BString> {
        let taken = command_line::extract(&mut self.compile, |rest| {
            let starts = ["-idirafter", "-stdlib++-isystem", "--sysroot=", "-B"];
            starts.iter().any(|start| rest[0][0].starts_with_str(start)).into()
        });
        taken.into_iter().find(|run| run[0] == "-stdlib++-isystem")?.pop()
    }
}

/// Writes `flags` to a config file in `directory`, and returns the flag that names it. The driver puts
/// a config file's flags before the user's, and does not warn of those that it has no use for.
pub(crate) fn as_config(flags: &[BString], directory: &Path) -> Result<BString> {
    let path = directory.join("wasmlower.cfg");
    fs::write(&path, words::quote(flags))?;
    Ok(words::joined("--config=", &path))
}

/// The words that the first two of `arguments` hand to the job, if both are `-Xclang`.
fn through_xclang<'a>(arguments: &[Argument<'a>]) -> Option<(&'a [u8], &'a [u8])> {
    Some((value_in(arguments[0], "-Xclang")?, value_in(arguments.get(1)?, "-Xclang")?))
}

fn read_config(directory: &Path, file: &Path, flags: &mut Vec<BString>) -> Result<()> {
    let path = directory.join(file);
    let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    for word in text.lines().filter(|line| !line.starts_with(b"#")).flat_map(words::split) {
        match word.strip_prefix(b"@") {
            Some(included) => read_config(directory, words::as_path(included), flags)?,
            None => flags.push(word.replace("<CFGDIR>", words::from_path(directory)).into()),
        }
    }
    Ok(())
}
