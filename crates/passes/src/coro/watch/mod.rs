//! Watches the optimiser simplify a coroutine, for the edits that leave a debug record wrong.
//!
//! In an ordinary function a wrong value soon dies with its register. A coroutine's frame preserves
//! it, and our records would go on showing it. Each module here deals with one kind of edit.

mod empty_blocks;
mod folded_phis;
pub(super) mod lost_stores;
mod roster;
pub(super) mod unused_bits;

use wasmlower_ir::Function;
use wasmlower_ir::debug::{Placed, Selection};

use self::lost_stores::Outdated;

pub(super) fn run(coroutine: Function) {
    let records = coroutine.debug_records(Selection::NotInlined);
    empty_blocks::anticipate(coroutine, &records);
    check(coroutine, records);
}

pub(super) fn before_simplify_cfg(coroutine: Function) {
    let records = coroutine.debug_records(Selection::NotInlined);
    empty_blocks::run(coroutine, &records);
    check(coroutine, records);
}

/// `records` are those of the coroutine's own variables, here and in each module.
fn check(coroutine: Function, records: Vec<Placed>) {
    lost_stores::watch(coroutine, &records);
    unused_bits::hide(coroutine, folded_phis::hide(coroutine, records));
}

/// Removes the notes that the watch has left.
pub(super) fn end(coroutine: Function) -> Outdated {
    folded_phis::forget(coroutine);
    lost_stores::take(coroutine)
}
