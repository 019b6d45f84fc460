//! The step before the splitter: adds a record of each variable wherever a resume function may need
//! one.
//!
//! 1. `holds` reads and removes its holds, if there are any. `body` finds the places that need
//!    records, such as the code after each suspend.
//! 2. `assignments` reads the existing records as assignments to variables.
//!    `coverage` says which records to take, and `storage` handles variables that live in allocas.
//! 3. `history` works out which assignment holds at each of the places, with the solver in
//!    `reaching`. `snapshots` asks the same of each suspend, for the table of suspends.
//! 4. `pending` has `widths` and `arithmetic` rewrite each formula, so that it is exact and uses
//!    values that the splitter will spill.
//! 5. The existing records make way for pending ones: the original assignments, and the new
//!    *restatements*.

mod assignments;
mod body;
mod coverage;
mod history;
mod pending;
mod reaching;
mod snapshots;
mod storage;
mod widths;

use std::collections::HashMap;

pub(super) use self::coverage::Coverage;

use self::assignments::Piece;
use self::body::{Body, Reason};
use self::history::History;
use self::pending::prepare;
use self::snapshots::Snapshots;
use super::arithmetic::{self, Pins};
use super::formula::Formula;
use super::holds::Released;
use super::shielded::{self, Purpose};
use super::{markers, watch};
use crate::analysis::crossing::Point;
use wasmlower_ir::debug::Placed;
use wasmlower_ir::{Dominators, Function, Instruction, Value};

/// Says that a variable, or a fragment of one, has the value `formula` from `next` on.
struct Statement<'a> {
    piece: &'a Piece,
    formula: Formula,
    next: Instruction,
    /// Why the variable is restated here. `None` for one of the original assignments.
    reason: Option<Reason>,
}

pub(super) fn run(coroutine: Function, coverage: Coverage) {
    let Some(frame) = coroutine.coroutine_frame() else { return };
    // These two must see what the optimiser saw, which includes the holds.
    let outdated = watch::end(coroutine);
    let unreliable = watch::unused_bits::unreliable_values(coroutine);
    let released = Released::from(frame);
    let body = Body::of(coroutine, markers::had_markers(coroutine));
    let read = |which| assignments::read(coroutine, which, &body.points, &outdated, &unreliable);
    let (records, pieces) = read(coverage);
    let histories = History::of_own(&pieces, &body);
    let dominators = Dominators::of(coroutine);
    // The table needs the variables that we leave to the splitter too.
    let take = |histories: &[History]| {
        Snapshots::take(frame, histories, &body, &dominators, &outdated, &released)
    };
    let snapshots = match coverage {
        Coverage::All => take(&histories),
        Coverage::Values => take(&History::of_own(&read(Coverage::All).1, &body)),
    };
    if pieces.is_empty() && snapshots.is_none() {
        return;
    }
    records.into_iter().for_each(Placed::erase);

    let mut statements: Vec<Statement> = histories.iter().flat_map(|h| restate(h, &body)).collect();
    // Assignments are written last, so that one overrides a restatement at the same place.
    let mut assigned: Vec<(usize, Statement)> = Vec::new();
    for piece in &pieces {
        for assignment in piece.assignments.iter().filter(|assignment| !assignment.is_implied) {
            let (formula, next) = (assignment.formula.clone(), assignment.next);
            assigned.push((assignment.order, Statement { piece, formula, next, reason: None }));
        }
    }
    assigned.sort_by_key(|&(order, _)| order);
    statements.extend(assigned.into_iter().map(|(_, statement)| statement));

    let crossing = find_crossing(&statements, &body);
    let marks = snapshots.iter().flat_map(Snapshots::mark_suspends).collect::<Vec<Instruction>>();
    body.pad_suspends(statements.iter().map(|s| s.next).chain(marks.iter().copied()).collect());
    snapshots.inspect(|snapshots| snapshots.write(&marks));
    for (statement, crossing) in statements.iter().zip(crossing) {
        // The splitter would reload the value from a frame that may not exist yet. That happens in
        // the landing pad that a `noexcept` coroutine's body shares with the frame's allocation.
        if !crossing.is_empty() && !dominators.dominates(frame, statement.next) {
            Formula::default().state(&statement.piece.record, statement.next);
        } else {
            describe(statement, &crossing, frame.value(), &released.pins);
        }
    }
    released.claim_slots();
    shielded::enter(coroutine);
}

/// Restates a piece at each place that needs a record and that one of its values reaches.
fn restate<'a>(history: &History<'a>, body: &Body) -> Vec<Statement<'a>> {
    let places = history.blocks().flat_map(|block| body.restatements(block));
    // `after` takes a variable whose statements all agree to have that value from the entry on.
    let must_disagree =
        history.piece.record.variable.is_outermost() && history.may_be_lost_in_ramp();
    let mut statements: Vec<Statement> = Vec::new();
    for &(next, reason) in places {
        let Some(formula) = history.to_restate_at(body.point(next)) else { continue };
        let overridden = (must_disagree && reason == Reason::Resume).then(Formula::default);
        for formula in overridden.into_iter().chain([formula]) {
            statements.push(Statement {
                piece: history.piece,
                formula,
                next,
                reason: Some(reason),
            });
        }
    }
    statements
}

/// For each statement, those of its values that may have been defined before a suspend.
fn find_crossing(statements: &[Statement], body: &Body) -> Vec<Vec<Value>> {
    let mut users: HashMap<Value, Vec<usize>> = HashMap::new();
    for (number, statement) in statements.iter().enumerate() {
        let values = statement.formula.values().filter(|value| !value.is_constant());
        values.for_each(|value| users.entry(value).or_default().push(number));
    }
    let mut crossing: Vec<Vec<Value>> = vec![Vec::new(); statements.len()];
    for (value, numbers) in users {
        let points: Vec<Point> = numbers.iter().map(|&n| body.point(statements[n].next)).collect();
        let crosses = numbers.into_iter().zip(body.crosses_suspend(value, &points));
        crosses.filter(|&(_, does)| does).for_each(|(number, _)| crossing[number].push(value));
    }
    crossing
}

/// Writes the statement, unless it is a restatement that the backend can do without.
fn describe(statement: &Statement, crossing: &[Value], frame: Value, pins: &Pins) {
    let Statement { piece, formula, next, reason } = statement;
    let is_object = |value: Value| value.is_alloca();
    let is_needed = match reason {
        None | Some(Reason::Resume) => true,
        Some(Reason::Join) => formula.is_nowhere() || !crossing.is_empty(),
        Some(Reason::Frame) => formula.values().any(is_object),
    };
    if !is_needed {
        return;
    }
    if piece.record.variable.is_inlined() && formula.values().all(Value::is_constant) {
        return formula.state(&piece.record, *next);
    }

    let purpose = Purpose::Statement { line: piece.line_of(formula) };
    let expand = |value: Value| arithmetic::expand(value, next.function().module(), pins);
    prepare(formula, &piece.record, crossing, frame, purpose, expand).write(&piece.record, *next);
}
