//! The step before the splitter: adds a record of each variable wherever a resume function may need
//! one.
//!
//! 1. `body` finds the places that need records, such as the code after each suspend.
//! 2. `assignments` removes the existing records and reads them as assignments to variables.
//!    `coverage` says which records to take, and `storage` handles variables that live in allocas.
//! 3. `reaching` works out which assignment holds at each of the places.
//! 4. `widths` and `arithmetic` rewrite each formula, so that it is exact and uses values that the
//!    splitter will spill.
//! 5. The original assignments and the new *restatements* are written as pending records.

mod arithmetic;
mod assignments;
mod body;
mod coverage;
mod reaching;
mod storage;
mod widths;

use std::collections::HashMap;

pub(super) use self::coverage::Coverage;

use self::assignments::Piece;
use self::body::{Body, Reason};
use super::formula::Formula;
use super::markers;
use super::shielded::{self, Pending};
use crate::analysis::crossing::Point;
use wasmlower_ir::{Dominators, Function, Instruction, Value};

/// If pieces times suspends exceeds this, a variable is restated only while its value is live.
/// Debug info would otherwise grow with that product.
const MOST_PIECES_TIMES_SUSPENDS: usize = 2000;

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
    let body = Body::of(coroutine, markers::had_markers(coroutine));
    let pieces = assignments::take(coroutine, coverage, &body.points);
    if pieces.is_empty() {
        return;
    }

    let mut statements: Vec<Statement> = Vec::new();
    let own = || pieces.iter().filter(|piece| !piece.record.variable.is_inlined());
    let keeps_dead = own().count() * body.suspend_count() <= MOST_PIECES_TIMES_SUSPENDS;
    for piece in own() {
        statements.extend(restate(piece, &body, keeps_dead));
    }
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
    let dominators = Dominators::of(coroutine);
    body.pad_suspends(statements.iter().map(|statement| statement.next).collect());
    for (statement, crossing) in statements.iter().zip(crossing) {
        // The splitter would reload the value from a frame that may not exist yet. That happens in
        // the landing pad that a `noexcept` coroutine's body shares with the frame's allocation.
        if !crossing.is_empty() && !dominators.dominates(frame, statement.next) {
            Formula::default().state(&statement.piece.record, statement.next);
        } else {
            describe(statement, &crossing, frame.value());
        }
    }
    shielded::enter(coroutine);
}

/// Restates `piece` at each place that needs a record and that one of its values reaches.
fn restate<'a>(piece: &'a Piece, body: &Body, keeps_dead: bool) -> Vec<Statement<'a>> {
    let values = piece.assignments.iter().flat_map(|assignment| assignment.formula.values());
    let live = (!keeps_dead).then(|| body.live_blocks(values)).flatten();
    let mut own: HashMap<usize, Vec<(usize, Formula)>> = HashMap::new();
    for assignment in &piece.assignments {
        let point = body.point(assignment.next);
        own.entry(point.block).or_default().push((point.index, assignment.formula.clone()));
    }
    let events = |block: usize| {
        let ends = body
            .ends_of(piece.record.variable, block, live.as_ref())
            .map(|index| (index, Formula::default()));
        let mut events: Vec<(usize, Formula)> =
            own.get(&block).into_iter().flatten().cloned().chain(ends).collect();
        events.sort_by_key(|&(index, _)| index);
        events
    };
    let last = |block: usize| events(block).pop().map(|(_, formula)| formula);
    let merge = |block: usize, incoming: &[(usize, &Formula)]| body.phi_of(block, incoming);
    let mut on_entry = reaching::solve(&body.order, own.keys().copied(), last, merge);
    let reached: Vec<usize> = on_entry.keys().copied().collect();
    for &block in own.keys() {
        on_entry.entry(block).or_default();
    }

    let mut statements: Vec<Statement> = Vec::new();
    for (block, entering) in on_entry {
        for &(next, reason) in body.restatements(block) {
            let index = body.point(next).index;
            let earlier = events(block).into_iter().rfind(|&(at, _)| at <= index);
            let is_assigned_here = earlier.as_ref().is_some_and(|&(at, _)| at == index);
            let is_ended = earlier.is_none() && reached.binary_search(&block).is_ok();
            let formula = earlier.map_or_else(|| entering.clone(), |(_, formula)| formula);
            if !is_assigned_here && (!formula.is_nowhere() || is_ended) {
                statements.push(Statement { piece, formula, next, reason: Some(reason) });
            }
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
fn describe(statement: &Statement, crossing: &[Value], frame: Value) {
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

    let module = next.function().module();
    let mut leaves: Vec<Value> = Vec::new();
    // We can rewrite the operands only of a formula that we understand. Any other is kept as it is,
    // or dropped if one of its values crosses a suspend.
    let unchanged = || if crossing.is_empty() { formula.clone() } else { Formula::default() };
    let expanded = widths::make_exact(formula, &piece.record, module)
        .unwrap_or_else(unchanged)
        .substitute(|value| {
            if !crossing.contains(&value) {
                return Formula::of(value);
            }
            let expanded = arithmetic::expand(value, module);
            leaves.extend(expanded.values().filter(|leaf| !leaf.is_constant()));
            expanded
        });
    let line = piece.line_of(formula);
    let formula = arithmetic::without_last_mask(expanded, piece.record.bits);
    Pending { formula, frame, crossing: leaves, line }.write(&piece.record, *next);
}
