//! Keeps a source parameter a parameter in a resume function.
//!
//! The backend takes a record that describes a parameter by an IR argument for that of an ordinary
//! call, and drops it outside the entry block. But the frame pointer is such an argument. So:
//!
//! - A parameter that never changes needs only one record, which `steady` puts in the entry block.
//! - If we may change the code, `finish` has the others read the frame pointer from the stack.
//! - Otherwise they become local variables, because their values matter more than their kind.

use std::collections::HashMap;

use super::statement::Statement;
use crate::coro::{holds, markers};
use wasmlower_ir::Function;
use wasmlower_ir::debug::Variable;

/// The local variable for each parameter that cannot stay one. `statements` are those that will not
/// be in the entry block.
pub(super) fn stand_ins(statements: &[Statement], resume: Function) -> HashMap<Variable, Variable> {
    let will_copy = holds::may_change_code(resume);
    let is_declared = markers::had_markers(resume);
    let mut locals: HashMap<Variable, Variable> = HashMap::new();
    for Statement { placed, formula, .. } in statements {
        let variable = placed.record.variable;
        let reads_argument =
            formula.values().any(|v| !v.is_constant() && v.as_instruction().is_none());
        if variable.is_own_parameter() && (is_declared || (reads_argument && !will_copy)) {
            locals.entry(variable).or_insert_with(|| variable.as_local());
        }
    }
    locals
}
