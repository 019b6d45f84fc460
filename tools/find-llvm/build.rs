//! Checks the features, and has `scripts/find-llvm` find the `llvm-config` that they ask for.

use std::env;
use std::process::Command;

const SCRIPT: &str = "../../scripts/find-llvm";

fn main() {
    for path in [SCRIPT, "../../Cargo.toml"] {
        println!("cargo::rerun-if-changed={path}");
    }
    if let Err(message) = find() {
        println!("cargo::error={message}");
    }
}

fn find() -> Result<(), String> {
    let (_, list) = run_script("--list", &[])?;
    let supported: Vec<&str> = list.split_whitespace().collect();
    let major = chosen_major(&supported)?;
    println!("cargo::rustc-env=SUPPORTED_LLVM_MAJORS={}", supported.join(" "));
    println!("cargo::rustc-env=FOUND_LLVM_MAJOR={major}");
    println!("cargo::rustc-env=FOUND_LLVM_CONFIG={}", config_for(major, &supported)?);
    Ok(())
}

fn chosen_major<'a>(supported: &[&'a str]) -> Result<&'a str, String> {
    let is_enabled = |major: &&str| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    let enabled: Vec<&str> = supported.iter().copied().filter(is_enabled).collect();
    let cause = match enabled[..] {
        [major] => return Ok(major),
        [] => "no feature names an LLVM".to_owned(),
        [one, other, ..] => format!("the features llvm{one} and llvm{other} are both on"),
    };
    let (oldest, newest) = (supported[0], supported[supported.len() - 1]);
    Err(format!(
        "{cause}; choose one of llvm{oldest} to llvm{newest}, as in \
         `--no-default-features --features llvm{}`",
        enabled.first().unwrap_or(&newest)
    ))
}

fn config_for(major: &str, supported: &[&str]) -> Result<String, String> {
    let sys_variable = format!("LLVM_SYS_{major}{}_PREFIX", if major == "18" { 0 } else { 1 });
    for variable in ["LLVM_CONFIG", &sys_variable, "LLVM_DIR"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let (is_usable, answer) = run_script(major, &[])?;
    let [source, config, found, _] = Vec::from_iter(answer.lines())[..] else {
        return Err(format!("{SCRIPT} printed `{answer}`"));
    };
    if is_usable {
        // llvm-plugin has a search of its own, which knows only the PATH and its variable.
        if major == "18" && !run_script(major, &["LLVM_CONFIG", "LLVM_DIR"])?.0 {
            return Err(format!(
                "the llvm-plugin crate must find LLVM 18 too; set {sys_variable} to the prefix of {config}"
            ));
        }
        return Ok(config.to_owned());
    }

    Err(if found == major {
        format!("the LLVM {major} of {config} has no headers; install them, as llvm-{major}-dev")
    } else if source == "PATH" {
        format!(
            "found no LLVM {major} on the PATH; set LLVM_CONFIG or LLVM_DIR to where it is, or run \
             `scripts/build {major}`, which installs it"
        )
    } else if found.is_empty() {
        let path = env::var(source).unwrap_or_default();
        format!("{source} is {path}, where there is no LLVM; correct it")
    } else {
        let remedy = if supported.contains(&found) {
            format!("add `--no-default-features --features llvm{found}`")
        } else {
            format!("name an LLVM from {} to {}", supported[0], supported[supported.len() - 1])
        };
        format!("{source} names LLVM {found}, but the feature is llvm{major}; {remedy}")
    })
}

/// Returns whether it succeeded, and what it printed.
fn run_script(argument: &str, hidden_variables: &[&str]) -> Result<(bool, String), String> {
    let mut command = Command::new("bash");
    command.args([SCRIPT, argument]);
    for variable in hidden_variables {
        command.env_remove(variable);
    }
    let output = command.output().map_err(|error| format!("cannot run {SCRIPT}: {error}"))?;
    Ok((output.status.success(), String::from_utf8_lossy(&output.stdout).into_owned()))
}
