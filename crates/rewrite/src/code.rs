//! The instructions of one function.

use anyhow::Result;
use wasm_encoder::{BlockType, InstructionSink, ValType};
use wasmparser::{BinaryReader, FunctionBody, Operator};

pub struct Instruction<'a> {
    pub operator: Operator<'a>,
    pub bytes: &'a [u8],
}

/// A decoded function body.
pub struct Code<'a> {
    /// The declarations of its locals.
    pub locals: &'a [u8],
    pub instructions: Vec<Instruction<'a>>,
}

impl Instruction<'_> {
    /// Whether it is none of those, for exceptions and for references, that have a label.
    pub fn has_simple_branches(&self) -> bool {
        use Operator::*;
        !matches!(
            self.operator,
            Try { .. }
                | TryTable { .. }
                | BrOnNull { .. }
                | BrOnNonNull { .. }
                | BrOnCast { .. }
                | BrOnCastFail { .. }
        )
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.operator, Operator::I32Const { value: 0 } | Operator::I64Const { value: 0 })
    }

    pub fn is_tail_call(&self) -> bool {
        matches!(self.operator, Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. })
    }
}

pub fn push_zero(code: &mut InstructionSink, ty: ValType) {
    match ty {
        ValType::I32 => code.i32_const(0),
        ValType::I64 => code.i64_const(0),
        ValType::F32 => code.f32_const(0.0.into()),
        ValType::F64 => code.f64_const(0.0.into()),
        ValType::V128 => code.v128_const(0),
        ValType::Ref(reference) => code.ref_null(reference.heap_type),
    };
}

pub fn push_parameters(code: &mut InstructionSink, count: usize) {
    (0..count as u32).for_each(|parameter| _ = code.local_get(parameter));
}

/// Opens a block for each case, and branches to the end of one by the value that `select` pushes.
pub fn switch(code: &mut InstructionSink, cases: usize, select: impl Fn(&mut InstructionSink)) {
    let Some(last) = (cases as u32).checked_sub(1) else { return };
    for _ in 0..cases {
        code.block(BlockType::Empty);
    }
    select(code);
    code.br_table(0..last, last);
}

impl<'a> Code<'a> {
    /// Whether it reads the global `unwinding`, which only a lowered function does.
    pub fn has_check(&self, unwinding: u32) -> bool {
        let read = Operator::GlobalGet { global_index: unwinding };
        self.instructions.iter().any(|instruction| instruction.operator == read)
    }

    /// The body with a direct call in place of each call for which `replacement` gives a function, or
    /// `None` if there is none. A shorter call is padded, so that no instruction moves.
    pub fn with_callees(
        &self,
        mut replacement: impl FnMut(usize, &Operator) -> Option<u32>,
    ) -> Option<Vec<u8>> {
        let (mut body, mut has_changed): (Vec<u8>, bool) = (self.locals.into(), false);
        for (at, instruction) in self.instructions.iter().enumerate() {
            let Some(function) = replacement(at, &instruction.operator) else {
                body.extend(instruction.bytes);
                continue;
            };
            let (end, mut sink) =
                (body.len() + instruction.bytes.len(), InstructionSink::new(&mut body));
            match instruction.is_tail_call() {
                true => sink.return_call(function),
                false => sink.call(function),
            };
            while body.len() < end {
                InstructionSink::new(&mut body).nop();
            }
            has_changed = true;
        }
        has_changed.then_some(body)
    }

    pub fn decode(body: &'a [u8]) -> Result<Self> {
        let mut reader = FunctionBody::new(BinaryReader::new(body, 0)).get_operators_reader()?;
        let (locals, mut instructions) = (&body[..reader.original_position()], Vec::new());
        while !reader.eof() {
            let (operator, start) = reader.read_with_offset()?;
            instructions
                .push(Instruction { operator, bytes: &body[start..reader.original_position()] });
        }
        Ok(Self { locals, instructions })
    }
}
