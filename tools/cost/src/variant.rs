//! The ways to build a program.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::options::Options;

const PLUGIN: &str = "lib/libwasmlower.so";

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Toolchain {
    Emscripten,
    Wasi,
}

pub(crate) struct Variant {
    pub(crate) name: &'static str,
    pub(crate) toolchain: Toolchain,
    /// Whether it has no support for unwinding, and so is what the toolchain's others are held to.
    pub(crate) is_floor: bool,
    pub(crate) compiler: PathBuf,
    /// For each compile and the link.
    pub(crate) flags: Vec<OsString>,
    pub(crate) link_flags: Vec<OsString>,
}

pub(crate) fn all(options: &Options, prefix: &Path) -> Vec<Variant> {
    let is_cxx = options.flags.iter().any(|flag| flag.ends_with("c++") && !flag.starts_with("-I"))
        || options.sources.iter().any(|source| source.extension().is_some_and(|e| e != "c"));
    let floor = prefix.join("share/wasmlower/floor");
    let plugin = options.emcc_plugin.clone().unwrap_or_else(|| plugin_for_emcc(options, prefix));
    let plugin = joined("-fpass-plugin=", &plugin);
    let users_flags = with_settings_joined(&options.flags);

    let variant = |name: &'static str, toolchain: Toolchain, own: &[OsString]| {
        let applies = |flag: &&String| {
            !chooses_mechanism(flag) && (toolchain == Toolchain::Emscripten || !is_setting(flag))
        };
        let mut flags = Vec::from(own);
        flags.extend(users_flags.iter().filter(applies).map(OsString::from));
        flags.push("-Wno-unused-command-line-argument".into());
        let (compiler, link_flag) = match (toolchain, is_cxx) {
            (Toolchain::Emscripten, false) => (&options.emcc, "-sDEFAULT_TO_CXX=0"),
            (Toolchain::Emscripten, true) => (&options.emcc, "-sDEFAULT_TO_CXX"),
            (Toolchain::Wasi, false) => (&options.clang, "--driver-mode=gcc"),
            (Toolchain::Wasi, true) => (&options.clang, "--driver-mode=g++"),
        };
        let (compiler, link_flags) = (compiler.clone(), vec![link_flag.into()]);
        Variant { name, toolchain, is_floor: name == "none", compiler, flags, link_flags }
    };

    let no_support = [joined("-I", &floor), "-fignore-exceptions".into()];
    let js: OsString = if is_cxx { "-fexceptions" } else { "-sSUPPORT_LONGJMP=emscripten" }.into();
    let wasm = if is_cxx { "-fwasm-exceptions" } else { "-sSUPPORT_LONGJMP=wasm" }.into();
    let config = joined("--config=", &prefix.join("share/wasmlower/portable.cfg"));
    let portable = ["--target=wasm32-wasip1".into(), config];
    let off = ["-Xclang", "-mllvm", "-Xclang", "-wasmlower-unwind=off"].map(OsString::from);

    let mut wasi_floor =
        variant("none", Toolchain::Wasi, &[&portable[..], &no_support, &off].concat());
    wasi_floor.link_flags.extend(["-xc".into(), floor.join("throw.c").into(), "-xnone".into()]);
    vec![
        variant("none", Toolchain::Emscripten, &no_support),
        variant("js, LLVM's own", Toolchain::Emscripten, std::slice::from_ref(&js)),
        variant("js", Toolchain::Emscripten, &[js, plugin.clone()]),
        variant("wasm", Toolchain::Emscripten, &[wasm, plugin]),
        wasi_floor,
        variant("portable", Toolchain::Wasi, &portable),
    ]
}

/// That of the tree beside ours whose name ends in the version of emcc's LLVM, or else our own.
fn plugin_for_emcc(options: &Options, prefix: &Path) -> PathBuf {
    let sibling = || {
        let version = Command::new(&options.emcc).arg("-v").output().ok()?.stderr;
        let version = String::from_utf8_lossy(&version);
        let (major, _) = version.split_once("clang version ")?.1.split_once('.')?;
        let stem = prefix.file_name()?.to_str()?.trim_end_matches(char::is_numeric);
        Some(prefix.with_file_name([stem, major].concat()))
            .filter(|tree| tree.join(PLUGIN).exists())
    };
    sibling().unwrap_or_else(|| prefix.to_owned()).join(PLUGIN)
}

/// Spells `-s NAME` as `-sNAME`.
fn with_settings_joined(flags: &[String]) -> Vec<String> {
    let mut joined: Vec<String> = Vec::new();
    for flag in flags {
        match joined.last_mut() {
            Some(last) if last == "-s" && !flag.starts_with('-') => last.push_str(flag),
            _ => joined.push(flag.clone()),
        }
    }
    joined
}

/// Whether `flag` suits `source`, which a standard of the other language does not.
pub(crate) fn suits(flag: &OsStr, source: &Path) -> bool {
    let is_c = source.extension().is_some_and(|extension| extension == "c");
    !is_standard(flag) || flag.to_string_lossy().contains("++") != is_c
}

pub(crate) fn is_standard(flag: &OsStr) -> bool {
    flag.to_string_lossy().starts_with("-std=")
}

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

fn chooses_mechanism(flag: &str) -> bool {
    let prefixes = ["-sSUPPORT_LONGJMP", "-sDISABLE_EXCEPTION_CATCHING", "-fpass-plugin="];
    matches!(flag, "-fexceptions" | "-fwasm-exceptions" | "-fignore-exceptions")
        || prefixes.iter().any(|prefix| flag.starts_with(prefix))
}

/// One of emcc's, such as `-sSTACK_SIZE=1MB`.
fn is_setting(flag: &str) -> bool {
    flag.strip_prefix("-s").is_some_and(|name| name.starts_with(char::is_uppercase))
}
