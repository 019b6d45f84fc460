//! The call graph, as far as calls are direct.

use std::collections::HashSet;

use crate::ir::Function;

/// `functions`, and all that call one of them through any number of others.
pub(crate) fn with_callers(mut functions: Vec<Function>) -> HashSet<Function> {
    let mut found: HashSet<Function> = HashSet::new();
    while let Some(function) = functions.pop() {
        if found.insert(function) {
            functions.extend(function.call_sites().map(|call| call.instruction().function()));
        }
    }
    found
}
