//! Short sequences that many added functions need.

use wasm_encoder::{BlockType, Function, InstructionSink, MemArg, MemArgTarget, ValType};

use crate::body::{Body, Construct, Label, Op, Plain};

/// V8 takes no `br_table` with more cases.
pub const MOST_CASES: usize = 65_520;

/// V8 crashes where more than 65,535 paths meet.
const MOST_JOINED: usize = 1 << 15;

/// A block that any number of branches may leave. It is several, which end in a row.
pub struct Join(Vec<Label>);

impl Join {
    pub fn open(body: &mut Body, branches: usize, ty: BlockType) -> Self {
        let blocks = 0..branches.div_ceil(MOST_JOINED);
        Self(blocks.map(|_| body.open_typed(Construct::Block, ty)).collect())
    }

    /// How many blocks it is.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// For the branch of this number.
    pub fn target(&self, branch: usize) -> Label {
        self.0[branch / MOST_JOINED]
    }

    pub fn close(&self, body: &mut Body) {
        self.0.iter().rev().for_each(|&label| _ = body.push(Op::End(label)));
    }
}

/// Pushes 0 or null. A reference type must allow that.
pub fn zero(ty: ValType) -> Plain<'static> {
    match ty {
        ValType::I32 => Plain::I32Const(0),
        ValType::I64 => Plain::I64Const(0),
        ValType::F32 => Plain::F32Const(0.0.into()),
        ValType::F64 => Plain::F64Const(0.0.into()),
        ValType::V128 => Plain::V128Const(0),
        ValType::Ref(reference) => Plain::RefNull(reference.heap_type),
    }
}

/// For a load or a store. `alignment` is in bytes.
pub fn place(memory: u32, offset: u32, alignment: usize) -> MemArg {
    let target = MemArgTarget::Memory(memory);
    MemArg { offset: offset.into(), align: alignment.ilog2(), target, ordering: None }
}

/// A body for a function that is added before its code is known.
pub fn trap() -> Function {
    let mut function = Function::new([]);
    function.instructions().unreachable().end();
    function
}

pub fn push_parameters(code: &mut InstructionSink, count: usize) {
    (0..count as u32).for_each(|parameter| _ = code.local_get(parameter));
}

/// A function that passes its parameters on to `callee`.
pub fn forwarder(callee: u32, parameters: usize) -> Function {
    let mut function = Function::new([]);
    push_parameters(&mut function.instructions(), parameters);
    function.instructions().call(callee).end();
    function
}

/// Opens a block for each case, and branches to the end of one by the value that `select` pushes. The
/// last case is the default.
pub fn switch(code: &mut InstructionSink, cases: usize, select: impl Fn(&mut InstructionSink)) {
    let Some(last) = (cases as u32).checked_sub(1) else { return };
    (0..cases).for_each(|_| _ = code.block(BlockType::Empty));
    let select_from = |code: &mut InstructionSink, first: u32| {
        select(code);
        if first != 0 {
            code.i32_const(first as i32).i32_sub();
        }
    };
    let mut first: u32 = 0;
    while (last - first) as usize > MOST_CASES {
        let end = first + MOST_CASES as u32;
        select_from(code.block(BlockType::Empty), first);
        code.br_table(first + 1..end + 1, 0).end();
        first = end;
    }
    select_from(code, first);
    code.br_table(first..last, last);
}
