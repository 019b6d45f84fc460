//! Compiles the part of the C++ shim that registers the plugin with its host.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use find_llvm::{MAJOR, SUPPORTED_MAJORS, ask, shim};

const BRIDGES: [&str; 2] = ["src/ffi.rs", "src/adaptors.rs"];
const SOURCES: [&str; 6] = [
    "plugin/adaptors.cpp",
    "plugin/backend.cpp",
    "plugin/host.cpp",
    "plugin/options.cpp",
    "plugin/reducible.cpp",
    "plugin/registration.cpp",
];

fn main() {
    if let Err(error) = build_shim() {
        println!("cargo::error={error}");
    }
}

fn build_shim() -> Result<(), Box<dyn Error>> {
    let output = PathBuf::from(env::var("OUT_DIR")?);
    if env::var_os("CARGO_FEATURE_LLVM18").is_some() {
        // llvm-plugin links to libLLVM, which would crash a host that has another. This one is empty.
        fs::write(output.join("libLLVM.so"), "/* The host provides LLVM. */")?;
        println!("cargo::rustc-link-search=native={}", output.display());
    }

    let flags = shim::compiler_flags()?;
    let front_end = compile_front_end(&flags)?;
    cxx_build::bridges(BRIDGES)
        .include("cpp-shim")
        .file(shim::join_sources(&SOURCES, &output)?)
        .flags(&flags)
        .objects(front_end)
        .compile("wasmlower-plugin-shim");
    shim::weaken_addresses(&output.join("libwasmlower-plugin-shim.a"))?;

    // Lazy binding lets the plugin load into another LLVM far enough to say that it is the wrong one.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    println!("cargo::rustc-env=WASMLOWER_LLVM_MAJOR={MAJOR}");
    println!("cargo::rustc-env=WASMLOWER_SUPPORTED_MAJORS={SUPPORTED_MAJORS}");
    println!("cargo::rustc-check-cfg=cfg(plugin_api_2)");
    if MAJOR.parse::<u32>()? >= 22 {
        println!("cargo::rustc-cfg=plugin_api_2");
    }
    for path in BRIDGES.into_iter().chain(["cpp-shim/plugin", "cpp-shim/compat.h"]) {
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
}

/// Only clang has clang's symbols, and no source attribute can make all of them weak.
fn compile_front_end(flags: &[String]) -> Result<Vec<PathBuf>, String> {
    if !Path::new(&ask("--includedir")?).join("clang/Sema/Sema.h").exists() {
        println!(
            "cargo::warning=LLVM {MAJOR} has no clang headers here, so this build lacks the \
             user_fiber_suspendpoint attribute; use the macro in wasmlower/fiber.h"
        );
    }
    let source = "cpp-shim/plugin/clang.cpp";
    // Optimised in every profile. clang 18 and 19 declare their registry an extern template, but do
    // not export its inline members, so a call that is not inlined would go to a null address.
    let objects =
        cc::Build::new().cpp(true).opt_level(2).flags(flags).file(source).compile_intermediates();
    shim::weaken_matching("*5clang*", &objects)?;
    Ok(objects)
}
