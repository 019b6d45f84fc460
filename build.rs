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
    let mut sources = vec!["backend", "diagnostic", "options", "query", "transform"];
    if major > 18 {
        bridges.push("src/plugin/through_shim.rs");
        sources.push("plugin");
    }

    let mut build: cc::Build = cxx_build::bridges(bridges);
    build.files(sources.iter().map(|name| format!("cpp-shim/{name}.cpp")));
    // As system headers, LLVM's are exempt from our warnings.
    build.flag("-isystem").flag(ask("--includedir")?);
    for flag in ask("--cxxflags")?.split_whitespace() {
        if ["-D", "-f", "-std"].iter().any(|prefix| flag.starts_with(prefix)) {
            build.flag(flag);
        }
    }
    // The host lacks the symbols behind the assertions in its headers unless it has them on.
    if ask("--assertion-mode")? == "OFF" {
        build.define("NDEBUG", None);
    }
    build.flag("-fno-rtti").flag("-fvisibility-inlines-hidden").compile("wasmlower-shim");

    // Lazy binding lets the plugin load into another LLVM far enough to say that it is the wrong one.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    println!("cargo::rustc-link-search=native={}", ask("--libdir")?);
    println!("cargo::rustc-env=WASMLOWER_LLVM_MAJOR={major}");
    for path in ["cpp-shim", "src/ffi.rs", "src/plugin/through_shim.rs"] {
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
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
