//! What the name under which a program was started says. As with LLVM's own programs, it may have a
//! target before it and a version after it, as `wasm32-wasip2-clang++-22` has.

use bstr::ByteSlice;

const DEFAULT_TARGET: &str = "wasm32-wasip1";

#[derive(Debug, PartialEq, Eq)]
pub(super) struct CompilerName {
    pub(super) target: String,
    /// The value of `--driver-mode`.
    pub(super) mode: &'static str,
}

pub(super) fn of_compiler(program: &[u8]) -> CompilerName {
    let name = words::file_name(program).to_str_lossy();
    let parts: Vec<&str> = name.split('-').map(without_version).collect();
    let is_compiler = |part: &&str| ["clang", "cc", "++", "cpp"].iter().any(|e| part.ends_with(e));
    let mode = match parts.iter().copied().rfind(is_compiler) {
        Some(part) if part.ends_with("++") => "g++",
        Some(part) if part.ends_with("cpp") => "cpp",
        _ => "gcc",
    };
    let prefix = name.split('-').take(parts.iter().position(is_compiler).unwrap_or(0));
    let target = Some(Vec::from_iter(prefix).join("-")).filter(|prefix| is_for_wasm(prefix));
    CompilerName { target: target.unwrap_or_else(|| DEFAULT_TARGET.into()), mode }
}

/// The file name that LLVM gives to the same tool.
pub(super) fn of_tool(program: &[u8]) -> String {
    let name = words::file_name(program).to_str_lossy();
    match without_version(&name).rsplit('-').next().unwrap_or_default() {
        "deps" => "clang-scan-deps".into(),
        "c++filt" => "llvm-cxxfilt".into(),
        tool => format!("llvm-{tool}"),
    }
}

pub(super) fn is_for_wasm(target: &str) -> bool {
    matches!(target.split('-').next(), Some("wasm32" | "wasm64"))
}

fn without_version(name: &str) -> &str {
    let name = name.strip_suffix(".exe").unwrap_or(name);
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_compilers_name() {
        for (name, target, mode) in [
            ("/a++/clang", "wasm32-wasip1", "gcc"),
            ("clang++-22", "wasm32-wasip1", "g++"),
            ("clang++22.1", "wasm32-wasip1", "g++"),
            ("my-c++-wrapper", "wasm32-wasip1", "g++"),
            ("clang-cpp-22", "wasm32-wasip1", "cpp"),
            ("wasm32-wasip2-cc", "wasm32-wasip2", "gcc"),
            ("wasm32-wasip1-threads-clang++-22", "wasm32-wasip1-threads", "g++"),
        ] {
            assert_eq!(of_compiler(name.as_bytes()), CompilerName { target: target.into(), mode });
        }
    }

    #[test]
    fn reads_a_tools_name() {
        for name in ["ar", "llvm-ar-22", "wasm32-wasi-ar"] {
            assert_eq!(of_tool(name.as_bytes()), "llvm-ar");
        }
    }
}
