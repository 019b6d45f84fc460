//! Moving a region of a function into a function of its own, with LLVM's extractor.

mod arguments;
mod obstacles;
mod variables;

use std::collections::HashSet;
use std::ptr::null_mut;

pub(crate) use arguments::copy_arguments_early;
pub(crate) use obstacles::{is_bound_to_frame, obstacle, uses_label_address};

use super::bindings::api;
use super::{Block, Builder, Call, Function, Instruction, Opcode, Value};
use crate::ffi;

/// How values go in and out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passing {
    Arguments,
    /// Through one structure in memory. The region must run to the function's end.
    Structure,
}

/// Moves `region`, whose first block is its only entry, to an internal function, and returns the
/// call that takes its place. Every stack object stays in the original frame.
pub(crate) fn extract(region: &[Block], suffix: &str, passing: Passing) -> Call {
    drop_lifetimes(region);
    variables::share(region);
    if passing == Passing::Structure {
        return_through_memory(region);
    }

    // The extractor searches each block for label addresses, through every initialiser in reach.
    let initializers: Vec<(Value, Value)> = constants_in(instructions(region))
        .filter_map(|variable| Some((variable, variable.initializer()?)))
        .collect();
    let blocks = Block::raw_list(region);
    // SAFETY: only a variable has an initialiser, and each gets its own back.
    let outlined = unsafe {
        initializers
            .iter()
            .for_each(|(variable, _)| api::LLVMSetInitializer(variable.0, null_mut()));
        let outlined = ffi::extract_region(&blocks, suffix, passing == Passing::Structure);
        initializers.iter().for_each(|(variable, old)| api::LLVMSetInitializer(variable.0, old.0));
        Function::new(outlined.cast()).expect("the region has no obstacle")
    };
    variables::drop_guesses(outlined);
    // The extractor copies every string attribute, but only the original is exported.
    outlined.remove_text_attribute("wasm-export-name");
    outlined.call_sites().next().expect("the region is called")
}

/// Leaves the region with no output, because LLVM 18's extractor stores a structure's outputs
/// through an argument that does not exist.
fn return_through_memory(region: &[Block]) {
    let mut result: Option<Value> = None;
    let terminators = region.iter().map(|block| block.terminator());
    for exit in terminators.filter(|last| last.opcode() == Opcode::LLVMRet) {
        let Some((index, value)) = exit.operands().find(|(_, value)| !value.is_constant()) else {
            continue;
        };
        let address =
            *result.get_or_insert_with(|| exit.function().allocate(value.ty(), "result").value());
        Builder::before(exit).store(value, address);
        exit.split_before("return");
        exit.set_operand(index, Builder::before(exit).load(value.ty(), address, "result"));
    }
}

/// The extractor would move an object whose lifetime it sees begin and end. But a pointer to that
/// may outlive the region, as when Emscripten leaves `main` for its event loop.
fn drop_lifetimes(region: &[Block]) {
    let objects: HashSet<Value> =
        instructions(region).filter_map(|i| i.as_call()?.marked_object()).collect();
    let calls = region[0].function().calls();
    let markers = calls.filter(|call| call.marked_object().is_some_and(|o| objects.contains(&o)));
    markers
        .map(Call::instruction)
        .collect::<Vec<Instruction>>()
        .into_iter()
        .for_each(Instruction::erase);
}

fn instructions(region: &[Block]) -> impl Iterator<Item = Instruction> {
    region.iter().flat_map(|block| block.instructions())
}

/// The constants that `users` mention, and their parts, but not what variables hold.
fn constants_in(users: impl Iterator<Item = Instruction>) -> impl Iterator<Item = Value> {
    let mut pending: Vec<Value> = users.flat_map(|user| user.value().operands()).collect();
    let mut seen: HashSet<Value> = HashSet::new();
    std::iter::from_fn(move || {
        let mut candidates = std::iter::from_fn(|| pending.pop());
        let constant = candidates.find(|&value| value.is_constant() && seen.insert(value))?;
        if constant.initializer().is_none() {
            pending.extend(constant.operands());
        }
        Some(constant)
    })
}
