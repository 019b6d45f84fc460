//! What each variable holds while the coroutine is suspended, for the table of suspends.
//!
//! A value has one slot, whichever suspend it crosses. So one pending record serves each *run*: the
//! consecutive suspends at which a piece has the same value. It stands after the first of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;

use super::body::Body;
use super::history::History;
use super::pending::prepare;
use super::reaching;
use crate::analysis::crossing::Point;
use crate::coro::arithmetic::{self, Pins};
use crate::coro::formula::Formula;
use crate::coro::holds::{Held, Released};
use crate::coro::keep;
use crate::coro::shielded::{self, Pending, Purpose};
use crate::coro::table::{self, Header, Suspend};
use crate::coro::watch::lost_stores::{self, Outdated};
use wasmlower_ir::debug::{Fragment, Record, Variable, op};
use wasmlower_ir::{Dominators, Instruction, Location, Module, Opcode, Value};

/// What a piece holds at each suspend, by the number of that.
type Values = BTreeMap<u16, Formula>;

pub(super) struct Snapshots {
    frame: Instruction,
    header: Header,
    /// By number.
    suspends: Vec<Suspend>,
    /// Each with the number of the suspend that it is to follow.
    records: Vec<(u16, Record, Pending)>,
}

impl Snapshots {
    /// `None` for a coroutine that gets no table.
    pub(super) fn take(
        frame: Instruction,
        histories: &[History],
        body: &Body,
        dominators: &Dominators,
        outdated: &Outdated,
        released: &Released,
    ) -> Option<Self> {
        let header = Header::of(frame)?;
        let any_record = &histories.first()?.piece.record;
        let suspends: Vec<Suspend> = body.suspends().filter_map(Suspend::read).collect();
        u16::try_from(suspends.len()).ok()?;

        let mut snapshots = Self { frame, header, suspends, records: Vec::new() };
        let mut taker = Taker::new(&snapshots.suspends, body, dominators, outdated);
        let mut pieces: Vec<(&Record, Values)> = histories
            .iter()
            .map(|history| (&history.piece.record, taker.values(history)))
            .collect();
        pieces.extend(known_only_from(&released.values, &pieces, &taker.numbers));
        for (record, values) in pieces {
            for (first, last, formula) in runs(values) {
                snapshots.add_value(record, (first, last), &formula, &released.pins);
            }
        }
        snapshots.add_awaiters(any_record, &released.pins);
        Some(snapshots)
    }

    fn module(&self) -> Module {
        self.frame.function().module()
    }

    fn add_value(&mut self, record: &Record, run: (u16, u16), formula: &Formula, pins: &Pins) {
        let crosses = |value: &Value| !value.is_constant() || pins.contains_key(value);
        let crossing: Vec<Value> = formula.values().filter(crosses).collect();
        let (first, last) = run;
        let purpose = Purpose::Snapshot { first, last };
        let expand = |value: Value| arithmetic::expand_for_table(value, self.module(), pins);
        let pending = prepare(formula, record, &crossing, self.frame.value(), purpose, expand);
        self.records.push((first, record.clone(), pending));
    }

    fn add_awaiters(&mut self, any_record: &Record, pins: &Pins) {
        for (suspend, number) in self.suspends.iter().zip(0..) {
            let Some(awaiter) = suspend.awaiter else { continue };
            let object = awaiter.as_instruction().filter(|object| object.is_static_alloca());
            let size = object.and_then(Instruction::allocated_size).unwrap_or(0);
            let formula = arithmetic::expand(awaiter, self.module(), pins);
            let pending = Pending {
                crossing: formula.values().collect(),
                formula,
                frame: self.frame.value(),
                purpose: Purpose::Awaiter {
                    suspend: number,
                    size: size.try_into().unwrap_or(u16::MAX),
                },
            };
            let typed = |ty| table::carrier_of(ty, any_record, self.frame.function());
            let carrier = suspend.awaiter_type.map_or_else(|| any_record.clone(), typed);
            self.records.push((number, carrier, pending));
        }
    }

    /// Returns the marks, by the number of their suspend.
    pub(super) fn mark_suspends(&self) -> Vec<Instruction> {
        let mark = |(suspend, number): (&Suspend, u16)| {
            shielded::mark_suspend(suspend.instruction, suspend.details(number))
        };
        self.suspends.iter().zip(0..).map(mark).collect()
    }

    pub(super) fn write(&self, marks: &[Instruction]) {
        self.header.leave_on(self.frame.function());
        for (suspend, record, pending) in &self.records {
            pending.write(record, marks[usize::from(*suspend)]);
        }
    }
}

struct Taker<'a> {
    body: &'a Body,
    dominators: &'a Dominators,
    outdated: &'a Outdated,
    numbers: HashMap<Instruction, u16>,
    /// For each suspend, the first that has the same place in the source.
    originals: Vec<u16>,
    /// For each alloca, the suspends before which something may have written to it.
    written: HashMap<Value, HashSet<Instruction>>,
}

impl<'a> Taker<'a> {
    fn new(
        suspends: &[Suspend],
        body: &'a Body,
        dominators: &'a Dominators,
        outdated: &'a Outdated,
    ) -> Self {
        let numbered = || suspends.iter().map(|suspend| suspend.instruction).zip(0..);
        let mut first_at: HashMap<(u32, u32), u16> = HashMap::new();
        let original = |(suspend, number): (Instruction, u16)| {
            let location = Location::of(suspend).outermost();
            *first_at.entry((location.line(), location.column())).or_insert(number)
        };
        let originals = numbered().map(original).collect();
        Self {
            body,
            dominators,
            outdated,
            numbers: numbered().collect(),
            originals,
            written: HashMap::new(),
        }
    }

    fn values(&mut self, history: &History) -> Values {
        let mut values = Values::new();
        for &suspend in history.blocks().flat_map(|block| self.body.suspends_in(block)) {
            let Some(&number) = self.numbers.get(&suspend) else { continue };
            let formula = history.value_at(self.body.point(suspend));
            let formula = as_loaded(&formula).unwrap_or(formula);
            // In an unrolled loop, the `n` of `int n = co_await read()` still has its value from the
            // previous iteration. The first copy of the suspend shows that it should have none.
            let original = self.originals[usize::from(number)];
            let is_left_over = original != number && !values.contains_key(&original);
            if !formula.is_nowhere()
                && !is_left_over
                && self.is_initialized(&formula, suspend)
                && self.is_current(&formula, suspend)
            {
                values.insert(number, formula);
            }
        }
        values
    }

    /// Other code may read an object that has escaped, so at a suspend no store to it is missing.
    fn is_current(&self, formula: &Formula, suspend: Instruction) -> bool {
        let mut suspects = formula
            .values()
            .map(Value::underlying_object)
            .filter(|&object| self.outdated.has_object(object));
        suspects.all(|object| self.dominators.may_be_captured_before(object, suspend))
    }

    /// False if `formula` reads an object that holds nothing yet, such as the one that is to get the
    /// result of this `co_await`.
    fn is_initialized(&mut self, formula: &Formula, suspend: Instruction) -> bool {
        let read = formula.values().filter(|_| formula.reads_memory());
        let mut objects = read.map(Value::underlying_object).filter(|object| object.is_alloca());
        objects.all(|object| {
            let written = self.written.entry(object);
            written.or_insert_with(|| suspends_after_use(object, self.body)).contains(&suspend)
        })
    }
}

/// The first and the last suspend of each run, with the value.
fn runs(values: Values) -> Vec<(u16, u16, Formula)> {
    let mut runs: Vec<(u16, u16, Formula)> = Vec::new();
    for (number, formula) in values {
        match runs.last_mut() {
            Some((_, last, same)) if *last + 1 == number && *same == formula => *last = number,
            _ => runs.push((number, number, formula)),
        }
    }
    runs
}

/// What the holds say and `recorded` does not. The reader takes a variable's bytes from whichever of
/// its values have turned out to be in the frame, so the two may overlap.
fn known_only_from<'a>(
    holds: &'a [Held],
    recorded: &[(&Record, Values)],
    numbers: &HashMap<Instruction, u16>,
) -> Vec<(&'a Record, Values)> {
    let mut by_variable: HashMap<Variable, Vec<&(&Record, Values)>> = HashMap::new();
    recorded.iter().for_each(|piece| by_variable.entry(piece.0.variable).or_default().push(piece));
    let object_read_by = |formula: &Formula| {
        let first = formula.values().next().filter(|_| formula.reads_memory());
        first.map(Value::underlying_object).filter(|object| object.is_alloca())
    };
    let mut pieces: IndexMap<(Variable, Option<Fragment>), (&Record, Values)> = IndexMap::new();
    for Held { suspend, record, formula } in holds {
        let Some(&number) = numbers.get(suspend) else { continue };
        let says_the_same = |(other, values): &&(&Record, Values)| {
            let Some(known) = values.get(&number) else { return false };
            let is_whole_object = other.fragment.is_none()
                && object_read_by(known).is_some_and(|read| object_read_by(formula) == Some(read));
            is_whole_object || (other.fragment == record.fragment && known == formula)
        };
        if !by_variable.get(&record.variable).is_some_and(|all| all.iter().any(says_the_same)) {
            let piece = pieces.entry((record.variable, record.fragment));
            piece.or_insert((record, Values::new())).1.insert(number, formula.clone());
        }
    }
    pieces.into_values().collect()
}

/// Without optimisation, clang stores `this` in an alloca, and loads it just once. The splitter then
/// spills what was loaded, and leaves the alloca behind.
fn as_loaded(formula: &Formula) -> Option<Formula> {
    let object = formula.values().next().filter(|object| object.is_static_alloca())?;
    (*formula == Formula::of(object).then(&[op::DEREF])).then_some(())?;
    let mut users = object.each_user().filter_map(Value::as_instruction);
    let (load, store) = (users.next()?, users.next()?);
    let is_copy = store.opcode() == Opcode::Store
        && store.operand(1) == object
        && load.is_plain_load()
        && load.ty() == store.operand(0).ty();
    (is_copy && store.block() == object.as_instruction()?.block() && users.next().is_none())
        .then(|| Formula::of(load.value()))
}

/// The suspends that a path reaches from a use of `object`, within one of its lifetimes.
fn suspends_after_use(object: Value, body: &Body) -> HashSet<Instruction> {
    let is_marker =
        |user: Instruction| user.as_call().is_some_and(|call| call.marked_object().is_some());
    let users = lost_stores::uses_through_offsets(object).into_iter().map(|(user, _)| user);
    let users = users.filter(|&user| !keep::is_escape(user));
    let is_use: BTreeMap<Point, bool> =
        users.map(|user| (body.point(user), !is_marker(user))).collect();
    let last_before = |end: Point| {
        is_use.range(Point { index: 0, ..end }..end).next_back().map(|(_, &is_use)| is_use)
    };
    let using = || is_use.keys().map(|point| point.block);
    let on_exit = |block: usize| last_before(Point { block, index: usize::MAX });
    let on_entry = reaching::solve(&body.order, using(), on_exit, |_, _| true);

    let blocks = on_entry.keys().copied().chain(using());
    let is_after_use = |&suspend: &Instruction| {
        let point = body.point(suspend);
        last_before(point).unwrap_or_else(|| on_entry.get(&point.block) == Some(&true))
    };
    blocks.flat_map(|block| body.suspends_in(block)).copied().filter(is_after_use).collect()
}
