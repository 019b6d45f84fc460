//! Debug records: where a source variable is, from some point of a function on.

use std::ptr::null_mut;

use super::bindings::sys::debuginfo;
use super::bindings::{LLVMMetadataRef, non_null};
use super::{Function, Instruction, Location, Value};
use crate::ffi;

/// DWARF operations, and LLVM's additions to them.
pub(crate) mod op {
    pub(crate) const DEREF: u64 = 0x06;
    pub(crate) const FRAGMENT: u64 = 0x1000;
}

/// In the order of `compat::RecordKind`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Kind {
    /// The expression gives the variable's value until the next record.
    Value,
    /// The expression gives its address for good.
    Declare,
    /// A `Value` that also tells where the variable has its memory.
    Assign,
    /// A `Declare` whose operand is the value, in a coroutine that is yet to be split.
    DeclareValue,
}

/// A source variable in one inlined copy of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variable {
    description: LLVMMetadataRef,
    inlined_at: LLVMMetadataRef,
}

/// The bits of a variable that a record speaks of.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Fragment {
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

/// A DWARF expression over some values. With no operands, the variable is nowhere.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub(crate) struct Expression {
    pub(crate) operands: Vec<Value>,
    pub(crate) words: Vec<u64>,
}

#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) kind: Kind,
    pub(crate) variable: Variable,
    /// `None` for the whole variable.
    pub(crate) fragment: Option<Fragment>,
    pub(crate) location: Location,
    pub(crate) expression: Expression,
    /// The address that an `Assign` gives.
    pub(crate) memory: Expression,
}

/// A record that is in a function.
pub(crate) struct Placed {
    pub(crate) record: Record,
    /// The instruction that it comes before. On LLVM 18, the call that it is.
    pub(crate) next: Instruction,
    handle: usize,
}

impl Function {
    /// In order.
    pub(crate) fn debug_records(self) -> Vec<Placed> {
        if unsafe { debuginfo::LLVMGetSubprogram(self.raw()) }.is_null() {
            return Vec::new();
        }
        self.instructions().flat_map(Instruction::debug_records).collect()
    }
}

impl Instruction {
    pub(crate) fn debug_records(self) -> impl Iterator<Item = Placed> {
        let raw = unsafe { ffi::records_at(self.raw().cast()) };
        raw.into_iter().map(move |raw| Placed {
            handle: raw.handle,
            next: self,
            record: Record::new(raw),
        })
    }
}

impl Placed {
    pub(crate) fn erase(self) {
        unsafe { ffi::erase_record(self.handle) }
    }
}

impl Record {
    fn new(raw: ffi::RawRecord) -> Self {
        let location = raw.location.cast();
        let inlined_at = unsafe { debuginfo::LLVMDILocationGetInlinedAt(location) };
        let mut words = raw.expression;
        let fragment = match operations(&words).last() {
            Some(&[op::FRAGMENT, offset, size]) => Some(Fragment { offset, size }),
            _ => None,
        };
        words.truncate(words.len() - fragment.map_or(0, |_| 3));
        let operands = raw.operands.iter().map(|operand| Value(operand.value.cast())).collect();
        let address = non_null(raw.address).map(|address| Value(address.cast()));
        Self {
            kind: [Kind::Value, Kind::Declare, Kind::Assign, Kind::DeclareValue][raw.kind as usize],
            variable: Variable { description: raw.variable.cast(), inlined_at },
            fragment,
            location: Location(location),
            expression: Expression { operands, words },
            memory: Expression { operands: Vec::from_iter(address), words: raw.address_expression },
        }
    }

    /// Adds a copy of this `Value` or `Declare` after the records that `next` has already.
    pub(crate) fn insert_before(&self, next: Instruction) {
        assert!(matches!(self.kind, Kind::Value | Kind::Declare));
        let mut expression = self.expression.clone();
        if expression.operands.is_empty() {
            let poison = next.function().module().int(1).poison();
            expression = Expression { operands: vec![poison], words: Vec::new() };
        }
        let fragment = self.fragment.map(|part| [op::FRAGMENT, part.offset, part.size]);
        let operands = expression.operands.iter().map(|v| ffi::RawOperand { value: v.0.cast() });
        let raw = ffi::RawRecord {
            handle: 0,
            kind: self.kind as u8,
            variable: self.variable.description.cast(),
            location: self.location.0.cast(),
            operands: operands.collect(),
            expression: expression
                .words
                .iter()
                .copied()
                .chain(fragment.into_iter().flatten())
                .collect(),
            address: null_mut(),
            address_expression: Vec::new(),
        };
        unsafe { ffi::insert_record(&raw, next.raw().cast()) }
    }
}

/// Each operation of an expression, with its arguments.
pub(crate) fn operations(mut words: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        words.first()?;
        let length = unsafe { ffi::operation_length(words) };
        words.split_off(..length.min(words.len()))
    })
}
