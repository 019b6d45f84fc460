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

use std::collections::{BTreeSet, HashMap, HashSet};

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::{Join, MOST_CASES, zero};
use wasmlower_wasm::{Body, Construct, Instruction, Label, Op, Plain};

use super::layout::{Layout, Region};
use super::normalize::{Handler, Landing, Normal, Site, WORD};
use super::protocol::Steps;

/// How a version of a function is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Call,
    Resume,
    /// It tests which.
    Either,
}

pub(super) struct Rewriter<'a> {
    normal: &'a Normal,
    layout: &'a Layout,
    steps: &'a Steps,
    entry: Entry,
    output: Body,
    /// Of sites and of inner regions.
    landings: HashSet<Label>,
    /// The block after which the frame is saved.
    save: Join,
    /// The blocks after which the exceptions of the open handlers are saved.
    handlers: Vec<Label>,
    /// A local. On the way through regions to a landing it has that site's number, and otherwise 0.
    site: u32,
    /// Has that number once `site` is 0 again.
    spare: Option<u32>,
    /// Whether this version is only resumed, and no landing has come yet.
    is_dead: bool,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        normal: &'a Normal,
        layout: &'a Layout,
        steps: &'a Steps,
        entry: Entry,
    ) -> Self {
        let mut output = normal.body.blank();
        let landings = normal.sites.keys().chain(normal.entrances.values()).copied().collect();
        // The number 0 may have no site.
        let save = Join::open(&mut output, normal.sites.len() + 1, WORD);
        let (site, is_dead) = (output.add_local(ValType::I32), entry == Entry::Resume);
        let (handlers, spare) = Default::default();
        Self {
            normal,
            layout,
            steps,
            entry,
            output,
            landings,
            save,
            handlers,
            site,
            spare,
            is_dead,
        }
    }

    pub(super) fn run(mut self, results: &[ValType]) -> Body {
        let (end, code) = self.normal.body.instructions.split_last().expect("it has an end");
        self.enter(Label::FUNCTION);
        let checks: HashMap<usize, (Label, bool)> = (self.normal.sites.iter())
            .filter_map(|(&landing, site)| {
                site.check.map(|(at, is_inverted)| (at, (landing, is_inverted)))
            })
            .collect();
        let repeated: HashMap<usize, Label> = (self.normal.sites.iter())
            .filter_map(|(&label, site)| match site.landing {
                Landing::BeforeCall(at) => Some((at, label)),
                _ => None,
            })
            .collect();
        for (at, instruction) in code.iter().enumerate() {
            match checks.get(&at) {
                Some(&(landing, is_inverted)) => {
                    self.extend_check(instruction, landing, is_inverted);
                }
                None => self.copy(instruction),
            }
            if let Some(&landing) = repeated.get(&at) {
                self.test_for_suspend(landing);
            }
        }
        let returns = self.output.falls_through();
        self.save.close(self.output.extend(returns.then_some(Plain::Return)));
        self.output.extend(self.steps.save.clone());
        self.output.extend(results.iter().copied().map(zero)).push(end.clone());
        self.output
    }

    fn copy(&mut self, instruction: &Instruction) {
        let normal = self.normal;
        match instruction.op {
            Op::Plain(Plain::Nop) => {}
            Op::Open(label, ..) if normal.is_movable[label.index()] => {}
            Op::End(label) if self.landings.contains(&label) => self.land(label),
            Op::End(label) if normal.is_movable[label.index()] => {
                self.output.push(instruction.clone());
            }
            _ if self.is_dead => {}
            Op::Open(label, ..) if self.layout.regions.contains_key(&label) => {
                self.output.push(instruction.clone());
                self.handlers.extend(normal.handlers.contains_key(&label).then_some(label));
                self.enter(label);
            }
            Op::End(label) if self.handlers.last() == Some(&label) => {
                self.output.push(instruction.clone());
                self.handlers.pop();
                self.save_exception(&normal.handlers[&label]);
                self.output.push(Op::Br(self.save_block(0)));
            }
            _ => _ = self.output.push(instruction.clone()),
        }
    }

    fn land(&mut self, landing: Label) {
        let (end, was_dead) =
            ((self.entry != Entry::Call).then_some(Op::End(landing)), self.is_dead);
        self.is_dead = false;
        let (has_number, check) = match self.normal.sites.get(&landing) {
            Some(Site { landing: Landing::WithResult, check, .. }) => (false, check),
            Some(Site { landing: Landing::WithTemporaries(_), check, .. }) => {
                (end.is_some(), check)
            }
            _ => {
                self.output.extend(end);
                return;
            }
        };
        let number = Plain::I32Const(self.layout.numbers[&landing] as i32);
        self.output.extend((has_number && !was_dead).then_some(number)).extend(end);
        match (check, has_number) {
            (None, true) => self.leave_if_suspended(landing),
            (None, false) => self.test_for_suspend(landing),
            (Some(_), true) => _ = self.output.push(Plain::Drop),
            (Some(_), false) => {}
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
        self.output.push(Plain::I32Const(self.layout.numbers[&landing] as i32));
        self.leave_if_suspended(landing);
    }

    /// Takes the site's number off the stack.
    fn leave_if_suspended(&mut self, landing: Label) {
        let target = self.save_block(self.layout.numbers[&landing]);
        self.output.extend(self.steps.test.clone()).push(Op::BrIf(target)).push(Plain::Drop);
    }

    fn save_block(&self, number: u32) -> Label {
        self.handlers.last().copied().unwrap_or_else(|| self.save.target(number as usize))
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

    /// Writes the top of a region.
    fn enter(&mut self, label: Label) {
        let region = &self.layout.regions[&label];
        for &(block, ty) in region.blocks.iter().rev() {
            if self.entry != Entry::Call || !self.landings.contains(&block) {
                self.output.push(Op::Open(block, Construct::Block, ty));
            }
        }
        let (is_function, code) = (label == Label::FUNCTION, &mut self.output);
        let test = match self.entry {
            Entry::Call => return,
            _ if !is_function => Some(code.push(Plain::LocalGet(self.site)).open(Construct::If)),
            Entry::Either => Some(code.extend(self.steps.test.clone()).open(Construct::If)),
            Entry::Resume => None,
        };
        if is_function {
            code.extend(self.steps.restore.clone()).push(Plain::LocalSet(self.site));
        }
        self.dispatch(region);
        self.output.extend(test.map(Op::End));
    }

    /// Sends a resume on from the top of `region`.
    fn dispatch(&mut self, region: &Region) {
        let first_of = |label: Label| self.layout.regions[&label].first_number;
        let has_own = !region.sites.is_empty() || !region.repeats.is_empty();
        if let Some(handler) = region.first_handler {
            let has_others = has_own || !region.inner.is_empty();
            let test = has_others.then(|| self.is_at_least(first_of(handler)).open(Construct::If));
            self.output.push(Plain::I32Const(0)).extend(self.steps.resume_callee.map(Op::call));
            self.output.push(Plain::Unreachable).extend(test.map(Op::End));
        }
        for (index, &inner) in region.inner.iter().enumerate().rev() {
            let landing = self.normal.entrances[&inner];
            if index == 0 && !has_own {
                self.output.push(Op::Br(landing));
            } else {
                self.is_at_least(first_of(inner)).push(Op::BrIf(landing));
            }
        }
        let groups = region.sites.chunks(MOST_CASES).chain(region.repeats.chunks(MOST_CASES));
        for landings in groups.rev() {
            let first = self.layout.numbers[&landings[0]];
            let is_lowest = first == region.first_number;
            let test = (!is_lowest).then(|| self.is_at_least(first).open(Construct::If));
            self.branch_to_one_of(landings, first, region.is_in_try);
            self.output.extend(test.map(Op::End));
        }
    }

    /// `first` is the number of the first of these sites.
    fn branch_to_one_of(&mut self, landings: &[Label], first: u32, is_in_try: bool) {
        let (mut number, clear) = (self.site, [Plain::I32Const(0), Plain::LocalSet(self.site)]);
        let is_repeated = matches!(self.normal.sites[&landings[0]].landing, Landing::BeforeCall(_));
        // If the callee throws, the function goes on from a handler.
        let clears_first = is_in_try && !is_repeated;
        if let Some(resume_callee) = self.steps.resume_callee.filter(|_| !is_repeated) {
            self.push_site();
            if clears_first {
                if landings.len() > 1 {
                    number = *self.spare.get_or_insert_with(|| self.output.add_local(ValType::I32));
                    self.output.push(Plain::LocalTee(number));
                }
                self.output.extend(clear.clone());
            }
            self.output.push(Op::call(resume_callee));
        } else if !is_repeated {
            self.output.push(Plain::GlobalGet(self.normal.word_global));
        }
        let results =
            landings.iter().filter_map(|landing| match &self.normal.sites[landing].landing {
                Landing::WithTemporaries(locals) => Some(locals),
                _ => None,
            });
        for local in BTreeSet::from_iter(results.flatten()) {
            let global = self.normal.result_globals[local];
            self.output.push(Plain::GlobalGet(global)).push(Plain::LocalSet(*local));
        }
        let code = &mut self.output;
        if landings.len() > 1 {
            code.push(Plain::LocalGet(number));
            if first != 0 {
                code.push(Plain::I32Const(first as i32)).push(Plain::I32Sub);
            }
        }
        if !clears_first && !self.normal.entrances.is_empty() {
            code.extend(clear);
        }
        code.push(if let [only] = *landings { Op::Br(only) } else { Op::BrTable(landings.into()) });
    }

    fn is_at_least(&mut self, number: u32) -> &mut Body {
        self.push_site();
        self.output.push(Plain::I32Const(number as i32)).push(Plain::I32GeU)
    }

    fn push_site(&mut self) {
        match self.output.instructions.last_mut().map(|last| &mut last.op) {
            Some(op @ &mut Op::Plain(Plain::LocalSet(local))) if local == self.site => {
                *op = Plain::LocalTee(local).into();
            }
            _ => _ = self.output.push(Plain::LocalGet(self.site)),
        }
    }
}
