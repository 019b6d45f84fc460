//! Moving a region of a function into a function of its own, with LLVM's extractor.

mod arguments;
mod contents;
mod obstacles;
mod variables;

use std::collections::HashSet;
use std::ptr::null_mut;

pub use arguments::copy_arguments_early;
pub use obstacles::{is_bound_to_frame, obstacle, uses_label_address};

use self::contents::{constants_in, instructions};
use crate::bindings::api;
use crate::builder::Builder;
use crate::handle::{Block, Call, Function, Instruction, Value};
use crate::opcode::Opcode;
use crate::{edits, ffi};

/// How values go in and out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Arguments,
    /// Through one structure in memory. The region must run to the function's end.
    Structure,
}

/// Moves `region`, whose first block is its only entry, to an internal function, and returns the
/// call that takes its place. Every stack object stays in the original frame.
pub fn extract(region: &[Block], suffix: &str, passing: Passing) -> Call {
    assert!(region.iter().all(|block| block.function() == region[0].function()));
    assert!(HashSet::<&Block>::from_iter(region).len() == region.len(), "a block is listed twice");
    drop_lifetimes(region);
    variables::share(region);
    if passing == Passing::Structure {
        return_through_memory(region);
    }

    // The extractor searches each block for `blockaddress` constants, and walks every initialiser
    // that the block can reach. So we detach the initialisers while it runs.
    let initializers: Vec<(Value, Value)> = constants_in(instructions(region))
        .filter_map(|variable| Some((variable, variable.initializer()?)))
        .collect();
    let blocks = Block::raw_list(region);
    edits::count();
    // SAFETY: only a variable has an initialiser, and each gets its own back.
    let outlined = unsafe {
        initializers
            .iter()
            .for_each(|(variable, _)| api::LLVMSetInitializer(variable.raw(), null_mut()));
        let outlined = ffi::extract_region(&blocks, suffix, passing == Passing::Structure);
        initializers
            .iter()
            .for_each(|(variable, old)| api::LLVMSetInitializer(variable.raw(), old.raw()));
        Function::new(outlined.cast()).expect("the region has no obstacle")
    };
    variables::drop_guesses(outlined);
    // The extractor copies every string attribute, but only the original is exported.
    outlined.remove_text_attribute("wasm-export-name");
    outlined.call_sites().next().expect("the region is called")
}

/// Passes the return value through an alloca, so that the region has no output. LLVM 18's extractor
/// stores a structure's outputs through an argument that does not exist.
fn return_through_memory(region: &[Block]) {
    let mut result: Option<Value> = None;
    let terminators = region.iter().map(|block| block.terminator());
    for exit in terminators.filter(|last| last.opcode() == Opcode::Ret) {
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

/// Erases all lifetime markers of each alloca that has one in `region`. The extractor would move an
/// alloca whose lifetime lies within the region, but a pointer to it may outlive the region, as
/// when Emscripten leaves `main` for its event loop.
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
