//! Debug records: where a source variable is, from some point of a function on.

use std::ptr::null_mut;

use super::op::{self, operations};
use super::variable::Variable;
use crate::bindings::sys::debuginfo;
use crate::bindings::{LLVMMetadataRef, non_null};
use crate::ffi::{self, Selection};
use crate::handle::{Call, Function, Instruction, Location, Value};
use crate::serial::RecordSerial;

/// In the order of `compat::RecordKind`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// The expression gives the variable's value until the next record.
    Value,
    /// The expression gives the variable's address for the whole of its lifetime.
    Declare,
    /// A `Value` that also gives the variable's address, for assignment tracking.
    Assign,
    /// A `Declare` whose operand is the value, in a coroutine that is yet to be split.
    DeclareValue,
}

/// The bits of a variable that a record describes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Fragment {
    pub offset: u64,
    pub size: u64,
}

impl Fragment {
    /// `None` is the whole variable.
    pub fn overlap(one: Option<Self>, other: Option<Self>) -> bool {
        one.zip(other)
            .is_none_or(|(a, b)| a.offset < b.offset + b.size && b.offset < a.offset + a.size)
    }
}

/// A DWARF expression over some values. With no operands, it says that the variable is unavailable.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub struct Expression {
    pub operands: Vec<Value>,
    pub words: Vec<u64>,
}

impl Expression {
    /// Whether each operation has all its arguments, and names only operands that are there.
    fn is_well_formed(&self) -> bool {
        operations(&self.words).all(|operation| match *operation {
            [op::ARG, index] => (index as usize) < self.operands.len(),
            _ => op::is_complete(operation),
        })
    }
}

#[derive(Clone)]
pub struct Record {
    pub kind: Kind,
    pub variable: Variable,
    /// `None` for the whole variable.
    pub fragment: Option<Fragment>,
    /// The size of the fragment or the variable, if it is known.
    pub bits: Option<u64>,
    pub location: Location,
    pub expression: Expression,
    /// The address that an `Assign` gives.
    pub memory: Expression,
    /// The instructions that perform an `Assign`, wherever the optimiser has moved them.
    pub stores: Vec<Instruction>,
}

/// A record that is in a function.
pub struct Placed {
    pub record: Record,
    /// The instruction that the record comes before. On LLVM 18, the intrinsic call that represents
    /// the record.
    next: Instruction,
    handle: usize,
    serial: RecordSerial,
}

impl Function {
    /// In order.
    pub fn debug_records(self, which: Selection) -> Vec<Placed> {
        let raw = self.subprogram().map(|_| unsafe { ffi::records_in(self.raw().cast(), which) });
        let place = |raw: ffi::RawRecord| {
            let next = Instruction::new(raw.next.cast()).expect("a record is placed");
            Placed {
                handle: raw.handle,
                serial: RecordSerial::of(raw.handle),
                next,
                record: Record::new(raw),
            }
        };
        raw.into_iter().flatten().map(place).collect()
    }

    pub(super) fn subprogram(self) -> Option<LLVMMetadataRef> {
        non_null(unsafe { debuginfo::LLVMGetSubprogram(self.raw()) })
    }
}

impl Call {
    /// Reads a call with the arguments of a record, or says what is wrong with them. In a function
    /// without debug info there is nothing to read.
    pub fn as_debug_marker(self) -> Result<Option<Record>, &'static str> {
        if self.arguments().len() != 3 {
            return Err("it does not have three arguments");
        }
        let raw = unsafe { ffi::read_marker(self.instruction().raw().cast()) };
        if raw.operands.is_empty() {
            Err("its first argument is not a value in metadata")
        } else if raw.variable.is_null() {
            Err("its second argument is not a DILocalVariable")
        } else if raw.handle == 0 {
            Err("its third argument is not a valid DIExpression")
        } else if self.instruction().function().subprogram().is_none() {
            Ok(None)
        } else if raw.location.is_null() {
            Err("it has no location")
        } else {
            let record = Record::new(raw);
            let is_at_home = record.variable.is_of_function_at(record.location);
            is_at_home.then_some(Some(record)).ok_or("its variable belongs to another function")
        }
    }
}

impl Placed {
    /// The instruction that it comes before.
    pub fn position(&self) -> Instruction {
        if self.next.is_debug_record() { self.next.next_real() } else { self.next }
    }

    /// Erases this record, and lets `restate` insert others before the same instruction.
    pub fn replace(self, restate: impl FnOnce(&Record, Instruction)) {
        let (record, next) = (self.record.clone(), self.position());
        self.erase();
        restate(&record, next);
    }

    pub fn erase(self) {
        let next = self.next.raw_mut();
        self.serial.retire(self.handle);
        // LLVM erases a record along with its block, even if `next` has been moved out of that.
        debug_assert!(
            unsafe { ffi::has_record(next.cast(), self.handle) },
            "this record has been erased"
        );
        unsafe { ffi::erase_record(self.handle) }
    }
}

impl Record {
    fn new(raw: ffi::RawRecord) -> Self {
        let location = raw.location.cast();
        let inlined_at = unsafe { debuginfo::LLVMDILocationGetInlinedAt(location) };
        let variable = Variable { description: raw.variable.cast(), inlined_at };
        let mut words = raw.expression;
        let fragment = match operations(&words).last() {
            Some(&[op::FRAGMENT, offset, size]) => Some(Fragment { offset, size }),
            _ => None,
        };
        words.truncate(words.len() - fragment.map_or(0, |_| 3));
        // The rest of an x87 `long double` is padding, and a debugger shows no float that lacks a part.
        let is_x87 = |part: &Fragment| (part.offset, part.size) == (0, 80) && variable.is_float();
        let fragment = fragment.filter(|part| !is_x87(part));
        let operands =
            raw.operands.iter().map(|operand| Value::new(operand.value.cast())).collect();
        let address = non_null(raw.address).map(|address| Value::new(address.cast()));
        Self {
            kind: [Kind::Value, Kind::Declare, Kind::Assign, Kind::DeclareValue][raw.kind as usize],
            variable,
            fragment,
            bits: fragment.map(|part| part.size).or_else(|| variable.bits()),
            stores: raw
                .stores
                .iter()
                .filter_map(|store| Instruction::new(store.value.cast()))
                .collect(),
            location: Location(location),
            expression: Expression { operands, words },
            memory: Expression { operands: Vec::from_iter(address), words: raw.address_expression },
        }
    }

    /// The variable's address. The expression has no operand if the record does not give one.
    pub fn address(&self) -> &Expression {
        if self.kind == Kind::Declare { &self.expression } else { &self.memory }
    }

    /// Adds a copy of this `Value` or `Declare` after the records that `next` has already.
    pub fn insert_before(&self, next: Instruction) {
        assert!(matches!(self.kind, Kind::Value | Kind::Declare));
        assert!(!self.location.0.is_null() && self.expression.is_well_formed());
        let mut expression = self.expression.clone();
        if expression.operands.is_empty() {
            let poison = next.function().module().int(1).poison();
            expression = Expression { operands: vec![poison], words: Vec::new() };
        }
        let fragment = self.fragment.map(|part| [op::FRAGMENT, part.offset, part.size]);
        let operands =
            expression.operands.iter().map(|v| ffi::RawOperand { value: v.raw().cast() });
        let raw = ffi::RawRecord {
            handle: 0,
            next: null_mut(),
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
            stores: Vec::new(),
        };
        unsafe { ffi::insert_record(&raw, next.raw_mut().cast()) }
    }
}
