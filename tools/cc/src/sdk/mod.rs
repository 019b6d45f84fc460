//! The programs in the SDK's `bin`, which stand for those of wasi-sdk and run the system's LLVM.
//!
//! Each is a symbolic link to one of two copies of this program. The name of the copy says whether it
//! is a compiler, so that a link of the user's may have any name.

mod compiler;
mod exceptions;
mod name;
mod target;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bstr::BString;

use self::compiler::Compiler;
use crate::llvm::{self, CLANG_VARIABLE, LLVM_MAJOR};
use crate::process::Status;
use crate::settings::Tree;

/// In the tree, the path that clang had when the SDK was laid out.
const EARLIER_CLANG: &str = "share/wasmlower/sdk-clang-path";
const SCANNER: &str = "clang-scan-deps";

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Compiler,
    Tool,
}

impl Role {
    pub(crate) fn of_this_program() -> Option<Self> {
        Self::of(&env::current_exe().ok()?)
    }

    fn of(program: &Path) -> Option<Self> {
        match program.file_name()?.to_str()? {
            "sdk-clang" => Some(Self::Compiler),
            "sdk-tool" => Some(Self::Tool),
            _ => None,
        }
    }

    pub(crate) fn play(self, command: &[BString]) -> Result<Status> {
        let tree = Tree::of_this_program()?;
        let clang = find_clang(&tree)?;
        let compiler = Compiler { tree: &tree, clang: &clang };
        match self {
            Self::Compiler => compiler.run(command),
            Self::Tool => run_tool(command, &compiler),
        }
    }
}

fn find_clang(tree: &Tree) -> Result<PathBuf> {
    let earlier = fs::read(tree.file(EARLIER_CLANG)).ok();
    let earlier = earlier.map(|line| words::as_path(line.trim_ascii_end()).to_owned());
    // The SDK may be on the PATH, and must not start itself.
    let is_llvms = |path: &PathBuf| path.is_file() && Role::of(path).is_none();
    let found = llvm::places(earlier).flat_map(fs::canonicalize).find(is_llvms).with_context(|| {
        format!(
            "this SDK needs LLVM {LLVM_MAJOR}; install clang-{LLVM_MAJOR}, lld-{LLVM_MAJOR} and \
             llvm-{LLVM_MAJOR}, or name that clang in {CLANG_VARIABLE}"
        )
    })?;
    // The driver begins its messages with this name.
    Ok(Some(found.with_file_name("clang")).filter(|plain| plain.exists()).unwrap_or(found))
}

fn run_tool(command: &[BString], compiler: &Compiler) -> Result<Status> {
    let name = name::of_tool(&command[0]);
    let tool = compiler.clang.with_file_name(&name);
    ensure!(tool.is_file(), "this SDK needs {}; install the rest of that LLVM", tool.display());
    let mut command = [&[words::from_path(&tool)], &command[1..]].concat();
    // The scanner does not run the command after `--`, but reads it as clang would.
    if let Some(dashes) = command.iter().position(|word| word == "--").filter(|_| name == SCANNER) {
        let scanned = command.split_off(dashes + 1);
        command.extend(compiler.for_scanner(&scanned)?);
    }
    compiler.hand_over(&command)
}
