//! What a function does after a call, if that call has unwound.

use wasmlower_wasm::{Body, Construct, Op, Outline, Plain};

use super::symbols::Symbols;

/// A function that has neither checked nor returned after this many instructions is taken to run on.
const LONGEST_TAIL: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequel {
    /// It has no effect and cannot trap, whatever the values are.
    Returns,
    /// It turns to the runtime's state before it has an effect.
    Checks,
    RunsOn,
}

pub(super) struct Sequels<'a> {
    body: &'a Body,
    outline: Outline,
    symbols: &'a Symbols<'a>,
}

impl<'a> Sequels<'a> {
    pub(super) fn new(body: &'a Body, symbols: &'a Symbols) -> Self {
        Self { body, outline: Outline::of(body), symbols }
    }

    pub(super) fn of(&self, call: usize) -> Sequel {
        let (mut at, mut at_return) = (call + 1, Sequel::Returns);
        for _ in 0..LONGEST_TAIL {
            at = match self.body.instructions.get(at).map(|instruction| &instruction.op) {
                None | Some(Op::Plain(Plain::Return)) => return at_return,
                Some(op) if self.symbols.uses_runtime(op) => return Sequel::Checks,
                // The backend loads a wide result before the check.
                Some(Op::Plain(Plain::I32Load(_) | Plain::I64Load(_))) => {
                    at_return = Sequel::RunsOn;
                    at + 1
                }
                Some(Op::Plain(plain)) if is_harmless(plain, self.symbols) => at + 1,
                Some(Op::Open(_, Construct::Block | Construct::Loop, _) | Op::End(_)) => at + 1,
                Some(&Op::Br(label)) => self.outline.extent(label).target,
                Some(_) => break,
            };
        }
        Sequel::RunsOn
    }
}

fn is_harmless(plain: &Plain, symbols: &Symbols) -> bool {
    use Plain::*;
    match plain {
        GlobalSet(global) => Some(*global) == symbols.stack_pointer,
        Nop | Drop | Select | TypedSelect(_) | GlobalGet(_) => true,
        LocalGet(_) | LocalSet(_) | LocalTee(_) => true,
        I32Const(_) | I64Const(_) | F32Const(_) | F64Const(_) => true,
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
