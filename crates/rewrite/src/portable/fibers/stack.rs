//! Stops the program when a fiber's stack overflows, which would overwrite its saved frames and then
//! whatever lies below them. The same test tells the runtime how deep the stack has been.

use std::collections::HashSet;

use wasmlower_wasm::{Callee, Construct, Instruction, Module, Op, Plain};

use super::runtime::Runtime;

/// Adds a test after each write of the stack pointer, except those that free a frame.
pub(super) fn check_for_overflow(module: &mut Module, runtime: &Runtime, exempt: &HashSet<u32>) {
    for function in module.defined_functions().filter(|function| !exempt.contains(function)) {
        if !module.uses(function).writes.contains(&runtime.stack_pointer) {
            continue;
        }
        let body = module.body(function);
        let mut new = body.blank();
        for instruction in body.instructions {
            let takes_space = !ends_by_adding(&new.instructions)
                && matches!(instruction.op, Op::Plain(Plain::GlobalSet(global)) if global == runtime.stack_pointer);
            new.push(instruction);
            if takes_space {
                new.push(Plain::GlobalGet(runtime.stack_pointer))
                    .push(Plain::GlobalGet(runtime.limit));
                // By the sign, because the pointer may have passed address 0.
                new.push(Plain::I32Sub).push(Plain::I32Const(0)).push(Plain::I32LtS);
                let test = new.open(Construct::If);
                new.push(Op::Call(Callee::Direct(runtime.go_deeper))).push(Op::End(test));
            }
        }
        module.replace_body(function, &new);
    }
}

fn ends_by_adding(code: &[Instruction]) -> bool {
    let [.., size, sum] = code else { return false };
    matches!((&size.op, &sum.op), (Op::Plain(Plain::I32Const(0..)), Op::Plain(Plain::I32Add)))
}
