//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;

/// Builds a program with no support for unwinding and in each mechanism, and compares the builds.
#[derive(Parser)]
#[command(version)]
pub(crate) struct Options {
    /// The C and C++ files of a program, a reactor or a library
    #[arg(required = true)]
    pub(crate) sources: Vec<PathBuf>,
    /// Flags for each compile and link, such as -O2. Those that choose a mechanism are left out.
    #[arg(last = true)]
    pub(crate) flags: Vec<String>,

    /// An argument for the program; may be repeated. Choose ones with which it does not unwind.
    #[arg(long = "arg", value_name = "ARGUMENT", allow_hyphen_values = true)]
    pub(crate) arguments: Vec<OsString>,
    /// The export to call, in place of `main`. Each --arg is then a number, as 7 or, for an i64, 7n.
    #[arg(long, value_name = "EXPORT")]
    pub(crate) invoke: Option<String>,
    /// How often to run each build; 0 only builds
    #[arg(long, default_value_t = 5)]
    pub(crate) runs: usize,
    /// How many functions to list for each mechanism
    #[arg(long, default_value_t = 5)]
    pub(crate) functions: usize,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,

    /// Builds `js` and `wasm`
    #[arg(long, env = "EMCC", default_value = "emcc")]
    pub(crate) emcc: PathBuf,
    /// The plugin for emcc's LLVM [default: one that was built with this program]
    #[arg(long)]
    pub(crate) emcc_plugin: Option<PathBuf>,
    /// Builds `portable`
    #[arg(long, default_value = option_env!("WASMLOWER_CLANG").unwrap_or("clang"))]
    pub(crate) clang: PathBuf,
    /// Runs every build
    #[arg(long, env = "NODE", default_value = "node")]
    pub(crate) node: PathBuf,
}
