//! At which of the suspends on its own line a variable has been initialised.
//!
//! At the suspend in `int a = 1, b = co_await f();`, `a` exists and `b` does not. If the optimiser
//! removes both, nothing shows that any more, so this looks before it runs.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::facts::Suspend;
use crate::analysis::flow::Flow;
use crate::coro::watch::lost_stores;
use crate::coro::{homes, keep};
use wasmlower_ir::debug::Variable;
use wasmlower_ir::{Function, Instruction, Location};

/// The note that carries the births through the optimiser and the splitter, one on each line.
const BIRTHS: &str = "wasmlower.coro.births";

/// For a variable's line and name, the column of the first suspend on that line that follows its
/// initialisation.
pub(in crate::coro) struct Births(HashMap<String, String>);

impl Births {
    pub(in crate::coro) fn leave_on(coroutine: Function) {
        if coroutine.note(BIRTHS).is_some() {
            return;
        }
        let flow = Flow::of(coroutine);
        let blocks = flow.graph.reverse_post_order(0).into_iter().map(|node| flow.blocks[node]);
        let in_order: Vec<Instruction> = blocks.flat_map(|block| block.instructions()).collect();
        let ranks: HashMap<Instruction, usize> = in_order.iter().copied().zip(0..).collect();
        let mut suspends: Vec<Instruction> =
            in_order.into_iter().filter(|&i| Suspend::is_one(i)).collect();
        // All that a macro expands to has one position.
        suspends.sort_by_key(|suspend| (position(*suspend), Reverse(ranks[suspend])));

        let birth = |variable: Variable, home| {
            let users = lost_stores::uses_through_offsets(home).into_iter().map(|(user, _)| user);
            let users = users.filter(|user| may_initialize(*user) && ranks.contains_key(user));
            let first = users.min_by_key(|user| ranks[user])?;
            let start = position(first).max((variable.line(), 0));
            let later = &suspends[suspends.partition_point(|&suspend| position(suspend) < start)..];
            let mut on_line = later.iter().take_while(|&&s| position(s).0 == variable.line());
            // The store that initialises `b` is written before the suspend, but runs after it.
            let (_, column) = position(*on_line.find(|suspend| ranks[*suspend] > ranks[&first])?);
            Some(format!("{}\t{column}\n", key(variable)))
        };
        let homes = homes::of(coroutine).into_iter();
        let note: String = homes.filter_map(|(variable, home)| birth(variable, home)).collect();
        if !note.is_empty() {
            coroutine.set_note(BIRTHS, Some(&note));
        }
    }

    /// Removes what [`Self::leave_on`] left.
    pub(super) fn take_from(function: Function) -> Self {
        let note = function.note(BIRTHS).inspect(|_| function.set_note(BIRTHS, None));
        let pairs = note.iter().flat_map(|note| note.lines()).filter_map(|l| l.split_once('\t'));
        // Of two variables with one name and one line, the first is born first.
        Self(pairs.rev().map(|(key, column)| (key.to_owned(), column.to_owned())).collect())
    }

    /// As the table spells it.
    pub(super) fn of(&self, variable: Variable) -> Option<&String> {
        self.0.get(&key(variable))
    }
}

fn key(variable: Variable) -> String {
    format!("{}:{}", variable.line(), variable.name())
}

fn position(instruction: Instruction) -> (u32, u32) {
    let location = Location::of(instruction).outermost();
    (location.line(), location.column())
}

fn may_initialize(user: Instruction) -> bool {
    !keep::is_escape(user) && user.as_call().is_none_or(|call| call.marked_object().is_none())
}
