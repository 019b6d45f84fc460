//! Formulas: how to compute a variable's value, in one form for all kinds of debug record.

use wasmlower_ir::debug::{Expression, Kind, Record, op, operations};
use wasmlower_ir::{Instruction, Module, Opcode, Type, TypeKind, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Push(Value),
    /// A DWARF operation with its arguments.
    Apply(Vec<u64>),
}

/// A program for DWARF's stack machine whose result is the variable's value, never its address. The
/// empty formula, called *nowhere*, means that the variable is unavailable.
#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub(super) struct Formula(pub(super) Vec<Term>);

impl Formula {
    pub(super) fn of(value: Value) -> Self {
        Self(vec![Term::Push(value)])
    }

    pub(super) fn constant(number: u64) -> Self {
        Self(vec![Term::Apply(vec![op::CONSTU, number])])
    }

    /// Reads the expression of a `#dbg_value`. Returns `None` if it has an operation that a formula
    /// cannot hold.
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

    /// The formula's value, if the formula consists of nothing else.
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

    /// The operations that keep only the low `bits`, of which there must be fewer than 64.
    pub(super) fn mask(bits: u64) -> [Term; 2] {
        [Term::Apply(vec![op::CONSTU, (1 << bits) - 1]), Term::Apply(vec![op::AND])]
    }

    pub(super) fn masked(mut self, bits: u64) -> Self {
        if !self.is_nowhere() {
            self.0.extend(Self::mask(bits));
        }
        self
    }

    /// Removes each mask that has no effect: one that repeats the mask before it, and one that cuts
    /// a value to its own width when `is_clean` says that the upper bits are already 0.
    pub(super) fn without_idle_masks(&self, is_clean: impl Fn(Value) -> bool) -> Self {
        let mut terms: Vec<Term> = Vec::new();
        for term in &self.0 {
            terms.push(term.clone());
            let is_idle = match &terms[..] {
                [.., Term::Push(value), one, other] => {
                    let is_own = |bits: u64| Self::mask(bits).iter().eq([one, other]);
                    narrow_bits(*value).is_some_and(is_own) && is_clean(*value)
                }
                [.., Term::Apply(a), Term::Apply(b), Term::Apply(c), Term::Apply(d)] => {
                    a[0] == op::CONSTU && b[0] == op::AND && (a, b) == (c, d)
                }
                _ => false,
            };
            terms.truncate(terms.len() - if is_idle { 2 } else { 0 });
        }
        Self(terms)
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

    /// Converts the formula to an expression whose `DIArgList` starts with `leading`.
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

    /// Inserts before `next` the simplest ordinary record that gives the variable of `record` this
    /// value. It describes a memory location if it can, because a debugger can then take the
    /// variable's address, and read it whatever its size.
    pub(super) fn state(&self, record: &Record, next: Instruction) {
        self.state_with(record, next, |_| false);
    }

    /// Like [`Self::state`]. `is_at_hand` tells which values the backend is sure to have a location
    /// for at `next`.
    pub(super) fn state_with(
        &self,
        record: &Record,
        next: Instruction,
        is_at_hand: impl Fn(Value) -> bool,
    ) {
        let module = next.function().module();
        let is_in_memory = self.is_in_memory(record);
        if self.0.len() > 1 && self.values().any(|value| truncated_to_bit(value).is_some()) {
            // The backend folds such a truncation into its user, and loses a list that names it.
            let wide = |value: Value| Self::of(truncated_to_bit(value).unwrap_or(value));
            return self.substitute(wide).state_with(record, next, is_at_hand);
        }
        let mut steps = Self(self.0[..self.0.len() - usize::from(is_in_memory)].to_vec());
        if !steps.suits_backend(module) {
            return Self::default().state(record, next);
        }
        // A computation needs a `DIArgList` to stay right when its operand's register is spilled.
        let lone = self.values().next().filter(|&first| self.values().all(|value| value == first));
        let is_plain = matches!(self.0.first(), Some(&Term::Push(value))
            if self.values().count() == 1
                && (self.0.len() == 1 || value.is_static_alloca() || !keeps_lists(module)));
        // The backend mistakes a list of one value for a plain operand. It crashes on the expression
        // unless it has the value at hand. And once that is spilled, it describes anything but a whole
        // variable of one word by the word that the expression reads, with garbage after it.
        let word_bits = 8 * module.size_of(module.pointer());
        let is_one_word = record.fragment.is_none() && record.bits == Some(word_bits);
        if !is_plain && lone.is_some_and(|value| !(is_one_word && is_at_hand(value))) {
            // Adding 0 gives the list a second operand.
            steps.0.push(Term::Push(module.address_int().zero()));
            steps = steps.then(&[op::PLUS]);
        }

        let mut expression = steps.to_list(&[]);
        if is_in_memory {
            *expression.words.last_mut().expect("it ends in `stack_value`") = op::DEREF;
        } else if self.0.len() <= 1 {
            expression.words.pop();
        }
        if is_plain {
            expression.words.drain(..2);
        }
        Record { kind: Kind::Value, expression, ..record.clone() }.insert_before(next);
    }

    /// Whether the backend can emit this formula correctly. DWARF cannot load a value that is wider
    /// than an address. And once LLVM has emitted the mask for a subregister, it applies that mask
    /// to each full register that follows in the expression.
    fn suits_backend(&self, module: Module) -> bool {
        let word = module.size_of(module.pointer());
        let is_too_wide = |term: &Term| matches!(term, Term::Apply(words) if words[0] == op::DEREF_SIZE && words[1] > word);
        let in_registers = self.values().filter(|value| !value.is_constant());
        let is_narrow = |ty: &Type| !ty.is_scalable() && module.size_of(*ty) < word;
        !self.0.iter().any(is_too_wide)
            && in_registers.map(Value::ty).skip_while(|ty| !is_narrow(ty)).all(|ty| is_narrow(&ty))
    }

    /// The pointer and the offset at which the variable of `record` lies, if the formula only reads
    /// memory at a constant offset from one pointer.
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

/// The width of an integer that may not fill its register.
pub(super) fn narrow_bits(value: Value) -> Option<u64> {
    match value.ty().kind() {
        TypeKind::Integer { bits: bits @ ..64 } => Some(bits.into()),
        _ => None,
    }
}

/// The value whose lowest bit `value` is, if no suspend can lie between the two.
fn truncated_to_bit(value: Value) -> Option<Value> {
    let cast = value.as_instruction().filter(|i| i.opcode() == Opcode::Trunc)?;
    let (module, source) = (cast.function().module(), cast.operand(0).as_instruction()?);
    let fits = module.size_of(source.value().ty()) <= module.size_of(module.pointer());
    (value.ty() == module.int(1) && fits && source.block() == cast.block()).then(|| source.value())
}

/// Whether the backend and the debug format support a `DIArgList` location.
fn keeps_lists(module: Module) -> bool {
    !module.targets_wasm() && module.flag("CodeView").is_none()
}
