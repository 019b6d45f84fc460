//! Functions that stop the program with a text of ours.

use wasm_encoder::{Function, InstructionSink};

use wasmlower_wasm::{Module, Signature, snippets};

const STACK_ALIGNMENT: usize = 16;

/// Adds a function that passes `text` to `stop` and never returns, and returns its index.
pub(super) fn add(module: &mut Module, text: &str, stop: u32, stack_pointer: u32) -> u32 {
    let mut function = Function::new([]);
    pass(&mut function.instructions(), text, stop, stack_pointer).unreachable().end();
    module.add_function("wasmlower.stop", Signature::default(), function)
}

/// Calls `callee` with `text`. The code spells that out on the stack, because the module's data has been
/// laid out already.
pub(super) fn pass<'a, 'b>(
    code: &'a mut InstructionSink<'b>,
    text: &str,
    callee: u32,
    stack_pointer: u32,
) -> &'a mut InstructionSink<'b> {
    let mut bytes: Vec<u8> = text.into();
    bytes.resize((text.len() + 1).next_multiple_of(size_of::<i64>()), 0);

    let size = bytes.len().next_multiple_of(STACK_ALIGNMENT) as i32;
    code.global_get(stack_pointer).i32_const(size).i32_sub().global_set(stack_pointer);
    for (word, offset) in bytes.as_chunks().0.iter().zip((0..).step_by(size_of::<i64>())) {
        let place = snippets::place(0, offset, size_of::<i64>());
        code.global_get(stack_pointer).i64_const(i64::from_le_bytes(*word)).i64_store(place);
    }
    code.global_get(stack_pointer).call(callee);
    code.global_get(stack_pointer).i32_const(size).i32_add().global_set(stack_pointer)
}
