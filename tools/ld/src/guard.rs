//! Makes a function that was not lowered stop the program when a callee unwinds.
//!
//! Each such call goes to a new function, its *guard*, which makes the call and then tests for an
//! unwind. An object leaves room for any index in a call, so no instruction moves, and the debug
//! information stays right.
//!
//! ```text
//! guard:     result = callee(arguments)
//!            if unwinding != 0: complain()
//!            return result
//! complain:  stop("the caller's name")
//! ```

use std::collections::HashMap;

use anyhow::Result;
use wasm_encoder::{BlockType, Function, ValType};
use wasmparser::Operator;

use crate::calls::Reach;
use crate::code::{Code, Instruction};
use crate::map::{Map, Symbols};
use crate::module::Module;
use crate::origins::{Origin, Origins};
use crate::{abi, complaint, names};

/// A call that is further than this many instructions from the return gets a guard.
const LONGEST_TAIL: usize = 256;

/// libc's `raise` does nothing after it calls a handler, and has no `catch`.
const WITHOUT_HANDLERS: &str = "raise";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Direct(u32),
    Indirect { ty: u32, table: u32 },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Guard {
    callee: Callee,
    /// The function only returns after the call, which is all that a longjmp asks of it. But its
    /// compiler may have dropped a `catch` or a `noexcept`.
    lets_longjmp_pass: bool,
}

pub(crate) fn add(
    module: &mut Module,
    map: &Map,
    symbols: &Symbols,
    unwinds: &Reach,
    origins: &Origins,
) -> Result<()> {
    for (body, (function, &origin)) in map.functions.iter().zip(&origins.0).enumerate() {
        if origin == Origin::Trusted {
            continue;
        }
        let bytes = module.bodies[body].clone();
        let code = Code::decode(&bytes)?;
        if code.has_check(symbols.unwinding) {
            continue;
        }
        let origin = if function.symbol == WITHOUT_HANDLERS { Origin::Unknown } else { origin };
        let guards = plan(&code.instructions, origin, symbols, unwinds);
        if guards.iter().all(Option::is_none) {
            continue;
        }

        let (name, stop) =
            (names::source_name(function.symbol), symbols.stop.expect("a call may unwind"));
        let complain = complaint::add(module, &name, stop, symbols.require_stack_pointer()?);
        let (mut added, mut new): (HashMap<Guard, u32>, Vec<u8>) =
            (HashMap::new(), code.locals.into());
        for (instruction, guard) in code.instructions.iter().zip(guards) {
            match guard {
                Some(guard) => {
                    let index =
                        added.entry(guard).or_insert_with(|| guard.add(module, complain, symbols));
                    encode_call(*index, instruction.bytes.len(), &mut new);
                }
                None => new.extend(instruction.bytes),
            }
        }
        module.bodies[body] = new.into();
    }
    Ok(())
}

/// The guard that each instruction needs.
fn plan(
    code: &[Instruction],
    origin: Origin,
    symbols: &Symbols,
    unwinds: &Reach,
) -> Vec<Option<Guard>> {
    let next = successors(code);
    let guard_at = |(at, instruction): (usize, &Instruction)| {
        let callee = match instruction.operator {
            _ if !unwinds.has_call(&instruction.operator) => return None,
            Operator::Call { function_index } => Callee::Direct(function_index),
            Operator::CallIndirect { type_index: ty, table_index: table } => {
                Callee::Indirect { ty, table }
            }
            _ => return None,
        };
        let is_tail = only_returns_from(at + 1, code, &next, symbols);
        (!is_tail || origin == Origin::Unlowered)
            .then_some(Guard { callee, lets_longjmp_pass: is_tail })
    };
    code.iter().enumerate().map(guard_at).collect()
}

/// For each instruction, the one that follows it if it is an unconditional branch to the end of a block.
fn successors(code: &[Instruction]) -> Vec<Option<usize>> {
    let mut next: Vec<Option<usize>> = vec![None; code.len()];
    // For each open block, whether it is a loop, and the branches to it.
    let mut open: Vec<(bool, Vec<usize>)> = vec![Default::default()];
    for (at, instruction) in code.iter().enumerate() {
        use Operator::*;
        match instruction.operator {
            Block { .. } | If { .. } | Try { .. } | TryTable { .. } => {
                open.push(Default::default());
            }
            Loop { .. } => open.push((true, Vec::new())),
            Br { relative_depth } => open
                .iter_mut()
                .nth_back(relative_depth as usize)
                .into_iter()
                .for_each(|b| b.1.push(at)),
            End | Delegate { .. } => {
                if let Some((false, branches)) = open.pop() {
                    branches.into_iter().for_each(|branch| next[branch] = Some(at));
                }
            }
            _ => {}
        }
    }
    next
}

/// Whether the code from `start` returns without an effect or a trap, whatever the values are.
fn only_returns_from(
    start: usize,
    code: &[Instruction],
    next: &[Option<usize>],
    symbols: &Symbols,
) -> bool {
    let mut at = start;
    for _ in 0..LONGEST_TAIL {
        match code.get(at).map(|instruction| &instruction.operator) {
            None | Some(Operator::Return) => return true,
            Some(operator) if is_harmless(operator, symbols) => at += 1,
            Some(_) => match next[at] {
                Some(target) => at = target,
                None => return false,
            },
        }
    }
    false
}

fn is_harmless(operator: &Operator, symbols: &Symbols) -> bool {
    use Operator::*;
    match operator {
        GlobalSet { global_index } => Some(*global_index) == symbols.stack_pointer,
        End | Nop | Drop | Select | TypedSelect { .. } | GlobalGet { .. } => true,
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } => true,
        I32Const { .. } | I64Const { .. } | F32Const { .. } | F64Const { .. } => true,
        I32Add | I32Sub | I32Mul | I32And | I32Or | I32Xor | I32Shl | I32ShrS | I32ShrU => true,
        I64Add | I64Sub | I64Mul | I64And | I64Or | I64Xor | I64Shl | I64ShrS | I64ShrU => true,
        I32Eqz | I32Eq | I32Ne | I32LtS | I32LtU | I32GtS | I32GtU | I32LeS | I32LeU | I32GeS
        | I32GeU => true,
        I64Eqz | I64Eq | I64Ne | I64LtS | I64LtU | I64GtS | I64GtU | I64LeS | I64LeU | I64GeS
        | I64GeU => true,
        F32Eq | F32Ne | F32Lt | F32Gt | F32Le | F32Ge | F64Eq | F64Ne | F64Lt | F64Gt | F64Le
        | F64Ge => true,
        I32WrapI64 | I64ExtendI32S | I64ExtendI32U | I32Extend8S | I32Extend16S => true,
        I64Extend8S | I64Extend16S | I64Extend32S => true,
        I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64 => true,
        _ => false,
    }
}

impl Guard {
    /// Returns the new function's index.
    fn add(self, module: &mut Module, complain: u32, symbols: &Symbols) -> u32 {
        let signature = match self.callee {
            Callee::Direct(function) => module.signature_of(function).clone(),
            Callee::Indirect { ty, .. } => {
                let mut signature = module.types[ty as usize].clone();
                signature.parameters.push(ValType::I32);
                signature
            }
        };
        let mut function = Function::new([]);
        let mut code = function.instructions();
        for parameter in 0..signature.parameters.len() as u32 {
            code.local_get(parameter);
        }
        match self.callee {
            Callee::Direct(function) => code.call(function),
            Callee::Indirect { ty, table } => code.call_indirect(table, ty),
        };
        code.global_get(symbols.unwinding).if_(BlockType::Empty);
        if self.lets_longjmp_pass {
            code.global_get(symbols.unwinding).i32_const(abi::LONGJMP_TAG).i32_and().br_if(0);
        }
        code.call(complain).end().end();
        module.add_function(signature, function)
    }
}

/// Writes a call that takes `length` bytes, if the index fits in them.
fn encode_call(function: u32, length: usize, output: &mut Vec<u8>) {
    let end = output.len() + length;
    wasm_encoder::InstructionSink::new(output).call(function);
    while output.len() < end {
        wasm_encoder::InstructionSink::new(output).nop();
    }
}
