//! What a region of blocks holds.

use std::collections::HashSet;

use crate::handle::{Block, Instruction, Value};

pub(super) fn instructions(region: &[Block]) -> impl Iterator<Item = Instruction> {
    region.iter().flat_map(|block| block.instructions())
}

/// The constants that `users` refer to, including nested ones, but not the initialisers of global
/// variables.
pub(super) fn constants_in(
    users: impl Iterator<Item = Instruction>,
) -> impl Iterator<Item = Value> {
    let mut pending: Vec<Value> = users.flat_map(|user| user.value().operands()).collect();
    let mut seen: HashSet<Value> = HashSet::new();
    std::iter::from_fn(move || {
        let mut candidates = std::iter::from_fn(|| pending.pop());
        let constant = candidates.find(|&value| value.is_constant() && seen.insert(value))?;
        if constant.initializer().is_none() {
            pending.extend(constant.operands());
        }
        Some(constant)
    })
}
