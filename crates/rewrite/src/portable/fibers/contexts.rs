//! Tells `makecontext` the type of each function that has an address.
//!
//! Natively a function ignores the arguments that it does not take, and its caller may ignore a result.
//! Wasm calls a function only by its exact type.

use wasm_encoder::{BlockType, Function, ValType};
use wasmlower_wasm::snippets::switch;
use wasmlower_wasm::{Module, Signature};

use crate::portable::symbols::Table;

/// runtime/fibers/ucontext.c says what a *shape* is.
const OTHER_SHAPE: u64 = 31;
const HOSTS_SHAPE: i32 = -1;
const MOST_PARAMETERS: usize = 12;
const SHAPE_BITS: usize = 5;
const SHAPES_IN_WORD: usize = u64::BITS as usize / SHAPE_BITS;

/// Gives `shape_of` a body, which takes a slot of the table.
pub(super) fn write_shapes(module: &mut Module, table: &Table, shape_of: u32) {
    let shapes: Vec<u64> = (0..table.slots.len())
        .map(|place| shape(module.signature_of(table.function_at(module, place))))
        .collect();
    let mut body = Function::new([]);
    let code = &mut body.instructions();
    code.local_get(0).i32_const(table.slots.start as i32).i32_sub().local_tee(0);
    code.i32_const(shapes.len() as i32).i32_ge_u().if_(BlockType::Empty);
    code.i32_const(HOSTS_SHAPE).return_().end();

    let words = shapes.chunks(SHAPES_IN_WORD);
    let count = words.len();
    code.block(BlockType::Result(ValType::I64));
    switch(code, count, |code| _ = code.local_get(0).i32_const(SHAPES_IN_WORD as i32).i32_div_u());
    for (word, open) in words.zip((0..count as u32).rev()) {
        let bits = word.iter().rev().fold(0, |bits, shape| bits << SHAPE_BITS | shape);
        code.end().i64_const(bits as i64).br(open);
    }
    code.unreachable().end();
    code.local_get(0).i32_const(SHAPES_IN_WORD as i32).i32_rem_u();
    code.i32_const(SHAPE_BITS as i32).i32_mul().i64_extend_i32_u().i64_shr_u();
    code.i32_wrap_i64().i32_const((1 << SHAPE_BITS) - 1).i32_and().end();
    module.define(shape_of, body);
}

fn shape(Signature { parameters, results }: &Signature) -> u64 {
    let has_only_words = parameters.iter().chain(results).all(|&ty| ty == ValType::I32);
    match has_only_words && parameters.len() <= MOST_PARAMETERS && results.len() <= 1 {
        true => (2 * parameters.len() + results.len()) as u64,
        false => OTHER_SHAPE,
    }
}
