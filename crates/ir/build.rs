//! Compiles the part of the C++ shim that reaches into the IR.

use std::env;
use std::error::Error;
use std::path::PathBuf;

use find_llvm::{ask, shim};

const SOURCES: [&str; 6] = [
    "ir/debug_info.cpp",
    "ir/diagnostic.cpp",
    "ir/query.cpp",
    "ir/serials.cpp",
    "ir/symbols.cpp",
    "ir/transform.cpp",
];

fn main() {
    if let Err(error) = build_shim() {
        println!("cargo::error={error}");
    }
}

fn build_shim() -> Result<(), Box<dyn Error>> {
    let output = PathBuf::from(env::var("OUT_DIR")?);
    cxx_build::bridge("src/ffi.rs")
        .include("../../cpp-shim")
        .file(shim::join_sources(&SOURCES, &output)?)
        .flags(shim::compiler_flags()?)
        .compile("wasmlower-ir-shim");
    shim::weaken_addresses(&output.join("libwasmlower-ir-shim.a"))?;

    // For `link_llvm!`.
    println!("cargo::rustc-link-search=native={}", ask("--libdir")?);
    for path in ["src/ffi.rs", "../../cpp-shim/ir", "../../cpp-shim/compat.h"] {
        println!("cargo::rerun-if-changed={path}");
    }
    Ok(())
}
