//! A function as the module keeps it: encoded, with the origins of its instructions.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use wasmparser::{BinaryReader, FunctionBody, Operator};

use crate::body::{Callee, Origin};

/// Why reading a function cannot fail.
pub(crate) const IS_VALID: &str = "the input has been validated, and wasm-encoder wrote the rest";

pub(crate) struct Code<'a> {
    /// From the declarations of its locals to its last `end`.
    pub(crate) bytes: Cow<'a, [u8]>,
    /// In the order of both their ranges.
    pub(crate) runs: Vec<Run>,
    uses: OnceCell<Uses>,
}

/// Instructions that follow each other here as they did in the input. Only the last may have changed
/// its length.
#[derive(Clone)]
pub(crate) struct Run {
    /// Addresses in the input.
    pub(crate) old: Range<u32>,
    /// Offsets in [`Code::bytes`].
    pub(crate) new: Range<u32>,
}

/// What a function refers to. Most passes can tell from this that they need not decode it.
#[derive(Default)]
pub struct Uses {
    pub calls: BTreeSet<Callee>,
    pub tail_calls: BTreeSet<Callee>,
    /// Globals.
    pub reads: BTreeSet<u32>,
    pub writes: BTreeSet<u32>,
    /// The functions of its `ref.func`s.
    pub references: BTreeSet<u32>,
    /// The tables whose elements it reads or writes.
    pub tables: BTreeSet<u32>,
    /// Whether it has any kind of `throw`.
    pub throws: bool,
}

impl<'a> Code<'a> {
    pub(crate) fn new(bytes: impl Into<Cow<'a, [u8]>>, runs: Vec<Run>) -> Self {
        Self { bytes: bytes.into(), runs, uses: OnceCell::new() }
    }

    pub(crate) fn reader(&self) -> FunctionBody<'_> {
        FunctionBody::new(BinaryReader::new(&self.bytes, 0))
    }

    pub(crate) fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| {
            let mut uses = Uses::default();
            for operator in self.reader().get_operators_reader().expect(IS_VALID) {
                uses.note(&operator.expect(IS_VALID));
            }
            uses
        })
    }
}

impl Run {
    /// For the instruction at these offsets, which end no later than the run.
    pub(crate) fn origin_of(&self, place: Range<u32>) -> Option<Origin> {
        let start = self.old.start + place.start.checked_sub(self.new.start)?;
        let is_last = place.end == self.new.end;
        Some(Origin { start, end: if is_last { self.old.end } else { start + place.len() as u32 } })
    }
}

impl Uses {
    /// Of both kinds of call.
    pub fn callees(&self) -> impl Iterator<Item = Callee> {
        self.calls.union(&self.tail_calls).copied()
    }

    fn note(&mut self, operator: &Operator) {
        use Operator::*;
        match *operator {
            GlobalGet { global_index } => _ = self.reads.insert(global_index),
            GlobalSet { global_index } => _ = self.writes.insert(global_index),
            RefFunc { function_index } => _ = self.references.insert(function_index),
            TableGet { table }
            | TableSet { table }
            | TableFill { table }
            | TableGrow { table }
            | TableInit { table, .. } => _ = self.tables.insert(table),
            TableCopy { dst_table, src_table } => self.tables.extend([dst_table, src_table]),
            Throw { .. } | ThrowRef | Rethrow { .. } => self.throws = true,
            _ => match callee_of(operator) {
                Some((callee, false)) => _ = self.calls.insert(callee),
                Some((callee, true)) => _ = self.tail_calls.insert(callee),
                None => {}
            },
        }
    }
}

/// Also tells whether it is a tail call.
pub(crate) fn callee_of(operator: &Operator) -> Option<(Callee, bool)> {
    use Operator::*;
    Some(match *operator {
        Call { function_index } => (Callee::Direct(function_index), false),
        ReturnCall { function_index } => (Callee::Direct(function_index), true),
        CallIndirect { type_index: ty, table_index: table } => {
            (Callee::Indirect { ty, table }, false)
        }
        ReturnCallIndirect { type_index: ty, table_index: table } => {
            (Callee::Indirect { ty, table }, true)
        }
        CallRef { type_index: ty } => (Callee::Reference { ty }, false),
        ReturnCallRef { type_index: ty } => (Callee::Reference { ty }, true),
        _ => return None,
    })
}
