//! Writes a normalised function again, with the code that saves its frame and the code that resumes it.
//!
//! A suspend carries the site's number to the block after which the frame is saved. A landing carries the
//! call's result if that is an `i32`, and otherwise that number:
//!
//! ```text
//! call $returns_i32          call $returns_nothing
//!                            i32.const NUMBER
//! end $landing               end $landing
//! i32.const NUMBER
//! test  br_if $save  drop    test  br_if $save  drop
//! ```
//!
//! If the code checks the protocol's flag after a site, that check carries the number instead. It goes by a
//! *detour* just before the end of its target, which has the test for all such sites.

use std::collections::{HashMap, HashSet};

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::{Body, Construct, Instruction, Label, Op, Plain};

use super::layout::Layout;
use super::normalize::{Handler, Landing, Normal, Site, WORD};
use super::protocol::Steps;
use super::saves::Saves;
use super::scratch::Scratch;

/// How a version of a function is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Call,
    Resume,
    /// It tests which.
    Either,
}

pub(super) struct Rewriter<'a> {
    pub(super) normal: &'a Normal,
    pub(super) layout: &'a Layout,
    pub(super) scratch: &'a Scratch,
    pub(super) steps: &'a Steps,
    pub(super) entry: Entry,
    pub(super) output: Body,
    /// Of sites and of inner regions.
    pub(super) landings: HashSet<Label>,
    /// A local. On the way through regions to a landing it has that site's number, and otherwise 0.
    pub(super) site: u32,
    /// Has that number once `site` is 0 again.
    pub(super) spare: Option<u32>,
    /// `None` if this version cannot suspend.
    saves: Option<Saves>,
    /// In a version that is only resumed, the first landing. All code before it is left out.
    passed: Option<Label>,
    /// By the targets of checks.
    detours: HashMap<Label, Label>,
    /// The blocks after which the exceptions of the open handlers are saved.
    handlers: Vec<Label>,
    /// Whether this version is only resumed, and no landing has come yet.
    is_dead: bool,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        normal: &'a Normal,
        layout: &'a Layout,
        scratch: &'a Scratch,
        steps: &'a Steps,
        entry: Entry,
    ) -> Self {
        let mut output = normal.body.blank();
        let landings: HashSet<Label> =
            normal.sites.keys().chain(normal.entrances.values()).copied().collect();
        let mut ends = normal.body.instructions.iter().filter_map(|next| next.op.continues());
        let passed = ends.find(|label| landings.contains(label)).filter(|_| entry == Entry::Resume);
        let sites = || normal.sites.iter().filter(|&(&landing, _)| Some(landing) != passed);
        // The number 0 may have no site.
        let saves = sites()
            .next()
            .map(|_| Saves::open(&mut output, normal.sites.len() + 1, normal.stretch));
        let checks = sites().filter_map(|(_, site)| site.check);
        let targets = checks.filter(|(_, check)| !check.is_inverted);
        let detours = targets.map(|(_, check)| (check.target, output.add_label())).collect();
        let (site, is_dead) = (output.add_local(ValType::I32), entry == Entry::Resume);
        let (handlers, spare) = Default::default();
        Self {
            normal,
            layout,
            scratch,
            steps,
            entry,
            output,
            landings,
            site,
            spare,
            saves,
            passed,
            detours,
            handlers,
            is_dead,
        }
    }

    pub(super) fn run(mut self, results: &[ValType]) -> Body {
        let (end, code) = self.normal.body.instructions.split_last().expect("it has an end");
        self.enter(Label::FUNCTION);
        // By their indices, the instructions that a test follows, and the reads of the checks with detours.
        let (mut tested, mut reads): (HashMap<usize, Label>, HashMap<usize, Label>) =
            Default::default();
        for (&landing, site) in &self.normal.sites {
            match (&site.landing, site.check) {
                _ if Some(landing) == self.passed => None,
                (&Landing::BeforeCall(at), _) => tested.insert(at, landing),
                (_, Some((read, check))) if check.is_inverted => {
                    tested.insert(read + check.length(), landing)
                }
                (_, Some((read, _))) => reads.insert(read, landing),
                _ => None,
            };
        }
        let mut code = code.iter().enumerate();
        while let Some((at, instruction)) = code.next() {
            match reads.get(&at) {
                Some(&landing) => {
                    let (_, branch) = code.next().expect("a check has a branch");
                    self.divert_check(landing, instruction, branch);
                }
                None => self.copy(instruction),
            }
            if let Some(&landing) = tested.get(&at) {
                self.test_for_suspend(landing);
            }
        }
        if let Some(saves) = &self.saves {
            let returns = self.output.falls_through();
            saves.close(self.output.extend(returns.then_some(Plain::Return)));
            self.output.extend(self.steps.save.clone()).extend(results.iter().copied().map(zero));
        }
        self.output.push(end.clone());
        self.output
    }

    fn copy(&mut self, instruction: &Instruction) {
        let normal = self.normal;
        match instruction.op {
            Op::Plain(Plain::Nop) => {}
            Op::Open(label, ..) if normal.is_movable[label.index()] => {}
            Op::End(label) if self.landings.contains(&label) => self.land(label),
            Op::End(label)
                if normal.is_movable[label.index()] || self.detours.contains_key(&label) =>
            {
                self.close_detour(label);
                self.output.push(instruction.clone());
            }
            _ if self.is_dead => {}
            Op::Open(label, ..) if self.layout.regions.contains_key(&label) => {
                self.output.push(instruction.clone());
                self.handlers.extend(normal.handlers.contains_key(&label).then_some(label));
                self.enter(label);
            }
            Op::Open(label, ..) => {
                self.output.push(instruction.clone());
                self.open_detour(label);
            }
            Op::End(label) if self.handlers.last() == Some(&label) => {
                self.output.push(instruction.clone());
                self.handlers.pop();
                self.save_exception(&normal.handlers[&label]);
                let outer = self.handlers.last().copied().unwrap_or(self.saves().last);
                self.output.push(Op::Br(outer));
            }
            _ => _ = self.output.push(instruction.clone()),
        }
    }

    fn land(&mut self, landing: Label) {
        let end = (self.entry != Entry::Call).then_some(Op::End(landing));
        self.is_dead = false;
        let (has_number, check) = match self.normal.sites.get(&landing) {
            Some(Site { landing: Landing::WithResult, check, .. }) => (false, check),
            Some(Site { landing: Landing::WithTemporaries(_), check, .. }) => {
                (end.is_some(), check)
            }
            _ => {
                self.output.extend(end);
                if self.normal.is_relay(landing) {
                    self.enter(landing);
                }
                return;
            }
        };
        if Some(landing) == self.passed {
            // To a validator, the end of an earlier block has made this place reachable again.
            let gap = self.output.falls_through().then_some(Plain::Unreachable);
            self.output.extend(gap).extend(end).extend(has_number.then_some(Plain::Drop));
            return;
        }
        let (target, number) = self.exit_from(landing);
        if check.is_none() && self.scratch.tests_first(landing) {
            self.output.push(number).extend(self.steps.test.clone()).push(Op::BrIf(target));
            self.output
                .extend((!has_number).then_some(Plain::Drop))
                .extend(end)
                .extend(has_number.then_some(Plain::Drop));
            return;
        }
        self.output.extend(has_number.then_some(number)).extend(end);
        match (check, has_number) {
            (None, true) => self.leave_if_suspended(target),
            (None, false) => self.test_for_suspend(landing),
            (Some(_), true) => _ = self.output.push(Plain::Drop),
            (Some(_), false) => {}
        }
    }

    fn divert_check(&mut self, landing: Label, read: &Instruction, branch: &Instruction) {
        let Op::BrIf(target) = branch.op else { unreachable!("a check ends so") };
        let ((_, number), code) = (self.exit_from(landing), &mut self.output);
        // After a resume the landing has some other value, but then the detour only drops that.
        match &code.instructions[..] {
            [.., end, Instruction { op: Op::Plain(Plain::Drop), origin: None }]
                if end.op.continues() == Some(landing)
                    && matches!(
                        self.normal.sites[&landing].landing,
                        Landing::WithTemporaries(_)
                    ) =>
            {
                code.instructions.pop();
            }
            _ => _ = code.push(number),
        }
        let detour = Instruction { op: Op::BrIf(self.detours[&target]), origin: branch.origin };
        code.push(read.clone()).push(detour).push(Plain::Drop);
    }

    /// For a block that has just opened.
    pub(super) fn open_detour(&mut self, block: Label) {
        let detour = self.detours.get(&block);
        self.output.extend(detour.map(|&detour| Op::Open(detour, Construct::Block, WORD)));
    }

    fn close_detour(&mut self, block: Label) {
        if let Some(&detour) = self.detours.get(&block) {
            let skip = self.output.falls_through().then_some(Op::Br(block));
            self.output.extend(skip).push(Op::End(detour));
            self.leave_if_suspended(self.saves().last);
        }
    }

    fn test_for_suspend(&mut self, landing: Label) {
        let (target, number) = self.exit_from(landing);
        self.output.push(number);
        self.leave_if_suspended(target);
    }

    /// Takes the site's number off the stack.
    fn leave_if_suspended(&mut self, target: Label) {
        self.output.extend(self.steps.test.clone()).push(Op::BrIf(target)).push(Plain::Drop);
    }

    pub(super) fn saves(&self) -> &Saves {
        self.saves.as_ref().expect("this version has a site")
    }

    /// Where a suspend goes from a site, and the number that it carries there.
    fn exit_from(&self, landing: Label) -> (Label, Plain<'static>) {
        let number = self.layout.numbers[&landing];
        let target = self.handlers.last().copied().unwrap_or(self.saves().block_for(number));
        (target, Plain::I32Const(number as i32))
    }

    /// A handler can learn what it has caught only by throwing that again.
    fn save_exception(&mut self, handler: &Handler) {
        let savers = self.steps.exceptions.as_ref().expect("a protocol that nests has them");
        let code = &mut self.output;
        if handler.tag.is_none() && !handler.is_rethrown {
            code.push(Op::call(savers.any));
            return;
        }
        let label = code.open(Construct::Try);
        code.push(Op::Rethrow(handler.label));
        for tag in handler.tag.map_or(0..savers.by_tag.len() as u32, |tag| tag..tag + 1) {
            code.push(Op::Catch(label, Some(tag))).push(Op::call(savers.by_tag[tag as usize]));
        }
        if handler.tag.is_none() {
            code.push(Op::Catch(label, None)).push(Op::call(savers.foreign));
        }
        code.push(Op::End(label));
    }
}
