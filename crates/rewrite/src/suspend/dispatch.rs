//! The code at the top of each region, which sends a resume on to its landing.

use std::collections::BTreeSet;

use wasm_encoder::ValType;
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::{Body, Construct, Label, Op, Plain};

use super::layout::Region;
use super::normalize::Landing;
use super::rewrite::{Entry, Rewriter};

impl Rewriter<'_> {
    /// Writes the top of a region.
    pub(super) fn enter(&mut self, label: Label) {
        let region = &self.layout.regions[&label];
        for &(block, ty) in region.blocks.iter().rev() {
            if self.entry != Entry::Call || !self.landings.contains(&block) {
                self.output.push(Op::Open(block, Construct::Block, ty));
                self.open_detour(block);
            }
        }
        if self.entry != Entry::Call {
            self.resume_at(label);
        }
        for &local in self.scratch.of(label) {
            let ty = self.output.locals[local as usize];
            self.output.push(zero(ty)).push(Plain::LocalSet(local));
        }
    }

    fn resume_at(&mut self, label: Label) {
        let (is_function, code) = (label == Label::FUNCTION, &mut self.output);
        let test = match self.entry {
            _ if !is_function => Some(code.push(Plain::LocalGet(self.site)).open(Construct::If)),
            Entry::Either => Some(code.extend(self.steps.test.clone()).open(Construct::If)),
            _ => None,
        };
        if is_function {
            code.extend(self.steps.restore.clone()).extend(self.scratch.set_aside());
            code.push(Plain::LocalSet(self.site));
        }
        code.extend(self.scratch.fetch(label));
        self.dispatch(&self.layout.regions[&label]);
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
        for landings in [&region.repeats, &region.sites].into_iter().filter(|own| !own.is_empty()) {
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
            if self.scratch.tests_first(landings[0]) {
                let save = self.saves().last;
                self.output.extend(self.steps.test.clone()).push(Op::BrIf(save));
            }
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
