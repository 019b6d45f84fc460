//! Writes a normalised function again, with the code that saves its frame and the code that resumes it.

use std::collections::HashMap;

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::{Join, MOST_CASES, zero};
use wasmlower_wasm::{Body, Callee, Construct, Instruction, Label, Op, Plain};

use super::frame::Frame;
use super::layout::{Layout, Region};
use super::normalize::Normal;
use super::protocol::Protocol;

/// How a version of a function is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Call,
    Resume,
    /// It tests which.
    Either,
}

pub(super) struct Rewriter<'a> {
    normal: &'a Normal,
    layout: &'a Layout,
    frame: &'a Frame,
    protocol: &'a Protocol,
    entry: Entry,
    output: Body,
    /// The block after which the frame is saved.
    save: Join,
    /// Whether this version is only resumed, and no landing has come yet.
    is_dead: bool,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        normal: &'a Normal,
        layout: &'a Layout,
        frame: &'a Frame,
        protocol: &'a Protocol,
        entry: Entry,
    ) -> Self {
        let mut output = normal.body.blank();
        // The number 0 may have no site.
        let (save, is_dead) =
            (Join::open(&mut output, normal.sites.len() + 1), entry == Entry::Resume);
        Self { normal, layout, frame, protocol, entry, output, save, is_dead }
    }

    /// `number` is that by which the scheduler will resume the function.
    pub(super) fn run(mut self, number: u32, results: &[ValType]) -> Body {
        let (end, code) = self.normal.body.instructions.split_last().expect("it has an end");
        if self.entry != Entry::Call {
            self.resume();
        }
        let checks: HashMap<usize, (Label, bool)> = (self.normal.sites.iter())
            .filter_map(|(&landing, site)| {
                site.check.map(|(at, is_inverted)| (at, (landing, is_inverted)))
            })
            .collect();
        for (at, instruction) in code.iter().enumerate() {
            match checks.get(&at) {
                Some(&(landing, is_inverted)) => {
                    self.extend_check(instruction, landing, is_inverted);
                }
                None => self.copy(instruction),
            }
        }
        self.save.close(self.output.push(Plain::Return));
        self.save_frame(number);
        self.output.instructions.extend(results.iter().map(|&ty| zero(ty).into()));
        self.output.push(end.clone());
        self.output
    }

    fn copy(&mut self, instruction: &Instruction) {
        let (normal, resumes) = (self.normal, self.entry != Entry::Call);
        let is_landing =
            |label: Label| normal.sites.contains_key(&label) || normal.loops.contains_key(&label);
        let is_kept = match instruction.op {
            Op::Open(label, ..) if normal.is_movable[label.index()] => {
                if normal.sites.get(&label).is_some_and(|site| site.check.is_none())
                    && !self.is_dead
                {
                    self.test_for_suspend(label);
                }
                !resumes && !is_landing(label)
            }
            Op::End(label) if normal.is_movable[label.index()] => {
                self.is_dead &= !is_landing(label);
                resumes || !is_landing(label)
            }
            _ => !self.is_dead,
        };
        self.output.instructions.extend(is_kept.then(|| instruction.clone()));

        if let Op::Open(label, Construct::Loop, _) = instruction.op
            && let Some(region) = self.layout.regions.get(&label).filter(|_| resumes)
        {
            self.open_blocks(region);
            let test =
                self.output.push(Plain::LocalGet(self.frame.resumed_site)).open(Construct::If);
            self.dispatch(region);
            self.output.push(Op::End(test));
        }
    }

    /// Writes the branch of a check, with the test for a suspend on the side where the flag is set.
    fn extend_check(&mut self, branch: &Instruction, landing: Label, is_inverted: bool) {
        if is_inverted {
            self.output.push(branch.clone());
            return self.test_for_suspend(landing);
        }
        let Op::BrIf(target) = branch.op else { unreachable!("a check ends so") };
        let test = self.output.open(Construct::If);
        self.test_for_suspend(landing);
        self.output
            .push(Instruction { op: Op::Br(target), origin: branch.origin })
            .push(Op::End(test));
    }

    fn test_for_suspend(&mut self, landing: Label) {
        let number = self.layout.numbers[&landing];
        // A local starts as 0.
        if self.normal.sites.len() > 1 || number != 0 {
            self.output
                .push(Plain::I32Const(number as i32))
                .push(Plain::LocalSet(self.frame.suspended_site));
        }
        self.test_frame();
        self.output.push(Op::BrIf(self.save.target(number as usize)));
    }

    fn test_frame(&mut self) {
        self.output.push(Plain::GlobalGet(self.protocol.frame));
        if self.frame.address_type == ValType::I64 {
            self.output.push(Plain::I64Const(0)).push(Plain::I64Ne);
        }
    }

    fn resume(&mut self) {
        let region = &self.layout.regions[&Label::FUNCTION];
        self.open_blocks(region);
        let test = (self.entry == Entry::Either).then(|| {
            self.test_frame();
            self.output.open(Construct::If)
        });
        self.frame.load(&mut self.output, self.protocol.frame);
        self.output.push(zero(self.frame.address_type)).push(Plain::GlobalSet(self.protocol.frame));
        self.dispatch(region);
        self.output.instructions.extend(test.map(|test| Op::End(test).into()));
    }

    /// Sends a resume on from the top of `region`.
    fn dispatch(&mut self, region: &Region) {
        let (site, code) = (self.frame.resumed_site, &mut self.output);
        for (index, &landing) in region.loops.iter().enumerate().rev() {
            let first = self.layout.regions[&self.normal.loops[&landing]].first_number;
            if index == 0 && region.sites.is_empty() {
                code.push(Op::Br(landing));
            } else {
                code.push(Plain::LocalGet(site)).push(Plain::I32Const(first as i32));
                code.push(Plain::I32GeU).push(Op::BrIf(landing));
            }
        }
        let groups = region.sites.chunks(MOST_CASES).enumerate().rev();
        for (index, landings) in groups {
            let first = region.first_number + (index * MOST_CASES) as u32;
            let test = (index > 0).then(|| {
                self.output.push(Plain::LocalGet(site)).push(Plain::I32Const(first as i32));
                self.output.push(Plain::I32GeU).open(Construct::If)
            });
            self.branch_to_one_of(landings, first);
            self.output.instructions.extend(test.map(|test| Op::End(test).into()));
        }
    }

    /// `first` is the number of the first of these sites.
    fn branch_to_one_of(&mut self, landings: &[Label], first: u32) {
        let (site, code) = (self.frame.resumed_site, &mut self.output);
        if landings.len() > 1 {
            code.push(Plain::LocalGet(site));
            if first != 0 {
                code.push(Plain::I32Const(first as i32)).push(Plain::I32Sub);
            }
        }
        if !self.normal.loops.is_empty() {
            code.push(Plain::I32Const(0)).push(Plain::LocalSet(site));
        }
        code.push(if let [only] = *landings { Op::Br(only) } else { Op::BrTable(landings.into()) });
    }

    fn save_frame(&mut self, number: u32) {
        let code = &mut self.output;
        code.push(Plain::LocalGet(self.frame.suspended_site));
        code.push(Plain::I32Const(self.frame.size as i32)).push(Plain::I32Const(number as i32));
        self.frame.store(code.push(Op::Call(Callee::Direct(self.protocol.save_frame))));
    }

    fn open_blocks(&mut self, region: &Region) {
        for &(label, ty) in region.blocks.iter().rev() {
            self.output.push(Op::Open(label, Construct::Block, ty));
        }
    }
}
