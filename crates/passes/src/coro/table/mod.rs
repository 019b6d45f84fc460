//! The *table of suspends*: where in the source a coroutine can be suspended, and what its frame
//! then holds. `docs/suspend-table.md` defines the format, and `share/wasmlower/coro_frame.py` reads
//! it.
//!
//! gdb and lldb let a script read types, but neither labels nor location lists. So the table is a
//! type: a union with one member for each *row*. A member's name is the text of its row, and its type
//! points to that of the variable or the awaiter that the row describes. `anchor` makes it reachable
//! from the resume function.

mod anchor;
mod awaiters;
mod births;
mod dispatch;
mod facts;

use std::collections::HashMap;
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};

pub(super) use self::anchor::hide_frame_name;
pub(super) use self::awaiters::{carrier_of, note_awaiter_types};
pub(super) use self::births::Births;
pub(super) use self::facts::{Header, Suspend};

use self::dispatch::Dispatch;
use super::formula::{Formula, Term};
use super::shielded::{self, Pending, Purpose};
use wasmlower_ir::debug::{Maker, Placed, Record, Scope, SourceType, Variable, op};
use wasmlower_ir::{Function, Instruction, Location, Value};

const VERSION: u32 = 1;

/// The operations that let a formula of the table compute with floats, as DWARF's untyped stack
/// cannot. Between `Unpack` and `Pack`, the arithmetic operations apply to the number itself.
#[derive(Clone, Copy)]
pub(super) enum Float {
    Unpack = 0x80,
    Pack,
    FromSigned,
    Truncate,
}

impl Float {
    /// It is spelled as a conversion to an encoding in DWARF's range for users.
    pub(super) fn words(self, bits: u64) -> [u64; 3] {
        [op::CONVERT, bits, self as u64]
    }
}

pub(super) struct Table {
    resume: Function,
    frame: Value,
    header: String,
    births: Births,
    /// Each variable, with the text of its values.
    variables: IndexMap<Variable, String>,
    awaiters: HashMap<u16, String>,
    awaiter_types: HashMap<u16, SourceType>,
    scopes: IndexSet<Scope>,
    rows: Vec<(String, Option<SourceType>)>,
}

impl Table {
    /// `None` unless `function` is the resume function of a coroutine that is to have a table.
    pub(super) fn start(function: Function, records: &[Placed]) -> Option<Self> {
        let births = Births::take_from(function);
        let header = Header::take_from(function)?;
        let name = function.name();
        let suffix = name.strip_prefix(&shielded::ramp_of(function)?)?;
        suffix.starts_with(".resume").then_some(())?;
        let described = records.iter().map(|placed| placed.record.variable);
        let own = function.retained_variables().into_iter().chain(described);
        Some(Self {
            resume: function,
            frame: function.parameters().next()?,
            header,
            births,
            variables: own.filter(|v| !v.is_inlined()).map(|v| (v, String::new())).collect(),
            awaiters: HashMap::new(),
            awaiter_types: HashMap::new(),
            scopes: IndexSet::new(),
            rows: Vec::new(),
        })
    }

    /// Takes note of a pending record, whose formula has been resolved to `formula`.
    pub(super) fn add(&mut self, record: &Record, pending: &Pending, mut formula: Formula) {
        let purpose = pending.purpose;
        // The reader takes a last read to give only that many of the variable's bytes.
        if is_widened(&pending.formula, &formula, record) {
            formula = formula.then(&[op::PLUS_UCONST, 0]);
        }
        if let Purpose::Awaiter { suspend, .. } = purpose {
            self.awaiter_types.extend(awaiters::type_in(record).map(|ty| (suspend, ty)));
        }
        let Some(formula) = self.spell(&formula) else { return };
        match purpose {
            Purpose::Snapshot { first, last } => {
                let (offset, size) =
                    record.fragment.map_or((0, 0), |part| (part.offset, part.size));
                let values = self.variables.entry(record.variable).or_default();
                _ = write!(values, "{first},{last},{offset},{size},{formula};");
            }
            Purpose::Awaiter { suspend, size } => {
                self.awaiters.insert(suspend, format!("{size},{formula}"));
            }
            Purpose::Statement { .. } => {}
        }
    }

    /// `None` if the formula needs more than the frame and constant numbers.
    fn spell(&self, formula: &Formula) -> Option<String> {
        let mut words: Vec<u64> = Vec::new();
        for term in &formula.0 {
            match *term {
                Term::Push(value) if value == self.frame => words.push(op::PUSH_OBJECT_ADDRESS),
                Term::Push(value) => words.extend([op::CONSTU, value.as_bits()?]),
                Term::Apply(ref operation) => words.extend(operation),
            }
        }
        let words: Vec<String> = words.iter().map(u64::to_string).collect();
        (!words.is_empty()).then(|| words.join(","))
    }

    /// `frame` is the function's variable `__coro_frame`.
    pub(super) fn write(mut self, frame: Option<Variable>) {
        if self.add_frame_and_suspends().is_none() {
            return;
        }
        for (variable, values) in std::mem::take(&mut self.variables) {
            let name = variable.name();
            // A scope that has no number has no suspend in it.
            let scope = self.scopes.get_index_of(&variable.scope());
            if let Some(scope) = scope.filter(|_| !name.is_empty() && name != "__coro_frame") {
                let line = if variable.is_own_parameter() { 0 } else { variable.line() };
                self.rows
                    .push((format!("#variable {scope} {line} {values} {name}"), variable.ty()));
                if let Some(column) = self.births.of(variable).filter(|_| line != 0) {
                    self.add_row(format!("#since {column}"));
                }
            }
        }
        let union = Maker::of(self.resume.module()).union_of_pointers(&self.rows);
        anchor::attach(union, self.resume, frame);
    }

    fn add_row(&mut self, text: String) {
        self.rows.push((text, None));
    }

    fn add_frame_and_suspends(&mut self) -> Option<()> {
        let Dispatch { offset, bits, cases } = Dispatch::of(self.resume, self.frame)?;
        let size = self.resume.dereferenceable_bytes(0)?;
        self.add_row(format!("#frame {VERSION} {size} {offset} {bits} {}", self.header));
        let coroutine = wasmlower_ir::source_name(&shielded::ramp_of(self.resume)?);
        self.add_row(format!("#function {coroutine}"));
        let mut last_file = String::new();
        for (index, mark) in cases {
            self.add_suspend(index, mark, &mut last_file)?;
        }
        Some(())
    }

    fn add_suspend(&mut self, index: u64, mark: Instruction, last_file: &mut String) -> Option<()> {
        let (number, kind) = Suspend::number_and_kind(shielded::suspend_marked_by(mark)?)?;
        let mut places: Vec<Location> = Location::of(mark).with_callers().collect();
        let own = places.pop()?;
        let mut line_of = |table: &mut Self, place: Location| {
            let (file, line) = place.file_and_line().unwrap_or_else(|| (last_file.clone(), 0));
            if file != *last_file {
                table.add_row(format!("#file {file}"));
                *last_file = file;
            }
            line
        };
        let (scope, line) = (self.number_of(Scope::at(own)), line_of(self, own));
        let awaiter = self.awaiters.remove(&number).unwrap_or_default();
        self.add_row(format!("#suspend {number} {index} {kind} {scope} {line} {awaiter}"));
        self.add_row(format!("#column {}", own.column()));
        if let Some(ty) = self.awaiter_types.remove(&number) {
            self.rows.push((format!("#awaiter {number}"), Some(ty)));
        }
        for place in places.into_iter().rev() {
            let line = line_of(self, place);
            self.add_row(format!("#inlined {line} {}", Scope::at(place).function_name()));
        }
        Some(())
    }

    /// Adds a row for `scope` and for each around it that has none yet.
    fn number_of(&mut self, scope: Scope) -> usize {
        let new: Vec<Scope> = scope.outwards().take_while(|s| !self.scopes.contains(s)).collect();
        for scope in new.into_iter().rev() {
            let (number, _) = self.scopes.insert_full(scope);
            let parent = scope.outwards().nth(1).and_then(|s| self.scopes.get_index_of(&s));
            self.add_row(format!("#scope {number} {}", parent.unwrap_or(number)));
        }
        self.scopes.get_index_of(&scope).expect("it has just been added")
    }
}

/// Whether `resolved` ends in the read of a slot that `pending` extends with zeros.
fn is_widened(pending: &Formula, resolved: &Formula, record: &Record) -> bool {
    let Some(Term::Apply(last)) = resolved.0.last() else { return false };
    let [op::DEREF_SIZE, bytes @ (1 | 2 | 4)] = last[..] else { return false };
    record.bits.is_some_and(|bits| 8 * bytes < bits && bits <= 64)
        && [1, 8 * bytes].iter().any(|&bits| pending.0.ends_with(&Formula::mask(bits)))
}
