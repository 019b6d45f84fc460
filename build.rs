//! Compiles the C++ shim against the LLVM that the enabled `llvmNN` feature names.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const MAJORS: [u32; 5] = [18, 19, 20, 21, 22];

fn main() -> ExitCode {
    match build_shim() {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn build_shim() -> Result<(), String> {
    let major = chosen_major()?;
    let llvm_config = find_llvm_config(major)?;
    let ask = |question: &str| {
        query(&llvm_config, question)
            .ok_or_else(|| format!("`{} {question}` failed", llvm_config.display()))
    };

    let mut bridges = vec!["src/ffi.rs"];
    let mut sources = vec![
        "backend",
        "debug_info",
        "diagnostic",
        "options",
        "query",
        "function_hooks",
        "symbols",
        "transform",
    ];
    if major > 18 {
        bridges.push("src/plugin/through_shim.rs");
        sources.push("plugin");
    }

    let mut build: cc::Build = cxx_build::bridges(bridges);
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
    if !Path::new(&ask("--includedir")?).join("clang/Sema/Sema.h").exists() {
        println!(
            "cargo::warning=LLVM {major} has no clang headers here, so this build lacks the \
             user_fiber_suspendpoint attribute; use the macro in wasmlower/fiber.h"
        );
    }
    let attribute = compile_attribute(&flags, Path::new(&ask("--bindir")?))?;
    build.files(sources.iter().map(|name| format!("cpp-shim/{name}.cpp")));
    build.flags(&flags).objects(attribute).compile("wasmlower-shim");

    // Lazy binding lets the plugin load into another LLVM far enough to say that it is the wrong one.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    println!("cargo::rustc-link-search=native={}", ask("--libdir")?);
    println!("cargo::rustc-env=WASMLOWER_LLVM_MAJOR={major}");
    for path in ["cpp-shim", "src/ffi.rs", "src/plugin/through_shim.rs"] {
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
}

/// Only clang has clang's symbols, and no source attribute can make all of them weak.
fn compile_attribute(flags: &[String], tools: &Path) -> Result<Vec<PathBuf>, String> {
    let objects = cc::Build::new()
        .cpp(true)
        .flags(flags)
        .file("cpp-shim/attribute.cpp")
        .compile_intermediates();
    let objcopy = tools.join("llvm-objcopy");
    match Command::new(&objcopy)
        .args(["--wildcard", "--weaken-symbol=*5clang*"])
        .args(&objects)
        .status()
    {
        Ok(status) if status.success() => Ok(objects),
        _ => Err(format!("`{}` failed", objcopy.display())),
    }
}

fn chosen_major() -> Result<u32, String> {
    let is_enabled = |major: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    match MAJORS.into_iter().filter(is_enabled).collect::<Vec<u32>>()[..] {
        [major] => Ok(major),
        _ => Err("enable exactly one of the features llvm18 to llvm22, \
                  as in `--no-default-features --features llvm21`"
            .to_owned()),
    }
}

/// Looks where `llvm-sys` does, so that the shim and the bindings agree on one LLVM.
fn find_llvm_config(major: u32) -> Result<PathBuf, String> {
    let variable = format!("LLVM_SYS_{major}{}_PREFIX", if major == 18 { 0 } else { 1 });
    println!("cargo::rerun-if-env-changed={variable}");
    let directory = env::var_os(&variable).map(|prefix| Path::new(&prefix).join("bin"));
    ["llvm-config".to_owned(), format!("llvm-config-{major}")]
        .iter()
        .map(|name| directory.clone().unwrap_or_default().join(name))
        .find(|path| query(path, "--version").is_some_and(|v| v.starts_with(&format!("{major}."))))
        .ok_or_else(|| {
            format!(
                "found no llvm-config for LLVM {major}; \
                 run `scripts/build {major}`, or set {variable} to where that LLVM is installed"
            )
        })
}

fn query(llvm_config: &Path, question: &str) -> Option<String> {
    let output = Command::new(llvm_config).arg(question).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
