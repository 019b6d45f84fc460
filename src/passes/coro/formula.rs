//! How to compute a variable's value, in one form for all kinds of debug record.

use crate::ir::debug::{Expression, Kind, Record, op, operations};
use crate::ir::{Instruction, Module, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Push(Value),
    /// A DWARF operation with its arguments.
    Apply(Vec<u64>),
}

/// A program for DWARF's stack machine that leaves the value itself, never its address. If it is
/// empty, the variable is nowhere.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub(super) struct Formula(pub(super) Vec<Term>);

impl Formula {
    pub(super) fn of(value: Value) -> Self {
        Self(vec![Term::Push(value)])
    }

    pub(super) fn constant(number: u64) -> Self {
        Self(vec![Term::Apply(vec![op::CONSTU, number])])
    }

    /// `None` for an expression that is more than such a program.
    pub(super) fn of_value(expression: &Expression) -> Option<Self> {
        let mut formula = Self::of_address(expression)?;
        match formula.0.last() {
            Some(Term::Apply(last)) if last[0] == op::STACK_VALUE => drop(formula.0.pop()),
            // Without `stack_value`, a computation gives an address.
            Some(Term::Apply(last)) if last[0] != op::DEREF => {
                return Some(formula.then(&[op::DEREF]));
            }
            _ => {}
        }
        Some(formula)
    }

    /// What is in memory `offset` bytes past `address`.
    pub(super) fn at(address: &Expression, offset: u64) -> Option<Self> {
        Self::of_address(address).map(|formula| formula.plus(offset as i64).then(&[op::DEREF]))
    }

    fn of_address(expression: &Expression) -> Option<Self> {
        let Some(&first) = expression.operands.first() else { return Some(Self::default()) };
        let term = |operation: &[u64]| match *operation {
            [op::ARG, index] => expression.operands.get(index as usize).copied().map(Term::Push),
            [code, ..] if code > op::CONVERT => None,
            _ => Some(Term::Apply(operation.to_vec())),
        };
        let mut formula = Self(operations(&expression.words).map(term).collect::<Option<_>>()?);
        if formula.values().next().is_none() {
            formula.0.insert(0, Term::Push(first));
        }
        Some(formula)
    }

    pub(super) fn is_nowhere(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.0.iter().filter_map(|term| match *term {
            Term::Push(value) => Some(value),
            Term::Apply(_) => None,
        })
    }

    pub(super) fn reads_memory(&self) -> bool {
        let is_read = |words: &[u64]| matches!(words[0], op::DEREF | op::DEREF_SIZE);
        self.0.iter().any(|term| matches!(term, Term::Apply(words) if is_read(words)))
    }

    /// The value that is the whole formula, if one is.
    pub(super) fn lone_value(&self) -> Option<Value> {
        self.values().next().filter(|_| self.0.len() == 1)
    }

    /// Appends operations.
    pub(super) fn then(mut self, words: &[u64]) -> Self {
        if !self.is_nowhere() {
            self.0.extend(operations(words).map(|operation| Term::Apply(operation.to_vec())));
        }
        self
    }

    pub(super) fn plus(self, bytes: i64) -> Self {
        match bytes {
            0 => self,
            1.. => self.then(&[op::PLUS_UCONST, bytes as u64]),
            _ => self.then(&[op::CONSTU, bytes.unsigned_abs(), op::MINUS]),
        }
    }

    /// Replaces each value by a formula. If one of those is nowhere, so is the result.
    pub(super) fn substitute(&self, mut replace: impl FnMut(Value) -> Self) -> Self {
        let mut terms: Vec<Term> = Vec::new();
        for term in &self.0 {
            match *term {
                Term::Push(value) => match replace(value) {
                    part if part.is_nowhere() => return part,
                    part => terms.extend(part.0),
                },
                Term::Apply(_) => terms.push(term.clone()),
            }
        }
        Self(terms)
    }

    /// An expression with a list of operands that starts with `leading`.
    pub(super) fn to_list(&self, leading: &[Value]) -> Expression {
        let mut expression = Expression { operands: leading.to_vec(), words: Vec::new() };
        for term in &self.0 {
            match *term {
                Term::Push(value) => {
                    let own = &expression.operands[leading.len()..];
                    let index =
                        leading.len() + own.iter().position(|&v| v == value).unwrap_or(own.len());
                    if index == expression.operands.len() {
                        expression.operands.push(value);
                    }
                    expression.words.extend([op::ARG, index as u64]);
                }
                Term::Apply(ref words) => expression.words.extend(words),
            }
        }
        expression.words.push(op::STACK_VALUE);
        expression
    }

    /// Says this of the variable in `record`, in the simplest way. A debugger can take the
    /// address of a variable that it knows to be in memory, and read one of any size.
    pub(super) fn state(&self, record: &Record, next: Instruction) {
        let mut expression = self.to_list(&[]);
        if self.is_in_memory(record) {
            expression = Self(self.0[..self.0.len() - 1].to_vec()).to_list(&[]);
            *expression.words.last_mut().expect("it ends in `stack_value`") = op::DEREF;
        } else if self.0.len() <= 1 {
            expression.words.pop();
        }
        // Only in a list does a computation stay right when its operand's register is spilled.
        let is_object = |value: Value| value.is_static_alloca();
        if let [Term::Push(value), rest @ ..] = &self.0[..]
            && self.values().count() == 1
            && (rest.is_empty() || is_object(*value) || !keeps_lists(next.function().module()))
        {
            expression.words.drain(..2);
        }
        Record { kind: Kind::Value, expression, ..record.clone() }.insert_before(next);
    }

    /// The pointer and the offset at which the variable in `record` lies, if it is that simple.
    pub(super) fn as_address(&self, record: &Record) -> Option<(Value, u64)> {
        let [Term::Push(base), steps @ .., _] = &self.0[..] else { return None };
        let offset = |term: &Term| match term {
            Term::Apply(words) if words[0] == op::PLUS_UCONST => Some(words[1]),
            _ => None,
        };
        let offset: u64 = steps.iter().map(offset).sum::<Option<u64>>()?;
        self.is_in_memory(record).then_some((*base, offset))
    }

    fn is_in_memory(&self, record: &Record) -> bool {
        let Some(Term::Apply(last)) = self.0.last() else { return false };
        match last[..] {
            [op::DEREF] => true,
            [op::DEREF_SIZE, bytes] => {
                bytes > 8 || record.bits.is_none_or(|bits| bits == bytes * 8)
            }
            _ => false,
        }
    }
}

/// Whether the backend and the debug format can describe a location that is a list.
fn keeps_lists(module: Module) -> bool {
    !module.targets_wasm() && module.flag("CodeView").is_none()
}
