//! Writes a function again, with the code that saves its frame and the code that resumes it.

use std::collections::HashMap;

use anyhow::Result;
use wasm_encoder::{BlockType, Function, InstructionSink, ValType};
use wasmparser::Operator;

use super::layout::{Label, Layout, Region};
use super::locals::{Locals, is_dropped, word_at};
use super::results::Results;
use super::runtime::Runtime;
use super::sites::{Obstacle, Plan, Site};
use crate::code::{Code, Instruction, push_zero};
use crate::module::{Module, Signature};

/// How a version of a function is entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Call,
    Resume,
    /// It tests which.
    Either,
}

pub(super) struct Rewriter<'a> {
    entry: Entry,
    /// In a version that is only resumed, where the code begins that precedes every site, until it is cut.
    dead_from: Option<usize>,
    code: &'a [Instruction<'a>],
    plan: &'a Plan,
    signature: &'a Signature,
    runtime: &'a Runtime,
    /// The function that stops the program for each obstacle.
    complaints: &'a HashMap<Obstacle, u32>,
    locals: Locals,
    output: Vec<u8>,
    /// The blocks that are open in the output, and the place of each among those.
    open: Vec<Label>,
    levels: HashMap<Label, usize>,
    /// The blocks that are open in the input.
    original: Vec<Label>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(
        code: &'a Code,
        plan: &'a Plan,
        signature: &'a Signature,
        runtime: &'a Runtime,
        complaints: &'a HashMap<Obstacle, u32>,
        entry: Entry,
    ) -> Self {
        let (code, (output, open, levels)) = (&code.instructions[..], Default::default());
        let (locals, original) = (Locals::new(plan, code), vec![Label::Function]);
        Self {
            entry,
            dead_from: None,
            code,
            plan,
            signature,
            runtime,
            complaints,
            locals,
            output,
            open,
            levels,
            original,
        }
    }

    /// Returns the new body. `number` is that by which the scheduler will resume the function.
    pub(super) fn run(
        mut self,
        number: u32,
        module: &mut Module,
        results: &mut Results,
    ) -> Result<Vec<u8>> {
        let mut layout = Layout::of(self.code, &self.plan.sites);
        if self.entry == Entry::Call {
            layout = Layout { labels: layout.labels, ..Layout::default() };
        }
        self.opened(Label::Function);
        if !self.plan.sites.is_empty() {
            self.sink().block(BlockType::Empty);
            self.opened(Label::Save);
        }
        if !self.plan.sites.is_empty() && self.entry != Entry::Call {
            self.open_blocks(&layout.function);
            self.resume(&layout, module, results);
        }
        self.copy_body(&layout)?;
        if !self.plan.sites.is_empty() {
            self.sink().return_();
            self.end();
            self.save(number);
        }
        self.end();

        let mut body = Function::new_with_locals_types(
            self.locals.types[self.signature.parameters.len()..].iter().copied(),
        );
        body.raw(self.output);
        Ok(body.into_raw_body())
    }

    fn copy_body(&mut self, layout: &Layout) -> Result<()> {
        let (code, plan) = (self.code, self.plan);
        let sites: HashMap<usize, &Site> = plan.sites.iter().map(|site| (site.at, site)).collect();
        let checks: HashMap<usize, usize> =
            plan.sites.iter().filter_map(|site| Some((site.check?, site.at))).collect();
        let refused: HashMap<usize, Obstacle> = plan.refused.iter().copied().collect();

        let mut places = 0..code.len() - 1;
        while let Some(at) = places.next() {
            if let Some(site) = sites.get(&at) {
                self.output.extend(code[at].bytes);
                if is_dropped(site, code) {
                    places.next();
                    self.sink().drop();
                }
                self.land(site, layout);
            } else if let Some(site) = checks.get(&at) {
                self.extend_check(at, layout.labels[site]);
            } else if let Some(obstacle) = refused.get(&at) {
                self.refuse(&code[at], *obstacle);
            } else if plan.sites.is_empty() {
                self.output.extend(code[at].bytes);
            } else {
                self.copy(at, layout)?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, at: usize, layout: &Layout) -> Result<()> {
        let instruction = &self.code[at];
        match instruction.operator {
            Operator::Block { .. } | Operator::If { .. } | Operator::Loop { .. } => {
                let region = layout.loops.get(&at);
                self.original.push(Label::Own(at));
                if region.is_some() {
                    self.end_landing();
                }
                if !layout.moved.contains(&at) {
                    self.output.extend(instruction.bytes);
                    self.opened(Label::Own(at));
                }
                if let Some(region) = region {
                    self.open_blocks(region);
                    let label = self.locals.label;
                    self.sink().local_get(label);
                    self.open_test();
                    self.dispatch(region, layout);
                    self.end();
                }
            }
            Operator::End => {
                self.original.pop();
                self.end();
            }
            Operator::Br { relative_depth } => {
                let depth = self.redirect(relative_depth);
                self.sink().br(depth);
            }
            Operator::BrIf { relative_depth } => {
                let depth = self.redirect(relative_depth);
                self.sink().br_if(depth);
            }
            Operator::BrTable { ref targets } => {
                let depths: Vec<u32> = targets
                    .targets()
                    .map(|depth| Ok(self.redirect(depth?)))
                    .collect::<Result<_>>()?;
                let default = self.redirect(targets.default());
                self.sink().br_table(depths, default);
            }
            _ => self.output.extend(instruction.bytes),
        }
        Ok(())
    }

    /// Ends the block of a site whose call has just been written. The operand stack must be empty there.
    fn land(&mut self, site: &Site, layout: &Layout) {
        let stack = self.locals.of_stack(site, self.code);
        stack.iter().rev().for_each(|&local| _ = self.sink().local_set(local));
        if site.check.is_none() {
            self.test_for_suspend(layout.labels[&site.at]);
        }
        if self.entry != Entry::Call {
            self.end_landing();
        }
        stack.iter().for_each(|&local| _ = self.sink().local_get(local));
    }

    /// Writes the branch of a check, with the test for a suspend on the side where `unwinding` is set.
    fn extend_check(&mut self, at: usize, label: u32) {
        let Operator::BrIf { relative_depth } = self.code[at].operator else {
            unreachable!("a check ends so")
        };
        if self.code[at - 1].operator == Operator::I32Eqz {
            let depth = self.redirect(relative_depth);
            self.sink().br_if(depth);
            self.test_for_suspend(label);
        } else {
            self.open_test();
            self.test_for_suspend(label);
            let depth = self.redirect(relative_depth);
            self.sink().br(depth);
            self.end();
        }
    }

    fn test_for_suspend(&mut self, label: u32) {
        let (scratch, frame, save) =
            (self.locals.scratch, self.runtime.frame, self.depth_of(Label::Save));
        if self.plan.sites.len() > 1 || label != 0 {
            self.sink().i32_const(label as i32).local_set(scratch);
        }
        self.sink().global_get(frame).br_if(save);
    }

    fn refuse(&mut self, call: &Instruction, obstacle: Obstacle) {
        let (frame, complaint) = (self.runtime.frame, self.complaints[&obstacle]);
        self.output.extend(call.bytes);
        self.sink().global_get(frame).if_(BlockType::Empty).call(complaint).end();
    }

    fn resume(&mut self, layout: &Layout, module: &mut Module, results: &mut Results) {
        if self.entry == Entry::Either {
            let frame = self.runtime.frame;
            self.sink().global_get(frame);
            self.open_test();
        }
        self.restore(module, results);
        self.dispatch(&layout.function, layout);
        match self.entry {
            Entry::Either => self.end(),
            _ => self.dead_from = Some(self.output.len()),
        }
    }

    fn restore(&mut self, module: &mut Module, results: &mut Results) {
        let (frame, label) = (self.runtime.frame, self.locals.label);
        let mut sink = InstructionSink::new(&mut self.output);
        for (local, ty, place) in self.locals.frame().0 {
            sink.global_get(frame);
            match ty {
                ValType::I64 => sink.i64_load(place),
                ValType::F32 => sink.f32_load(place),
                ValType::F64 => sink.f64_load(place),
                ValType::V128 => sink.v128_load(place),
                _ => sink.i32_load(place),
            };
            sink.local_set(local);
        }
        for &(slot, local) in &self.locals.results {
            sink.global_get(results.global(slot, module)).local_set(local);
        }
        sink.global_get(frame).i32_load(word_at(0)).local_set(label);
        sink.i32_const(0).global_set(frame);
    }

    /// Sends a resume on from the top of `region`.
    fn dispatch(&mut self, region: &Region, layout: &Layout) {
        let label = self.locals.label;
        for (index, opening) in region.loops.iter().enumerate().rev() {
            let (first, depth) =
                (layout.loops[opening].first_label, self.depth_of(Label::BeforeLoop(*opening)));
            if index == 0 && region.sites.is_empty() {
                self.sink().br(depth);
            } else {
                self.sink().local_get(label).i32_const(first as i32).i32_ge_u().br_if(depth);
            }
        }
        let mut depths: Vec<u32> =
            region.sites.iter().map(|&at| self.depth_of(Label::AfterSite(at))).collect();
        if let Some(last) = depths.pop() {
            let mut sink = self.sink();
            if !depths.is_empty() {
                sink.local_get(label);
            }
            if !depths.is_empty() && region.first_label != 0 {
                sink.i32_const(region.first_label as i32).i32_sub();
            }
            if !layout.loops.is_empty() {
                sink.i32_const(0).local_set(label);
            }
            if depths.is_empty() {
                sink.br(last)
            } else {
                sink.br_table(depths, last)
            };
        }
    }

    fn save(&mut self, number: u32) {
        let (scratch, (places, size)) = (self.locals.scratch, self.locals.frame());
        let mut sink = InstructionSink::new(&mut self.output);
        sink.local_get(scratch).i32_const(size as i32).i32_const(number as i32);
        sink.call(self.runtime.save_frame).local_set(scratch);
        for (local, ty, place) in places {
            sink.local_get(scratch).local_get(local);
            match ty {
                ValType::I64 => sink.i64_store(place),
                ValType::F32 => sink.f32_store(place),
                ValType::F64 => sink.f64_store(place),
                ValType::V128 => sink.v128_store(place),
                _ => sink.i32_store(place),
            };
        }
        self.signature.results.iter().for_each(|&ty| push_zero(&mut sink, ty));
    }

    fn open_blocks(&mut self, region: &Region) {
        for &label in region.blocks.iter().rev() {
            match label {
                Label::Own(at) => self.output.extend(self.code[at].bytes),
                _ => _ = self.sink().block(BlockType::Empty),
            }
            self.opened(label);
        }
    }

    fn open_test(&mut self) {
        self.sink().if_(BlockType::Empty);
        self.opened(Label::Test);
    }

    fn opened(&mut self, label: Label) {
        self.levels.insert(label, self.open.len());
        self.open.push(label);
    }

    fn end(&mut self) {
        self.open.pop();
        self.sink().end();
    }

    /// Ends a block that a resume branches to.
    fn end_landing(&mut self) {
        self.output.truncate(self.dead_from.take().unwrap_or(usize::MAX));
        self.end();
    }

    fn depth_of(&self, label: Label) -> u32 {
        (self.open.len() - 1 - self.levels[&label]) as u32
    }

    /// The depth in the output of the block that has this depth in the input.
    fn redirect(&self, depth: u32) -> u32 {
        self.depth_of(self.original[self.original.len() - 1 - depth as usize])
    }

    fn sink(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.output)
    }
}
