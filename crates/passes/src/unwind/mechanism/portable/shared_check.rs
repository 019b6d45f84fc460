//! Calls on paths that meet before anything has an effect. One check, where they meet, serves them all.

use super::tail::jump_after;
use crate::analysis::group::group;
use wasmlower_ir::{Block, Call, Function, Loops};

pub(super) struct SharedCheck {
    /// Two or more, each the last of its block.
    pub(super) calls: Vec<Call>,
    pub(super) returned: Block,
    pub(super) unwound: Block,
}

/// `calls` are each with the block that it goes on at if it unwinds.
pub(super) fn find(function: Function, calls: &[(Call, Block)]) -> Vec<SharedCheck> {
    let destinations = |&(call, unwound): &(Call, Block)| {
        let returned = call.normal_destination().or_else(|| jump_after(call))?;
        // A phi would have to tell which call it was.
        let can_share = unwound.phis().next().is_none() && !returned.is_dead_end();
        can_share.then_some(((returned, unwound), call))
    };
    let mut candidates = group(calls.iter().filter_map(destinations));
    candidates.retain(|(_, calls)| calls.len() > 1);
    if candidates.is_empty() {
        return Vec::new();
    }

    // One check for a loop's entry and its latch could give the loop a second entry.
    let loops = Loops::of(function);
    let apart = |((returned, unwound), calls): ((Block, Block), Vec<Call>)| {
        let closes_loop = |call: Call| loops.around(call.block()).any(|header| header == returned);
        let sides = group(calls.into_iter().map(|call| (closes_loop(call), call)));
        sides.into_iter().map(move |(_, calls)| SharedCheck { calls, returned, unwound })
    };
    candidates.into_iter().flat_map(apart).filter(|together| together.calls.len() > 1).collect()
}
