//! The *steady* variables of a resume function: those of its outermost scope, such as parameters and
//! the promise, that stay at one place in the frame. One record in the entry block serves for all the
//! statements of such a variable, which makes its location list shorter.

use std::collections::{HashMap, HashSet};

use super::statement::Statement;
use wasmlower_ir::debug::{Fragment, Variable};

/// A variable with more fragments than this is not steady.
const MOST_FRAGMENTS: usize = 32;

/// Removes the statements of the steady variables, and returns one for each of their fragments.
pub(super) fn take(statements: &mut Vec<Statement>) -> Vec<Statement> {
    let mut firsts: HashMap<Variable, Option<Vec<&Statement>>> = HashMap::new();
    for statement in statements.iter().filter(|s| s.placed.record.variable.is_outermost()) {
        let known = firsts.entry(statement.placed.record.variable).or_insert(Some(Vec::new()));
        *known = known.take().and_then(|firsts| with(firsts, statement));
    }
    let is_steady = |firsts: &Vec<&Statement>| match firsts[..] {
        [first, ..] if first.placed.record.variable.is_own_parameter() => {
            firsts.iter().all(|first| needs_only_frame(first))
        }
        [only] => only.formula.as_address(&only.placed.record).is_some() && needs_only_frame(only),
        _ => false,
    };
    let steady = firsts.into_values().flatten().filter(is_steady);
    let steady: HashSet<Variable> = steady.map(|firsts| firsts[0].placed.record.variable).collect();

    let mut seen: HashSet<(Variable, Option<Fragment>)> = HashSet::new();
    let mut kept: Vec<Statement> = Vec::new();
    for statement in statements.extract_if(.., |s| steady.contains(&s.placed.record.variable)) {
        if seen.insert((statement.placed.record.variable, statement.placed.record.fragment)) {
            kept.push(statement);
        } else {
            statement.placed.erase();
        }
    }
    kept
}

/// `firsts` has the first statement of each fragment. `None` if `statement` says something else.
fn with<'a>(mut firsts: Vec<&'a Statement>, new: &'a Statement) -> Option<Vec<&'a Statement>> {
    let fragment = new.placed.record.fragment;
    match firsts.iter().find(|first| Fragment::overlap(first.placed.record.fragment, fragment)) {
        Some(first) if first.placed.record.fragment == fragment && first.formula == new.formula => {
        }
        None if firsts.len() < MOST_FRAGMENTS => firsts.push(new),
        _ => return None,
    }
    Some(firsts)
}

/// Whether the statement can be made in the entry block.
fn needs_only_frame(statement: &Statement) -> bool {
    let frame = statement.frame.filter(|frame| frame.as_instruction().is_none());
    let reads_frame = statement.formula.values().any(|value| Some(value) == frame);
    let is_known = statement.formula.values().all(|v| v.is_constant() || Some(v) == frame);
    statement.formula.is_nowhere() || (reads_frame && is_known)
}
