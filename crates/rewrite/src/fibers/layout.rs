//! Arranges a function's blocks so that a resume can branch to just after any site.
//!
//! A branch can go to the end of any block that is open. So each site gets a block that ends right
//! after it, and that opens at the top of its *region*: the innermost loop around it, or else the
//! function. The blocks around the site must then open there too, which changes nothing for them.
//! No branch can go into a loop. So a resume goes to the start of the loop, where it is sent on.
//!
//! ```text
//! block A                          block A
//!   first()                          block L
//!   loop                               block 0
//!     second()                           if resuming: restore, and branch to 0 or L
//!   end                                  first()
//! end                                  end
//!                                    end
//!                                    loop
//!                                      block 1
//!                                        if label != 0: label = 0, and branch to 1
//!                                        second()
//!                                      end
//!                                    end
//!                                  end
//! ```

use std::collections::{HashMap, HashSet};

use wasmparser::Operator;

use super::sites::Site;
use crate::code::Instruction;

/// A block of the new function. Each number is the index of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Function,
    /// The code that saves the frame follows it.
    Save,
    /// The block, loop or `if` that this instruction opens.
    Own(usize),
    AfterSite(usize),
    BeforeLoop(usize),
    /// An `if` of ours.
    Test,
}

#[derive(Default)]
pub(super) struct Region {
    /// The blocks that open at its top, in the order in which they end.
    pub(super) blocks: Vec<Label>,
    /// Its own sites, whose labels count up from `first_label`.
    pub(super) sites: Vec<usize>,
    pub(super) first_label: u32,
    /// The loops in it that hold sites. The labels in each are above those of all before it.
    pub(super) loops: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Layout {
    pub(super) function: Region,
    /// By the instruction that opens the loop.
    pub(super) loops: HashMap<usize, Region>,
    /// The instructions that open a block which moves to the top of its region.
    pub(super) moved: HashSet<usize>,
    pub(super) labels: HashMap<usize, u32>,
}

impl Layout {
    pub(super) fn of(code: &[Instruction], sites: &[Site]) -> Self {
        let mut layout = Self::default();
        if !sites.is_empty() {
            let places: HashSet<usize> = sites.iter().map(|site| site.at).collect();
            layout.find_regions(code, &places);
            layout.number_sites();
        }
        layout
    }

    fn find_regions(&mut self, code: &[Instruction], sites: &HashSet<usize>) {
        // Each open block with whether it holds a site, and the region of each open loop.
        let mut open: Vec<(usize, bool)> = Vec::new();
        let mut regions: Vec<Region> = vec![Region::default()];
        for (at, instruction) in code.iter().enumerate() {
            match instruction.operator {
                Operator::Block { .. } | Operator::If { .. } => open.push((at, false)),
                Operator::Loop { .. } => {
                    open.push((at, false));
                    regions.push(Region::default());
                }
                Operator::End => {
                    let Some((opening, holds_site)) = open.pop() else { break };
                    let is_loop = matches!(code[opening].operator, Operator::Loop { .. });
                    let inner = is_loop.then(|| regions.pop()).flatten();
                    if holds_site {
                        open.last_mut().into_iter().for_each(|outer| outer.1 = true);
                        self.close(
                            opening,
                            inner,
                            regions.last_mut().expect("the function is one"),
                        );
                    }
                }
                _ if sites.contains(&at) => {
                    open.last_mut().into_iter().for_each(|block| block.1 = true);
                    let region = regions.last_mut().expect("the function is one");
                    region.blocks.push(Label::AfterSite(at));
                    region.sites.push(at);
                }
                _ => {}
            }
        }
        self.function = regions.pop().expect("the function is one");
    }

    /// `inner` is the region of the block that ends, if that is a loop.
    fn close(&mut self, opening: usize, inner: Option<Region>, outer: &mut Region) {
        if let Some(inner) = inner {
            outer.blocks.push(Label::BeforeLoop(opening));
            outer.loops.push(opening);
            self.loops.insert(opening, inner);
        } else {
            outer.blocks.push(Label::Own(opening));
            self.moved.insert(opening);
        }
    }

    fn number_sites(&mut self) {
        self.labels.extend(self.function.sites.iter().copied().zip(0..));
        // In a loop, 0 means that the function is not being resumed.
        let mut next = self.function.sites.len().max(1) as u32;
        let mut loops: Vec<(&usize, &mut Region)> = self.loops.iter_mut().collect();
        loops.sort_unstable_by_key(|&(&opening, _)| opening);
        for (_, region) in loops {
            region.first_label = next;
            self.labels.extend(region.sites.iter().copied().zip(next..));
            next += region.sites.len() as u32;
        }
    }
}
