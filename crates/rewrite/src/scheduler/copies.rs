//! Decides which functions are resumed in a copy.
//!
//! The paths of a resume slow a function even when nothing switches, a small one most, and keep an engine from
//! inlining it. A copy takes them away, but repeats all code that follows the first site.

use std::collections::HashSet;

use wasmlower_wasm::{Callee, Label, Module, Op, Reach};

/// How many bytes a copy may add, for any function and for one that is likely to be called often.
const CHEAP: usize = 16;
const WORTH_IT_IF_HOT: usize = 256;
/// In instructions. The copy of a longer function is not even tried.
const LONGEST_TRIED: usize = 300;

pub(super) enum Copies {
    All,
    /// Has the functions that call themselves, are called in a loop, or start suspends.
    Small {
        hot: HashSet<u32>,
    },
}

impl Copies {
    pub(super) fn small(module: &Module, suspends: &Reach) -> Self {
        let mut hot: HashSet<u32> = HashSet::new();
        for function in module.defined_functions().filter(|&function| suspends.has(function)) {
            hot.extend(starts_suspends(suspends, function).then_some(function));
            let mut outermost_loop: Option<Label> = None;
            for instruction in module.body(function).instructions {
                match instruction.op {
                    Op::Open(label, ..) if instruction.op.opens_loop() => {
                        outermost_loop.get_or_insert(label);
                    }
                    Op::End(label) if outermost_loop == Some(label) => outermost_loop = None,
                    Op::Call(Callee::Direct(callee))
                        if outermost_loop.is_some() || callee == function =>
                    {
                        hot.insert(callee);
                    }
                    _ => {}
                }
            }
        }
        Self::Small { hot }
    }

    /// `added_bytes` is by how much the function and its copy exceed one function that does both.
    pub(super) fn has(
        &self,
        function: u32,
        instructions: usize,
        added_bytes: impl FnOnce() -> usize,
    ) -> bool {
        let Self::Small { hot } = self else { return true };
        let budget = if hot.contains(&function) { WORTH_IT_IF_HOT } else { CHEAP };
        instructions <= LONGEST_TRIED && added_bytes() <= budget
    }
}

/// Whether it calls the runtime for a suspend directly. It is then saved and resumed at every switch.
pub(super) fn starts_suspends(suspends: &Reach, function: u32) -> bool {
    suspends.chain(function).nth(2).is_none()
}
