//! The LLVM that the build script found.

use std::process::Command;

pub const MAJOR: &str = env!("FOUND_LLVM_MAJOR");
/// Every major version that has a feature, separated by spaces.
pub const SUPPORTED_MAJORS: &str = env!("SUPPORTED_LLVM_MAJORS");

/// What that LLVM's `llvm-config` prints for `question`.
pub fn ask(question: &str) -> Result<String, String> {
    let program = env!("FOUND_LLVM_CONFIG");
    match Command::new(program).arg(question).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        }
        _ => Err(format!("`{program} {question}` failed")),
    }
}
