//! Moving a region of a function into a function of its own.

use std::collections::HashSet;

use super::{Block, Call, Function, Instruction, Opcode, Value};
use crate::ffi;

/// Intrinsics that mean something else in another frame, with what a user would call them.
const FRAME_BOUND: [(&str, &str); 7] = [
    ("llvm.va_start", "it reads variable arguments"),
    ("llvm.stacksave", "it has a variable-length array"),
    ("llvm.stackrestore", "it has a variable-length array"),
    ("llvm.frameaddress", "it takes its frame's address"),
    ("llvm.returnaddress", "it takes its return address"),
    ("llvm.addressofreturnaddress", "it takes its return address"),
    ("llvm.localescape", "it lets another function see its frame"),
];

/// Why `region` must stay in `function`, if it must. Landing pads are the caller's concern.
pub(crate) fn obstacle(function: Function, region: &[Block]) -> Option<&'static str> {
    let instructions = || region.iter().flat_map(|block| block.instructions());
    let mut values = function.parameters().chain(function.instructions().map(Instruction::value));
    if values.any(|value| value.ty().is_reference()) {
        return Some("it holds a Wasm reference, which cannot be passed through memory");
    }
    let is_label = |block: Block| block.value().users().into_iter().any(Value::is_block_address);
    if function.blocks().any(is_label) || mentions_block_address(instructions()) {
        return Some("it uses the address of a label");
    }
    instructions().find_map(|instruction| match instruction.opcode() {
        Opcode::LLVMAlloca => Some("it allocates on the stack at run time"),
        Opcode::LLVMCallBr => Some("it has an `asm goto`"),
        _ => call_obstacle(instruction.as_call()?),
    })
}

fn call_obstacle(call: Call) -> Option<&'static str> {
    if call.is_must_tail() {
        return Some("it makes a `musttail` call");
    }
    FRAME_BOUND.iter().find(|(name, _)| call.is_intrinsic(name)).map(|&(_, reason)| reason)
}

/// LLVM's extractor looks this deep, through the initialisers of variables too.
fn mentions_block_address(instructions: impl Iterator<Item = Instruction>) -> bool {
    let mut pending: Vec<Value> = instructions.map(Instruction::value).collect();
    let mut seen: HashSet<Value> = HashSet::new();
    while let Some(value) = pending.pop() {
        if value.is_block_address() {
            return true;
        }
        pending.extend(value.operands().filter(|&part| part.is_constant() && seen.insert(part)));
    }
    false
}

/// Moves `region`, whose first block is its only entry, to an internal function, and returns the
/// call that takes its place. Values go in and out through one structure in memory.
pub(crate) fn extract(region: &[Block], suffix: &str) -> Call {
    assert!(!region.is_empty());
    let raw = unsafe { ffi::extract_region(&Block::raw_list(region), suffix) };
    let outlined = Function::new(raw.cast()).expect("the region has no obstacle");
    // The extractor copies every string attribute, but only the original is exported.
    outlined.remove_text_attribute("wasm-export-name");
    let mut users = outlined.value().users().into_iter();
    users.find_map(|user| user.as_instruction()?.as_call()).expect("the region is called")
}
