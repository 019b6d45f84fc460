//! Adds the holds to a coroutine that has not been optimised.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::lifetimes::Lifetimes;
use super::marks::{Label, add, allow_changes, may_change_code};
use crate::coro::homes;
use crate::coro::table::{Header, Suspend};
use wasmlower_ir::debug::{Selection, Variable, op};
use wasmlower_ir::{Block, Builder, Function, Instruction, Location, Opcode, Type, Value};

/// An object with more scalars than this is held by its address, and so stays in memory.
const MOST_SCALARS: usize = 12;
/// A coroutine whose variables times its suspends exceed this gets no holds. The time to compile it
/// would otherwise grow with that product.
const MOST_VARIABLES_TIMES_SUSPENDS: usize = 4000;

/// A variable, and where it lives.
struct Resident {
    variable: Variable,
    number: usize,
    object: Value,
    /// Where it starts in `object`, which it shares with the others of a structured binding.
    start: u64,
    /// With their offsets in the variable. `None` if it is held by its address.
    scalars: Option<Vec<(u64, Type)>>,
}

pub(in crate::coro) fn run(coroutine: Function) {
    if may_change_code(coroutine) || coroutine.coroutine_frame().and_then(Header::of).is_none() {
        return;
    }
    allow_changes(coroutine);
    let is_suspend = |i: &Instruction| Suspend::is_one(*i) && resumed_at(*i).is_some();
    let suspends: Vec<Instruction> = coroutine.instructions().filter(is_suspend).collect();
    let residents = residents_of(coroutine);
    if residents.len() * suspends.len() > MOST_VARIABLES_TIMES_SUSPENDS {
        return;
    }

    let lifetimes = Lifetimes::of(coroutine);
    let mut live: IndexMap<Instruction, Vec<&Resident>> = IndexMap::new();
    for resident in &residents {
        for (&suspend, is_live) in
            suspends.iter().zip(lifetimes.is_live(resident.object, &suspends))
        {
            if is_live && resident.variable.is_in_scope_at(Location::of(suspend).outermost()) {
                live.entry(suspend).or_default().push(resident);
            }
        }
    }
    for (suspend, residents) in live {
        let ready = resumed_at(suspend).expect("it was chosen for that");
        // A coroutine whose awaiter is ready gets to that block without a suspend.
        let resumed = ready.split_predecessors(&[suspend.block()], ".held");
        let before = Builder::before(suspend.operand(0).as_instruction().unwrap_or(suspend));
        let after = Builder::before(resumed.terminator()).at(Location::of(suspend));
        for (builder, is_after) in [(before, false), (after, true)] {
            // Every load comes before the holds, which the optimiser takes to write to memory.
            let parts = Vec::from_iter(residents.iter().flat_map(|r| r.parts(&builder)));
            for (value, label) in parts {
                add(&builder, value, is_after.then_some(label));
            }
        }
    }
}

impl Resident {
    fn parts(&self, builder: &Builder) -> Vec<(Value, Label)> {
        let label = |offset: Option<u64>| Label { variable: self.number, offset };
        let address = |offset: u64| builder.offset(self.object, self.start + offset);
        let Some(scalars) = &self.scalars else { return vec![(address(0), label(None))] };
        let load = |&(at, ty): &(u64, Type)| (builder.load(ty, address(at), ""), label(Some(at)));
        scalars.iter().map(load).collect()
    }
}

fn resumed_at(suspend: Instruction) -> Option<Block> {
    let switch = suspend.block().terminator();
    (switch.opcode() == Opcode::Switch && switch.operand(0) == suspend.value()).then_some(())?;
    switch.cases().into_iter().find(|(case, _)| case.is_null()).map(|(_, block)| block)
}

/// The variables that the user has declared, and that lie directly in an alloca.
fn residents_of(coroutine: Function) -> Vec<Resident> {
    let mut homes = homes::of(coroutine);
    let numbers: HashMap<Variable, usize> =
        coroutine.retained_variables().into_iter().zip(0..).collect();
    let records = coroutine.debug_records(Selection::NotInlined);
    let whole = records.iter().map(|placed| &placed.record).filter(|r| r.fragment.is_none());
    let resident = |variable: Variable, object: Value, words: &[u64]| {
        let start = match *words {
            [] => 0,
            [op::PLUS_UCONST, offset] => offset,
            _ => return None,
        };
        let (alloca, name) = (object.as_instruction()?, variable.name());
        let (end, room) = (start + variable.bits()? / 8, alloca.allocated_size()?);
        (end <= room && !name.is_empty() && !name.starts_with("__")).then_some(())?;
        let within = |(offset, ty): (u64, Type)| {
            let last = offset + coroutine.module().stored_size_of(ty);
            (start <= offset && last <= end).then(|| (offset - start, ty))
        };
        let scalars = alloca.allocated_scalars(MOST_SCALARS);
        let scalars = scalars.map(|all| all.into_iter().filter_map(within).collect());
        Some(Resident { variable, number: *numbers.get(&variable)?, object, start, scalars })
    };
    let mut residents: Vec<Resident> = Vec::new();
    for record in whole {
        let address = record.address();
        if let [object] = address.operands[..]
            && homes.get(&record.variable) == Some(&object)
        {
            homes.swap_remove(&record.variable);
            residents.extend(resident(record.variable, object, &address.words));
        }
    }
    residents
}
