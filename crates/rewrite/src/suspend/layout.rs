//! Arranges a function's blocks so that a resume can branch to any landing.
//!
//! A branch can go to the end of any block that is open. So each landing opens at the top of its
//! *region*: the innermost loop around it, or else the function. The blocks around it must then open there
//! too, which changes nothing for them. No branch can go into a loop. So a resume goes to the landing
//! before the loop, and is sent on at its top.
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

use std::collections::HashMap;

use wasm_encoder::BlockType;
use wasmlower_wasm::{Label, Op, Origin};

use super::normalize::Normal;

#[derive(Default)]
pub(super) struct Region {
    /// The blocks that open at its top, in the order in which they end.
    pub(super) blocks: Vec<(Label, BlockType)>,
    /// The landings of its own sites, whose numbers count up from `first_number`.
    pub(super) sites: Vec<Label>,
    pub(super) first_number: u32,
    /// The landings before the loops in it that hold sites. The numbers in each loop are above those of
    /// all before it.
    pub(super) loops: Vec<Label>,
    /// The region around it.
    outer: Option<Label>,
}

pub(super) struct Layout {
    /// By the label of the loop or the function.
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
        for instruction in &normal.body.instructions {
            match instruction.op {
                Op::Open(label, _, ty) => types[label.index()] = ty,
                Op::End(label) if label == current => {
                    current = regions[&label].outer.unwrap_or(label);
                }
                Op::End(label) if normal.is_movable[label.index()] => {
                    let region = regions.entry(current).or_default();
                    region.blocks.push((label, types[label.index()]));
                    region.sites.extend(normal.sites.contains_key(&label).then_some(label));
                    if let Some(&inner) = normal.loops.get(&label) {
                        region.loops.push(label);
                        regions.insert(inner, Region { outer: Some(current), ..Region::default() });
                        order.push(inner);
                        current = inner;
                    }
                }
                _ => {}
            }
        }

        let (mut numbers, mut next): (HashMap<Label, u32>, u32) = Default::default();
        for label in order {
            let region = regions.entry(label).or_default();
            region.first_number = next;
            numbers.extend(region.sites.iter().copied().zip(next..));
            // In a loop, 0 means that the function is not being resumed.
            next = (next + region.sites.len() as u32).max(1);
        }
        Self { regions, numbers }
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
