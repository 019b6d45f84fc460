//! Checks the features, and finds the `llvm-config` that they ask for.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const MAJORS: [u32; 5] = [18, 19, 20, 21, 22];

struct Llvm {
    major: u32,
    prefix: PathBuf,
    has_headers: bool,
    config: PathBuf,
}

fn main() {
    match chosen_major().and_then(find) {
        Ok(llvm) => {
            println!("cargo::rustc-env=FOUND_LLVM_MAJOR={}", llvm.major);
            println!("cargo::rustc-env=FOUND_LLVM_CONFIG={}", llvm.config.display());
        }
        Err(message) => println!("cargo::error={message}"),
    }
}

fn chosen_major() -> Result<u32, String> {
    let is_enabled = |major: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    let enabled: Vec<u32> = MAJORS.into_iter().filter(is_enabled).collect();
    let cause = match enabled[..] {
        [major] => return Ok(major),
        [] => "no feature names an LLVM".to_owned(),
        [one, other, ..] => format!("the features llvm{one} and llvm{other} are both on"),
    };
    let example = enabled.first().unwrap_or(&21);
    Err(format!(
        "{cause}; choose one of llvm18 to llvm22, as in `--no-default-features --features llvm{example}`"
    ))
}

fn find(major: u32) -> Result<Llvm, String> {
    let sys_variable = format!("LLVM_SYS_{major}{}_PREFIX", if major == 18 { 0 } else { 1 });
    let on_path = || {
        let names = [format!("llvm-config-{major}"), "llvm-config".to_owned()];
        names.iter().filter_map(|name| inspect(Path::new(name))).find(|llvm| llvm.major == major)
    };
    let settings = ["LLVM_CONFIG", &sys_variable, "LLVM_DIR"].map(|name| (name, setting(name)));
    let llvm = match settings.iter().find_map(|(name, path)| Some((name, path.as_ref()?))) {
        Some((variable, path)) => named_by(variable, path, major)?,
        None => on_path().ok_or(format!(
            "found no LLVM {major} on the PATH; set LLVM_CONFIG or LLVM_DIR to where it is, or run \
             `scripts/build {major}`, which installs it"
        ))?,
    };

    let prefix = llvm.prefix.display();
    if !llvm.has_headers {
        Err(format!("LLVM {major} in {prefix} has no headers; install them, as llvm-{major}-dev"))
    } else if major == 18 && setting(&sys_variable).is_none() && on_path().is_none() {
        Err(format!("the llvm-plugin crate must find LLVM 18 too; set {sys_variable} to {prefix}"))
    } else {
        Ok(llvm)
    }
}

/// `path` is an `llvm-config`, or a directory of LLVM's such as `PREFIX/lib/cmake/llvm`.
fn named_by(variable: &str, path: &Path, major: u32) -> Result<Llvm, String> {
    let found = if path.is_dir() {
        let mut configs = path.ancestors().take(4).map(|prefix| prefix.join("bin/llvm-config"));
        configs.find_map(|config| inspect(&config))
    } else {
        inspect(path)
    };
    let path = path.display();
    let llvm = found.ok_or(format!("{variable} is {path}, where there is no LLVM; correct it"))?;
    if llvm.major == major {
        return Ok(llvm);
    }
    let other = llvm.major;
    let remedy = if MAJORS.contains(&other) {
        format!("add `--no-default-features --features llvm{other}`")
    } else {
        "name an LLVM from 18 to 22".to_owned()
    };
    Err(format!("{variable} names LLVM {other}, but the feature is llvm{major}; {remedy}"))
}

fn inspect(config: &Path) -> Option<Llvm> {
    let output =
        Command::new(config).args(["--version", "--prefix", "--includedir"]).output().ok()?;
    let answers = String::from_utf8_lossy(&output.stdout);
    let [version, prefix, headers] = answers.lines().collect::<Vec<&str>>()[..] else {
        return None;
    };
    Some(Llvm {
        major: version.split('.').next()?.parse().ok()?,
        prefix: prefix.into(),
        has_headers: Path::new(headers).join("llvm/IR").exists(),
        config: config.to_owned(),
    })
}

fn setting(variable: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
