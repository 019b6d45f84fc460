//! What a function does after a call, if that call has unwound.

use wasmparser::Operator;

use crate::code::Instruction;
use crate::map::Symbols;

/// A function that has neither checked nor returned after this many instructions is taken to run on.
const LONGEST_TAIL: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sequel {
    /// It has no effect and cannot trap, whatever the values are.
    Returns,
    /// It turns to the runtime's state before it has an effect.
    Checks,
    RunsOn,
}

pub struct Sequels<'a> {
    code: &'a [Instruction<'a>],
    next: Vec<Option<usize>>,
    symbols: &'a Symbols,
}

impl<'a> Sequels<'a> {
    pub fn new(code: &'a [Instruction<'a>], symbols: &'a Symbols) -> Self {
        Self { code, next: successors(code), symbols }
    }

    pub fn of(&self, call: usize) -> Sequel {
        use Operator::*;
        let (mut at, mut at_return) = (call + 1, Sequel::Returns);
        for _ in 0..LONGEST_TAIL {
            at = match self.code.get(at).map(|instruction| &instruction.operator) {
                None | Some(Return) => return at_return,
                Some(operator) if self.symbols.is_runtime(operator) => return Sequel::Checks,
                // The backend loads a wide result before the check.
                Some(I32Load { .. } | I64Load { .. }) => {
                    at_return = Sequel::RunsOn;
                    at + 1
                }
                Some(operator) if is_harmless(operator, self.symbols) => at + 1,
                Some(_) => match self.next[at] {
                    Some(target) => target,
                    None => break,
                },
            };
        }
        Sequel::RunsOn
    }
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

fn is_harmless(operator: &Operator, symbols: &Symbols) -> bool {
    use Operator::*;
    match operator {
        GlobalSet { global_index } => Some(*global_index) == symbols.stack_pointer,
        Block { .. } | Loop { .. } | End => true,
        Nop | Drop | Select | TypedSelect { .. } | GlobalGet { .. } => true,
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
