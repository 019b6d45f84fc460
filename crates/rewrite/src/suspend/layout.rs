//! Arranges a function's blocks so that a resume can branch to any landing.
//!
//! A branch can go to the end of any block that is open. So each landing opens at the top of its
//! *region*: the innermost loop, `try` or legacy handler around it, or else the function. The blocks around it
//! must then open there too, which changes nothing for them. No branch can go into a loop or a `try`. So a
//! resume goes to the landing before it, and is sent on at its top. It enters a handler by a throw.
//!
//! ```text
//! block A                          block A
//!   first()                          block L
//!   block 0 end                        block 0
//!   block L end                          if resuming: restore, and branch to 0 or L
//!   loop                                 first()
//!     second()                         end
//!     block 1 end                    end
//!   end                              loop
//! end                                  block 1
//!                                        if site != 0: site = 0, and branch to 1
//!                                        second()
//!                                      end
//!                                    end
//!                                  end
//! ```
//!
//! An engine needs a phi at each landing for each local that has been written since the branch to it. So in
//! a wide function, a resume goes from relay to relay, and the last sends it to a landing nearby. What follows
//! a relay counts as a region within what comes before, but has no blocks of its own.

use std::collections::HashMap;

use wasm_encoder::BlockType;
use wasmlower_wasm::{Instruction, Label, Op, Origin};

use super::normalize::{Landing, Normal};

#[derive(Default)]
pub(super) struct Region {
    /// The blocks that open at its top, in the order in which they end.
    pub(super) blocks: Vec<(Label, BlockType)>,
    /// The landings of its own sites, whose numbers count up from `first_number`.
    pub(super) sites: Vec<Label>,
    pub(super) first_number: u32,
    /// Those of the sites that are repeated, whose numbers come next.
    pub(super) repeats: Vec<Label>,
    /// The loops and `try`s in it that hold sites. The numbers in each are above those of all before it.
    pub(super) inner: Vec<Label>,
    /// For a legacy `try`, the first of its handlers that holds a site. Those have its highest numbers.
    pub(super) first_handler: Option<Label>,
    /// Whether it is a `try`, or lies in one.
    pub(super) is_in_try: bool,
    /// The region around it.
    outer: Option<Label>,
    /// The last of its relays so far.
    relay: Option<Label>,
}

pub(super) struct Layout {
    pub(super) regions: HashMap<Label, Region>,
    /// Of each site, by its landing.
    pub(super) numbers: HashMap<Label, u32>,
}

impl Layout {
    pub(super) fn of(normal: &Normal) -> Self {
        let mut regions: HashMap<Label, Region> =
            HashMap::from([(Label::FUNCTION, Region::default())]);
        let (mut current, mut order) = (Label::FUNCTION, vec![Label::FUNCTION]);
        let mut types: Vec<BlockType> = vec![BlockType::Empty; normal.body.label_count()];
        for Instruction { op, .. } in &normal.body.instructions {
            let innermost = regions[&current].relay.unwrap_or(current);
            match *op {
                Op::Open(label, _, ty) if normal.is_movable[label.index()] => {
                    types[label.index()] = ty;
                }
                Op::Open(label, ..) => {
                    if let Some(handler) = normal.handlers.get(&label) {
                        regions
                            .entry(handler.label)
                            .or_default()
                            .first_handler
                            .get_or_insert(label);
                    } else if normal.entrances.contains_key(&label) {
                        regions.entry(innermost).or_default().inner.push(label);
                    } else {
                        continue;
                    }
                    let is_in_try = op.opens_try() || regions[&current].is_in_try;
                    regions.insert(
                        label,
                        Region { is_in_try, outer: Some(current), ..Region::default() },
                    );
                    order.push(label);
                    current = label;
                }
                Op::End(label) if normal.is_movable[label.index()] => {
                    let region = regions.entry(current).or_default();
                    region.blocks.push((label, types[label.index()]));
                    let (is_relay, is_in_try) = (normal.is_relay(label), region.is_in_try);
                    region.relay = is_relay.then_some(label).or(region.relay);
                    let region = regions.entry(innermost).or_default();
                    match normal.sites.get(&label).map(|site| &site.landing) {
                        Some(Landing::BeforeCall(_)) => region.repeats.push(label),
                        Some(_) => region.sites.push(label),
                        None if is_relay => {
                            region.inner.push(label);
                            regions.insert(label, Region { is_in_try, ..Region::default() });
                            order.push(label);
                        }
                        None => {}
                    }
                }
                _ if op.continues() == Some(current) => {
                    current = regions[&current].outer.unwrap_or(current);
                }
                _ => {}
            }
        }

        let (mut numbers, mut next): (HashMap<Label, u32>, u32) = Default::default();
        for label in order {
            let region = regions.entry(label).or_default();
            region.first_number = next;
            numbers.extend(region.sites.iter().chain(&region.repeats).copied().zip(next..));
            // In an inner region, 0 means that the function is not being resumed.
            next = (next + (region.sites.len() + region.repeats.len()) as u32).max(1);
        }
        Self { regions, numbers }
    }

    /// The landings of a region's own sites, before and after its relays.
    pub(super) fn sites_in<'a>(
        &'a self,
        normal: &'a Normal,
        label: Label,
    ) -> impl Iterator<Item = Label> {
        let next = |region: &&Region| {
            region
                .inner
                .last()
                .filter(|&&last| normal.is_relay(last))
                .map(|relay| &self.regions[relay])
        };
        std::iter::successors(self.regions.get(&label), next)
            .flat_map(|region| region.sites.iter().copied())
    }

    /// The call of each site, by the site's number.
    pub(super) fn calls(&self, normal: &Normal) -> Vec<Option<Origin>> {
        let mut calls =
            vec![None; self.numbers.values().max().map_or(0, |&last| last as usize + 1)];
        for (landing, &number) in &self.numbers {
            calls[number as usize] = normal.sites[landing].call;
        }
        calls
    }
}
