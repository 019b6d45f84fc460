//! The flags with which builds for wasi-sdk ask for Wasm's exception handling. `portable` gives them
//! exceptions and setjmp without it, and cannot be combined with it.

use bstr::{BString, ByteSlice};

use crate::command_line::{self, Argument, value_in};
use crate::job::Job;

const FLAGS: [&str; 2] = ["-fwasm-exceptions", "-mexception-handling"];
const LLVM_OPTIONS: [&str; 4] =
    ["wasm-enable-eh", "wasm-enable-sjlj", "wasm-enable-exnref", "wasm-use-legacy-eh"];
const FEATURE: &[u8] = b"+exception-handling";

/// Takes them out of the command of the driver, of `clang -cc1` or of the linker.
pub(super) fn without(command: &[BString]) -> Vec<BString> {
    let mut command = command.to_vec();
    command_line::extract(&mut command, |rest| match llvm_option(rest[0]) {
        Some((b"exception-model", None)) => {
            let is_wasm = rest.get(1).and_then(|next| for_llvm(next)) == Some(b"wasm");
            if is_wasm { 2 } else { 0 }
        }
        Some((b"exception-model", Some(model))) => (model == b"wasm").into(),
        Some((name, _)) => LLVM_OPTIONS.iter().any(|own| own.as_bytes() == name).into(),
        None => asks(rest[0]).into(),
    });
    command_line::arguments(&command).flat_map(without_feature).collect()
}

/// The flag that takes the feature away from a processor that has it. With the feature but without
/// `-fwasm-exceptions`, clang writes invalid IR for a `catch`.
pub(super) fn against_processor(jobs: &[Job]) -> Option<BString> {
    let has_feature = |job: &Job| job.value("-target-cpu") == Some(b"bleeding-edge");
    jobs.iter().any(has_feature).then(|| "-mno-exception-handling".into())
}

fn asks(argument: Argument) -> bool {
    FLAGS.iter().any(|&flag| argument[0] == flag)
        || value_in(argument, "-exception-model") == Some(b"wasm")
        || value_in(argument, "-target-feature") == Some(FEATURE)
}

/// LLVM's `-mattr` has a list, of which the rest must stay.
fn without_feature(argument: Argument) -> Vec<BString> {
    let Some((b"mattr", Some(list))) = llvm_option(argument) else { return argument.to_vec() };
    let rest = bstr::join(",", list.split_str(",").filter(|&feature| feature != FEATURE));
    match rest.is_empty() {
        true => Vec::new(),
        false => vec!["-mllvm".into(), [b"-mattr=", &rest[..]].concat().into()],
    }
}

fn for_llvm(argument: Argument<'_>) -> Option<&[u8]> {
    value_in(argument, "-mllvm").or_else(|| value_in(argument, "--mllvm"))
}

/// The name and the value of the option that `argument` hands to LLVM.
fn llvm_option(argument: Argument<'_>) -> Option<(&[u8], Option<&[u8]>)> {
    let option = for_llvm(argument)?.strip_prefix(b"-")?;
    let option = option.strip_prefix(b"-").unwrap_or(option);
    Some(option.split_once_str("=").map_or((option, None), |(name, value)| (name, Some(value))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_the_neighbours() {
        let given = b"a --mllvm=--wasm-enable-eh=1 -mllvm -exception-model -mllvm wasm -o -fwasm-exceptions \
                      -mllvm -mattr=+simd128,+exception-handling -mllvm -wasm-enable-ehx b";
        let kept = b"a -o -fwasm-exceptions -mllvm -mattr=+simd128 -mllvm -wasm-enable-ehx b";
        assert_eq!(without(&words::split(given)), words::split(kept));
    }
}
