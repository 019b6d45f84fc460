//! Finds the clang that the plugin was built for.

use std::env;
use std::path::PathBuf;

/// The build sets both. Cargo alone makes a launcher that has no tree to work in.
pub(crate) const LLVM_MAJOR: &str = match option_env!("WASMLOWER_LLVM_MAJOR") {
    Some(major) => major,
    None => "0",
};
const BUILT_WITH: Option<&str> = option_env!("WASMLOWER_CLANG");

pub(crate) const CLANG_VARIABLE: &str = "WASMLOWER_CLANG";

/// The places where it may be, best first, given where it once was.
pub(crate) fn places(earlier: Option<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let directories: Vec<PathBuf> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let on_path = directories.into_iter().map(|directory| directory.join(versioned_name()));
    named().into_iter().chain(earlier).chain(on_path)
}

/// If the user has named a clang that is missing, the attempt to run it will say so.
pub(crate) fn for_back_end() -> PathBuf {
    let found = || places(BUILT_WITH.map(PathBuf::from)).find(|path| path.exists());
    named().or_else(found).unwrap_or_else(|| versioned_name().into())
}

fn named() -> Option<PathBuf> {
    env::var_os(CLANG_VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from)
}

fn versioned_name() -> String {
    format!("clang-{LLVM_MAJOR}")
}
