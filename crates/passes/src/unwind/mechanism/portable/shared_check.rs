//! Finds calls that can share one check. That is possible if their paths join before any side
//! effect, and an unwind from each goes to the same block.

use super::tail::jump_after;
use crate::analysis::group::group;
use wasmlower_ir::{Block, Call, Function, Loops};

pub(super) struct SharedCheck {
    /// Two or more calls. No side effect follows any of them in its block.
    pub(super) calls: Vec<Call>,
    pub(super) returned: Block,
    pub(super) unwound: Block,
}

/// Each of `calls` comes with the block to branch to if it unwinds.
pub(super) fn find(function: Function, calls: &[(Call, Block)]) -> Vec<SharedCheck> {
    let destinations = |&(call, unwound): &(Call, Block)| {
        let returned = call.normal_destination().or_else(|| jump_after(call))?;
        // A phi in `unwound` depends on which call unwound, and a shared check does not know that.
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
