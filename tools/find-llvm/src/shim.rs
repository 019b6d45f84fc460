//! What the two build scripts that compile a part of `cpp-shim/` have in common.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::found::ask;

/// The flags with which C++ code must be compiled to work inside this LLVM.
pub fn compiler_flags() -> Result<Vec<String>, String> {
    let mut flags: Vec<String> = vec!["-fno-rtti".into(), "-fvisibility-inlines-hidden".into()];
    // As system headers, LLVM's are exempt from our warnings.
    flags.extend(["-isystem".into(), ask("--includedir")?]);
    let is_needed =
        |flag: &&str| ["-D", "-f", "-std"].iter().any(|prefix| flag.starts_with(prefix));
    flags.extend(ask("--cxxflags")?.split_whitespace().filter(is_needed).map(String::from));
    // The host lacks the symbols behind the assertions in its headers unless it has them on.
    if ask("--assertion-mode")? == "OFF" {
        flags.push("-DNDEBUG".into());
    }
    Ok(flags)
}

/// Writes a file in `directory` that includes all of `sources`, and returns its path. One file
/// compiles much faster than several, because most of the time goes into LLVM's headers.
pub fn join_sources(sources: &[&str], directory: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let joined = directory.join("joined.cpp");
    let includes: String = sources.iter().map(|path| format!("#include \"{path}\"\n")).collect();
    fs::write(&joined, includes)?;
    Ok(joined)
}

/// Makes weak each of LLVM's symbols that `archive` uses other than by calling it.
///
/// The loader binds a call lazily, but any other use of a symbol at once. If another LLVM lacked such
/// a symbol, the plugin would fail to load before it could say that the LLVM is the wrong one.
pub fn weaken_addresses(archive: &Path) -> Result<(), String> {
    let relocations = run(llvm_tool("llvm-objdump")?.arg("--reloc").arg(archive))?;
    let is_call = |kind: &str| ["PLT", "CALL", "JUMP"].iter().any(|word| kind.contains(word));
    let eagerly_bound = |line: &str| {
        let [_, kind, target] = *Vec::from_iter(line.split_whitespace()) else { return None };
        let symbol = target.split(['+', '-']).next()?;
        let is_llvms =
            symbol.starts_with("_Z") && symbol.contains("4llvm") && !symbol.contains("9wasmlower");
        (is_llvms && !is_call(kind)).then(|| format!("--weaken-symbol={symbol}"))
    };
    let flags: BTreeSet<String> = relocations.lines().filter_map(eagerly_bound).collect();
    run(llvm_tool("llvm-objcopy")?.args(flags).arg(archive)).map(drop)
}

/// Makes weak each symbol in `objects` that matches the wildcard `pattern`.
pub fn weaken_matching(pattern: &str, objects: &[PathBuf]) -> Result<(), String> {
    let flags = ["--wildcard".to_owned(), format!("--weaken-symbol={pattern}")];
    run(llvm_tool("llvm-objcopy")?.args(flags).args(objects)).map(drop)
}

fn llvm_tool(name: &str) -> Result<Command, String> {
    Ok(Command::new(Path::new(&ask("--bindir")?).join(name)))
}

/// Returns what the command prints.
fn run(command: &mut Command) -> Result<String, String> {
    match command.output() {
        Ok(done) if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into_owned()),
        _ => Err(format!("`{}` failed", command.get_program().display())),
    }
}
