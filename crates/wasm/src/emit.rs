//! Turns a [`Body`] into code, and records where each instruction of the input went.
//!
//! Each index takes as few bytes as it can, where an object leaves five for the linker.

use std::borrow::Cow;
use std::ops::Range;

use wasm_encoder::{Catch, Function};

use crate::body::{Body, Clause, Construct, Label, Op, Plain, ReferenceTest};
use crate::code::{Code, Run};

struct Emitter {
    /// How many constructs are open inside the function, and how many were once each label had opened.
    open: u32,
    levels: Vec<u32>,
}

impl Body {
    /// In bytes.
    pub fn size(&self) -> usize {
        emit(self).bytes.len()
    }
}

pub(crate) fn emit(body: &Body) -> Code<'static> {
    let mut function =
        Function::new_with_locals_types(body.locals[body.parameters..].iter().copied());
    let mut emitter = Emitter { open: 0, levels: vec![0; body.label_count()] };
    let mut runs: Vec<Run> = Vec::new();
    for instruction in &body.instructions {
        let start = function.byte_len() as u32;
        function.instruction(&emitter.encodable(&instruction.op));
        if let Some(origin) = instruction.origin {
            record(&mut runs, origin.start..origin.end, start..function.byte_len() as u32);
        }
    }
    runs.shrink_to_fit();
    Code::new(function.into_raw_body(), runs)
}

fn record(runs: &mut Vec<Run>, old: Range<u32>, new: Range<u32>) {
    assert!(runs.last().is_none_or(|last| last.old.end <= old.start), "origins must rise");
    match runs.last_mut() {
        Some(last)
            if (last.old.end, last.new.end) == (old.start, new.start)
                && last.old.len() == last.new.len() =>
        {
            (last.old.end, last.new.end) = (old.end, new.end);
        }
        _ => runs.push(Run { old, new }),
    }
}

impl Emitter {
    fn encodable<'a>(&mut self, op: &'a Op) -> Cow<'a, Plain<'static>> {
        Cow::Owned(match *op {
            Op::Plain(ref plain) => return Cow::Borrowed(plain),
            Op::Open(label, ref construct, ty) => {
                let opening = match construct {
                    Construct::Block => Plain::Block(ty),
                    Construct::Loop => Plain::Loop(ty),
                    Construct::If => Plain::If(ty),
                    Construct::Try => Plain::Try(ty),
                    Construct::TryTable(clauses) => {
                        Plain::TryTable(ty, clauses.iter().map(|c| self.catch(c)).collect())
                    }
                };
                self.open += 1;
                self.levels[label.index()] = self.open;
                opening
            }
            Op::Else(_) => Plain::Else,
            Op::Catch(_, tag) => tag.map_or(Plain::CatchAll, Plain::Catch),
            Op::End(label) => {
                self.close(label);
                Plain::End
            }
            Op::Delegate(label, target) => {
                self.close(label);
                Plain::Delegate(self.depth(target))
            }
            Op::Rethrow(label) => Plain::Rethrow(self.depth(label)),
            Op::Br(label) => Plain::Br(self.depth(label)),
            Op::BrIf(label) => Plain::BrIf(self.depth(label)),
            Op::BrTable(ref labels) => {
                let (&default, cases) = labels.split_last().expect("it has a default");
                Plain::BrTable(cases.iter().map(|&l| self.depth(l)).collect(), self.depth(default))
            }
            Op::BrOn(label, test) => branch_on(test, self.depth(label)),
            Op::Call(callee) => callee.call(),
            Op::TailCall(callee) => callee.tail_call(),
        })
    }

    fn close(&mut self, label: Label) {
        assert_eq!(self.depth(label), 0, "constructs must nest");
        self.open = self.open.saturating_sub(1);
    }

    fn depth(&self, label: Label) -> u32 {
        self.open - self.levels[label.index()]
    }

    fn catch(&self, clause: &Clause) -> Catch {
        let label = self.depth(clause.target);
        match (clause.tag, clause.passes_exception) {
            (Some(tag), false) => Catch::One { tag, label },
            (Some(tag), true) => Catch::OneRef { tag, label },
            (None, false) => Catch::All { label },
            (None, true) => Catch::AllRef { label },
        }
    }
}

fn branch_on(test: ReferenceTest, relative_depth: u32) -> Plain<'static> {
    match test {
        ReferenceTest::Null => Plain::BrOnNull(relative_depth),
        ReferenceTest::NonNull => Plain::BrOnNonNull(relative_depth),
        ReferenceTest::Cast { from, to } => {
            Plain::BrOnCast { relative_depth, from_ref_type: from, to_ref_type: to }
        }
        ReferenceTest::CastFail { from, to } => {
            Plain::BrOnCastFail { relative_depth, from_ref_type: from, to_ref_type: to }
        }
    }
}
