//! Compiles the C++ shim against the LLVM that the enabled `llvmNN` feature names.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use find_llvm::{MAJOR, ask};

const SOURCES: [&str; 9] = [
    "backend",
    "debug_info",
    "diagnostic",
    "function_hooks",
    "host",
    "options",
    "query",
    "symbols",
    "transform",
];

fn main() {
    if let Err(error) = build_shim() {
        println!("cargo::error={error}");
    }
}

fn build_shim() -> Result<(), Box<dyn Error>> {
    let output = PathBuf::from(env::var("OUT_DIR")?);
    let (mut bridges, mut sources) = (vec!["src/ffi.rs"], Vec::from(SOURCES));
    if MAJOR == "18" {
        // llvm-plugin links to libLLVM, which would crash a host that has another. This one is empty.
        fs::write(output.join("libLLVM.so"), "/* The host provides LLVM. */")?;
        println!("cargo::rustc-link-search=native={}", output.display());
    } else {
        bridges.push("src/plugin/through_shim.rs");
        sources.push("plugin");
    }

    // As one file, because most of the time goes into LLVM's headers.
    let whole = output.join("shim.cpp");
    let includes =
        sources.iter().map(|name| format!("#include \"wasmlower/cpp-shim/{name}.cpp\"\n"));
    fs::write(&whole, includes.collect::<String>())?;
    let flags = compiler_flags()?;
    let front_end = compile_front_end(&flags)?;
    cxx_build::bridges(&bridges)
        .file(whole)
        .flags(&flags)
        .objects(front_end)
        .compile("wasmlower-shim");
    weaken_addresses(&output.join("libwasmlower-shim.a"))?;

    // Lazy binding lets the plugin load into another LLVM far enough to say that it is the wrong one.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    println!("cargo::rustc-link-search=native={}", ask("--libdir")?);
    println!("cargo::rustc-env=WASMLOWER_LLVM_MAJOR={MAJOR}");
    for path in bridges.into_iter().chain(["cpp-shim"]) {
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
}

fn compiler_flags() -> Result<Vec<String>, String> {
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

/// Only clang has clang's symbols, and no source attribute can make all of them weak.
fn compile_front_end(flags: &[String]) -> Result<Vec<PathBuf>, String> {
    if !Path::new(&ask("--includedir")?).join("clang/Sema/Sema.h").exists() {
        println!(
            "cargo::warning=LLVM {MAJOR} has no clang headers here, so this build lacks the \
             user_fiber_suspendpoint attribute; use the macro in wasmlower/fiber.h"
        );
    }
    let objects =
        cc::Build::new().cpp(true).flags(flags).file("cpp-shim/clang.cpp").compile_intermediates();
    let mut objcopy = llvm_tool("llvm-objcopy")?;
    run(objcopy.args(["--wildcard", "--weaken-symbol=*5clang*"]).args(&objects))?;
    Ok(objects)
}

/// The loader binds a call lazily, but any other use of a symbol at once. If another LLVM lacked such
/// a symbol, the plugin would fail to load before it could say that the LLVM is the wrong one.
fn weaken_addresses(archive: &Path) -> Result<(), String> {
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

fn llvm_tool(name: &str) -> Result<Command, String> {
    Ok(Command::new(Path::new(&ask("--bindir")?).join(name)))
}

/// Returns what it prints.
fn run(command: &mut Command) -> Result<String, String> {
    match command.output() {
        Ok(done) if done.status.success() => Ok(String::from_utf8_lossy(&done.stdout).into_owned()),
        _ => Err(format!("`{}` failed", command.get_program().display())),
    }
}
