//! The LLVM that the enabled `llvmNN` feature names.
//!
//! This is a crate of its own, with no dependencies, so that cargo runs its build script first. A
//! wrong choice then gets our one message, and not the many that the bindings would give.

use std::process::Command;

pub const MAJOR: &str = env!("FOUND_LLVM_MAJOR");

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
