//! Rewrites the `try`s, throws and calls of one function.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use wasm_encoder::BlockType;
use wasmlower_wasm::snippets::{Join, zero};
use wasmlower_wasm::types::has_zero;
use wasmlower_wasm::{
    Body, Clause, Construct, Label, Module, Op, Outline, Plain, Reach, Signature, Typing,
};

use super::host::Edge;
use super::state::State;
use super::values::{Values, get, set};

pub(super) struct Context<'a> {
    pub(super) typing: &'a Typing,
    /// The calls that may throw.
    pub(super) throws: &'a Reach,
    pub(super) state: &'a mut State,
    pub(super) edge: &'a mut Edge,
}

/// A block after which an exception is sent to its handler, or out of the function.
struct Dispatch {
    blocks: Join,
    branches: usize,
}

struct Lowering<'a, 'm> {
    module: &'a mut Module<'m>,
    context: Context<'a>,
    input: &'a Body,
    outline: Outline,
    output: Body,
    values: Values,
    /// By the labels of the `try`s whose bodies are open, and of the function.
    dispatches: HashMap<Label, Dispatch>,
    /// For each open construct, which of those sees the exceptions in it.
    catchers: Vec<Label>,
    /// The legacy `try`s that have a `rethrow`, and once it is caught, the locals with their exception.
    rethrown: HashSet<Label>,
    caught: HashMap<Label, Vec<u32>>,
    /// For a legacy `try` in a handler for one tag, the block that the other tags leave.
    arms: HashMap<Label, Option<Label>>,
}

/// Returns a warning, if there is one.
pub(super) fn lower(
    module: &mut Module,
    function: u32,
    context: Context,
) -> Result<Option<&'static str>> {
    let input = module.body(function);
    let mut stack = context.typing.stack(module, function);
    let (outline, mut takes_exception) = (Outline::of(&input), Vec::new());
    for at in 0..input.instructions.len() {
        let has_operand = !outline.is_dead(at) && stack.height() > stack.floor();
        takes_exception
            .push(has_operand && stack.is_exception(stack.height() - 1) && stack.operands() > 0);
        stack.step();
    }
    let results = context.state.expanded(&module.signature_of(function).results);
    let rethrown = input.instructions.iter().filter_map(|instruction| match instruction.op {
        Op::Rethrow(label) => Some(label),
        _ => None,
    });
    let (values, output) = Values::new(&input, context.state);
    let (dispatches, caught, arms) = Default::default();
    let (catchers, rethrown) = (vec![Label::FUNCTION; input.label_count()], rethrown.collect());
    let may_throw = context.throws.has(function);
    let mut lowering = Lowering {
        module,
        context,
        input: &input,
        outline,
        output,
        values,
        dispatches,
        catchers,
        rethrown,
        caught,
        arms,
    };

    lowering.open_dispatch(Label::FUNCTION, 0..input.instructions.len(), BlockType::Empty);
    let (end, code) = input.instructions.split_last().expect("it has an end");
    for (at, instruction) in code.iter().enumerate() {
        if !lowering.outline.is_dead(at) {
            let first = lowering.output.instructions.len();
            lowering.lower(at, takes_exception[at])?;
            lowering.output.instructions[first].origin = instruction.origin;
        }
    }
    let (is_left, can_return) = (
        lowering.close_dispatch(Label::FUNCTION, Plain::Return.into()),
        results.iter().copied().all(has_zero),
    );
    let mut output = lowering.output;
    match (is_left, can_return) {
        (true, true) => _ = output.extend(results.into_iter().map(zero)),
        (true, false) => _ = output.push(Plain::Unreachable),
        (false, _) => {}
    }
    module.replace_body(function, output.push(end.clone()));
    let warning =
        "must return a reference that is not null, so an exception that leaves it will trap";
    Ok((may_throw && is_left && !can_return).then_some(warning))
}

impl Lowering<'_, '_> {
    fn lower(&mut self, at: usize, takes_exception: bool) -> Result<()> {
        let (op, catcher) =
            (&self.input.instructions[at].op, self.catchers[self.outline.scope(at).index()]);
        match *op {
            Op::Open(label, ref construct, ty) => self.open(at, label, construct, ty),
            Op::Catch(label, tag) => self.begin_handler(label, tag),
            Op::End(label) | Op::Delegate(label, _) => self.close(label, op),
            Op::Plain(Plain::Throw(tag)) => {
                self.output.push(self.context.state.throw(self.module, tag));
                self.leave_to(catcher);
            }
            Op::Plain(Plain::ThrowRef) | Op::Rethrow(_) => {
                if let Op::Rethrow(label) = op {
                    self.output.extend(get(&self.caught[label], Plain::LocalGet));
                }
                self.output.push(self.context.state.rethrow(self.module));
                self.leave_to(catcher);
            }
            Op::Call(callee) | Op::TailCall(callee) => {
                let may_throw = self.context.throws.has_callee(callee);
                if may_throw {
                    self.output.extend(self.context.edge.announce(self.module, callee)?);
                }
                self.output.push(op.clone());
                if may_throw && !op.is_terminator() && !self.only_returns(at + 1, catcher) {
                    let target = self.target(catcher);
                    self.output
                        .push(Plain::GlobalGet(self.context.state.thrown))
                        .push(Op::BrIf(target));
                }
            }
            Op::Else(_) => _ = self.output.push(op.clone()),
            _ => self.values.lower(
                op.clone(),
                takes_exception,
                self.context.state,
                &mut self.output,
            )?,
        }
        Ok(())
    }

    fn only_returns(&self, at: usize, catcher: Label) -> bool {
        let next = &self.input.instructions[at].op;
        catcher == Label::FUNCTION
            && matches!(next, Op::Plain(Plain::Return) | Op::End(Label::FUNCTION))
    }

    fn open(&mut self, at: usize, label: Label, construct: &Construct, ty: BlockType) {
        let Signature { parameters, results } = self.module.signature_of_block(ty);
        let state = &self.context.state;
        // A type with an index is changed where it is defined.
        let ty = match ty {
            BlockType::Result(_) => self.module.add_block_type(state.expanded(&results)),
            _ => ty,
        };
        self.catchers[label.index()] = self.catcher_around(label);
        if !self.input.instructions[at].op.opens_try() {
            self.output.push(Op::Open(label, construct.clone(), ty));
            return;
        }
        let takes = Signature { parameters: state.expanded(&parameters), results: Vec::new() };
        let takes = match parameters[..] {
            [] => BlockType::Empty,
            _ => BlockType::FunctionType(self.module.add_type(takes)),
        };
        self.output.push(Op::Open(label, Construct::Block, ty));
        self.open_dispatch(label, at..self.outline.extent(label).end, takes);
        self.catchers[label.index()] = label;
    }

    fn catcher_around(&self, label: Label) -> Label {
        self.catchers[self.outline.extent(label).parent.index()]
    }

    fn begin_handler(&mut self, label: Label, tag: Option<u32>) {
        self.end_arm(label);
        self.catchers[label.index()] = self.catcher_around(label);
        let (state, code) = (&*self.context.state, &mut self.output);
        let test = tag.map(|tag| code.extend(is_thrown(state, tag)).open(Construct::If));
        if self.rethrown.contains(&label) {
            let add_locals = || state.types().iter().map(|&ty| code.add_local(ty)).collect();
            let locals = self.caught.entry(label).or_insert_with(add_locals);
            code.extend(state.get()).extend(set(locals, Plain::LocalSet));
        }
        code.extend(tag.map(|tag| state.payload(self.module, tag)).unwrap_or_default())
            .extend(state.clear());
        self.arms.insert(label, test);
    }

    /// Ends the body of a `try`, or a handler for one tag. What follows runs with an exception in flight.
    fn end_arm(&mut self, label: Label) {
        match self.arms.remove(&label).flatten() {
            Some(test) => {
                _ = self.output.extend(self.unless_dead(Op::Br(label))).push(Op::End(test));
            }
            None => _ = self.close_dispatch(label, Op::Br(label)),
        }
    }

    fn close(&mut self, label: Label, end: &Op) {
        // After `catch_all`, nothing is left to dispatch.
        if self.dispatches.contains_key(&label)
            || self.arms.get(&label).is_some_and(Option::is_some)
        {
            self.end_arm(label);
            let opening =
                self.outline.extent(label).opening.map(|at| &self.input.instructions[at].op);
            let clauses: &[Clause] = match opening {
                Some(Op::Open(_, Construct::TryTable(clauses), _)) => clauses,
                _ => &[],
            };
            if !clauses.iter().any(|clause| self.dispatch_to(clause)) {
                self.leave_to(match *end {
                    Op::Delegate(_, target) => self.catchers[target.index()],
                    _ => self.catcher_around(label),
                });
            }
        }
        self.output.push(Op::End(label));
    }

    /// Returns whether the clause catches all.
    fn dispatch_to(&mut self, &Clause { tag, passes_exception, target }: &Clause) -> bool {
        let (state, code) = (&mut *self.context.state, &mut self.output);
        let test = tag.map(|tag| code.extend(is_thrown(state, tag)).open(Construct::If));
        code.extend(tag.map(|tag| state.payload(self.module, tag)).unwrap_or_default());
        if passes_exception {
            code.push(state.take(self.module))
        } else {
            code.extend(state.clear())
        };
        code.push(Op::Br(target)).extend(test.map(Op::End));
        tag.is_none()
    }

    /// The code at these indices may branch to it. Each instruction does so at most once.
    fn open_dispatch(&mut self, label: Label, code: std::ops::Range<usize>, ty: BlockType) {
        let blocks = Join::open(&mut self.output, code.len(), ty);
        self.dispatches.insert(label, Dispatch { blocks, branches: 0 });
    }

    /// `exit` takes ordinary control past it. The function's is left out if nothing branches to it, and then
    /// this returns false.
    fn close_dispatch(&mut self, label: Label, exit: Op) -> bool {
        let Dispatch { blocks, branches } = self.dispatches.remove(&label).expect("it is open");
        if label == Label::FUNCTION && branches == 0 {
            self.output.instructions.drain(..blocks.count());
            return false;
        }
        let exit = self.unless_dead(exit);
        blocks.close(self.output.extend(exit));
        true
    }

    fn unless_dead(&self, op: Op) -> Option<Op> {
        self.output.falls_through().then_some(op)
    }

    fn leave_to(&mut self, catcher: Label) {
        let target = self.target(catcher);
        self.output.push(Op::Br(target));
    }

    fn target(&mut self, catcher: Label) -> Label {
        let dispatch = self.dispatches.get_mut(&catcher).expect("it is open");
        dispatch.branches += 1;
        dispatch.blocks.target(dispatch.branches - 1)
    }
}

fn is_thrown(state: &State, tag: u32) -> [Plain<'static>; 3] {
    [Plain::GlobalGet(state.thrown), Plain::I32Const(tag as i32 + 1), Plain::I32Eq]
}
