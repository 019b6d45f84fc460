//! Turns a function's code into a [`Body`]. Only this and the emitter know depths.

use anyhow::Result;
use wasm_encoder::ValType;
use wasmparser::{Catch, Operator};

use crate::body::{Body, Clause, Construct, Instruction, Label, Op, ReferenceTest};
use crate::code::{Code, callee_of};

struct Decoder {
    body: Body,
    open: Vec<Label>,
}

pub(crate) fn decode(code: &Code, parameters: &[ValType]) -> Result<Body> {
    let (function, mut body) = (code.reader(), Body::new(parameters));
    for group in function.get_locals_reader()? {
        let (count, ty) = group?;
        body.locals.extend(std::iter::repeat_n(ValType::try_from(ty)?, count as usize));
    }
    let mut decoder = Decoder { body, open: vec![Label::FUNCTION] };
    let mut runs = code.runs.iter().peekable();
    let mut reader = function.get_operators_reader()?;
    while !reader.eof() {
        let (operator, start) = reader.read_with_offset()?;
        let place = start as u32..reader.original_position() as u32;
        while runs.next_if(|run| run.new.end <= place.start).is_some() {}
        let origin = runs.peek().and_then(|run| run.origin_of(place));
        let op = decoder.op(operator)?;
        decoder.body.instructions.push(Instruction { op, origin });
    }
    Ok(decoder.body)
}

impl Decoder {
    fn op(&mut self, operator: Operator) -> Result<Op> {
        use Operator::*;
        Ok(match operator {
            Block { blockty } => self.open(Construct::Block, blockty)?,
            Loop { blockty } => self.open(Construct::Loop, blockty)?,
            If { blockty } => self.open(Construct::If, blockty)?,
            Try { blockty } => self.open(Construct::Try, blockty)?,
            TryTable { try_table } => {
                let clauses = try_table.catches.iter().map(|catch| self.clause(catch)).collect();
                self.open(Construct::TryTable(clauses), try_table.ty)?
            }
            Else => Op::Else(self.label(0)),
            Catch { tag_index } => Op::Catch(self.label(0), Some(tag_index)),
            CatchAll => Op::Catch(self.label(0), None),
            End => Op::End(self.close()),
            Delegate { relative_depth } => Op::Delegate(self.close(), self.label(relative_depth)),
            Rethrow { relative_depth } => Op::Rethrow(self.label(relative_depth)),
            Br { relative_depth } => Op::Br(self.label(relative_depth)),
            BrIf { relative_depth } => Op::BrIf(self.label(relative_depth)),
            BrTable { targets } => {
                let depths = targets.targets().chain([Ok(targets.default())]);
                Op::BrTable(depths.map(|depth| Ok(self.label(depth?))).collect::<Result<_>>()?)
            }
            BrOnNull { relative_depth } => {
                Op::BrOn(self.label(relative_depth), ReferenceTest::Null)
            }
            BrOnNonNull { relative_depth } => {
                Op::BrOn(self.label(relative_depth), ReferenceTest::NonNull)
            }
            BrOnCast { relative_depth, from_ref_type, to_ref_type } => {
                let (from, to) = (from_ref_type.try_into()?, to_ref_type.try_into()?);
                Op::BrOn(self.label(relative_depth), ReferenceTest::Cast { from, to })
            }
            BrOnCastFail { relative_depth, from_ref_type, to_ref_type } => {
                let (from, to) = (from_ref_type.try_into()?, to_ref_type.try_into()?);
                Op::BrOn(self.label(relative_depth), ReferenceTest::CastFail { from, to })
            }
            _ => match callee_of(&operator) {
                Some((callee, false)) => Op::Call(callee),
                Some((callee, true)) => Op::TailCall(callee),
                None => Op::Plain(detach(operator).try_into()?),
            },
        })
    }

    fn open(&mut self, construct: Construct, ty: wasmparser::BlockType) -> Result<Op> {
        let label = self.body.add_label();
        self.open.push(label);
        Ok(Op::Open(label, construct, ty.try_into()?))
    }

    fn close(&mut self) -> Label {
        self.open.pop().expect("the reader matches each end")
    }

    fn label(&self, depth: u32) -> Label {
        self.open[self.open.len() - 1 - depth as usize]
    }

    fn clause(&self, catch: &Catch) -> Clause {
        let (tag, passes_exception, depth) = match *catch {
            Catch::One { tag, label } => (Some(tag), false, label),
            Catch::OneRef { tag, label } => (Some(tag), true, label),
            Catch::All { label } => (None, false, label),
            Catch::AllRef { label } => (None, true, label),
        };
        Clause { tag, passes_exception, target: self.label(depth) }
    }
}

macro_rules! rebuild {
    (BrTable $targets:ident) => {
        unreachable!("{:?} has labels", $targets)
    };
    ($op:ident $($field:ident)*) => {
        Operator::$op { $($field),* }
    };
}

macro_rules! define_detach {
    ($(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident $arity:tt)*) => {
        /// Only a `br_table` borrows from the code. Without it, a body can outlive an edit of its module.
        pub(crate) fn detach(operator: Operator) -> Operator<'static> {
            match operator {
                $(Operator::$op $({ $($field),* })? => rebuild!($op $($($field)*)?),)*
                _ => unreachable!("wasmparser lists each of its operators"),
            }
        }
    };
}

wasmparser::for_each_operator!(define_detach);
