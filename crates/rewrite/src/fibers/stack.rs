//! Stops the program when a fiber's stack overflows, which would overwrite its saved frames and then
//! whatever lies below them.

use std::collections::HashSet;

use anyhow::Result;
use wasm_encoder::{BlockType, InstructionSink};
use wasmparser::Operator;

use super::runtime::Runtime;
use crate::code::{Code, Instruction};
use crate::module::Module;

/// Adds a test after each write of the stack pointer, except those that free a frame.
pub(super) fn check_for_overflow(
    module: &mut Module,
    runtime: &Runtime,
    exempt: &HashSet<u32>,
) -> Result<()> {
    let sets_pointer = Operator::GlobalSet { global_index: runtime.stack_pointer };
    for (body, function) in module.bodies.iter_mut().zip(module.imports.len() as u32..) {
        let code = Code::decode(body)?;
        let mut new: Vec<u8> = code.locals.into();
        for (at, instruction) in code.instructions.iter().enumerate() {
            new.extend(instruction.bytes);
            if instruction.operator == sets_pointer && !ends_by_adding(&code.instructions[..at]) {
                let mut sink = InstructionSink::new(&mut new);
                sink.global_get(runtime.stack_pointer).global_get(runtime.limit).i32_sub();
                // By the sign, because the pointer may have passed address 0.
                sink.i32_const(0).i32_lt_s();
                sink.if_(BlockType::Empty).call(runtime.overflow).end();
            }
        }
        if new.len() != body.len() && !exempt.contains(&function) {
            *body = new.into();
        }
    }
    Ok(())
}

fn ends_by_adding(code: &[Instruction]) -> bool {
    let [.., size, sum] = code else { return false };
    matches!((&size.operator, &sum.operator), (Operator::I32Const { value: 0.. }, Operator::I32Add))
}
