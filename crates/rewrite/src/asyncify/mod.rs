//! The interface of Binaryen's Asyncify, as a protocol for [`crate::suspend`].
//!
//! A runtime calls `asyncify_start_unwind` with a *buffer*, and returns. Each function on the stack then
//! pushes its frame to that, the innermost first. To go on, the runtime calls `asyncify_start_rewind`, and
//! then the outermost function. That pops its frame and has the next one resumed, and so on up to the
//! function that started the unwind, which is called again and stops the rewind.
//!
//! 1. `options` reads the pass's arguments, and `lists` the names in them.
//! 2. `analysis` decides which functions to instrument, and how to treat each call.
//! 3. `interface` adds the state and the five exports, `buffer` the code that pushes and pops, and
//!    `resume` that which goes on to the next frame.
//! 4. `wrappers` adds the functions that stand between a caller and a callee that is not instrumented.
//!
//! The `report` says why.

mod analysis;
mod buffer;
mod interface;
mod lists;
mod names;
mod options;
mod report;
mod resume;
mod wrappers;

use anyhow::{Result, anyhow};
use wasmlower_wasm::{Body, Callee, Construct, Module, Op, Plain, Typing};

use self::analysis::{Analysis, Treatment};
use self::buffer::Buffer;
use self::interface::Interface;
use self::names::Names;
pub use self::options::Options;
pub use self::report::Report;
use self::wrappers::{Wrappers, is_better_repeated};
use crate::Progress;
use crate::exceptions::Wrapper;
use crate::suspend::{self, Entry, Exits, Obstacle, Rules, Steps};

/// `forwarders` are the wrappers that [`crate::exceptions`] has added, of which the user's lists know nothing.
pub fn run(
    module: &mut Module,
    options: &Options,
    forwarders: &[Wrapper],
    progress: Progress,
) -> Result<Report> {
    let (functions, typing) = (module.defined_functions(), Typing::of(module));
    let (names, mut warnings) = (Names::of(module, forwarders), Vec::new());
    let analysis = Analysis::of(module, options, &names, forwarders, &mut warnings)?;
    let interface = Interface::add(module, options)?;
    let (buffer, wrappers) = (Buffer::new(module, interface), Wrappers::default());
    let added_bytes = options.measures.then(Vec::new);
    let mut pass = Pass { analysis, names, typing, buffer, wrappers, added_bytes };
    for (done, function) in functions.clone().enumerate() {
        progress(done, functions.len());
        pass.rewrite(module, function).map_err(|obstacle| {
            anyhow!(
                "an unwind cannot pass through {}, {obstacle}; if none does, put it in asyncify-removelist",
                module.describe(function)
            )
        })?;
    }
    pass.buffer.finish(module)?;
    warnings.extend(pass.wrappers.warning());
    let (causes, added_bytes) = (pass.analysis.causes(), pass.added_bytes.unwrap_or_default());
    Ok(Report { warnings, names: pass.names, causes, added_bytes })
}

struct Pass {
    analysis: Analysis,
    names: Names,
    typing: Typing,
    buffer: Buffer,
    wrappers: Wrappers,
    /// For each instrumented function, if they are wanted.
    added_bytes: Option<Vec<(u32, usize)>>,
}

impl Pass {
    fn rewrite(&mut self, module: &mut Module, function: u32) -> Result<(), Obstacle> {
        let mut body = module.body(function);
        let has_tail_calls = self.wrap_calls(module, function, &mut body)?;
        if self.analysis.is_instrumented(function) {
            let before = self.added_bytes.is_some().then(|| body.size());
            body = self.instrument(module, function, body, has_tail_calls)?;
            if let Some((added, before)) = self.added_bytes.as_mut().zip(before) {
                added.push((function, body.size().saturating_sub(before)));
            }
        }
        module.replace_body(function, &body);
        Ok(())
    }

    /// Returns whether a tail call may unwind.
    fn wrap_calls(
        &mut self,
        module: &mut Module,
        function: u32,
        body: &mut Body,
    ) -> Result<bool, Obstacle> {
        let mut has_tail_calls = false;
        for at in 0..body.instructions.len() {
            let (before, [instruction, after @ ..]) = body.instructions.split_at_mut(at) else {
                break;
            };
            let is_tail = matches!(instruction.op, Op::TailCall(_));
            let (Op::Call(callee) | Op::TailCall(callee)) = &mut instruction.op else { continue };
            let treatment = self.analysis.treatment(function, *callee, is_tail);
            has_tail_calls |= is_tail && matches!(treatment, Treatment::Site | Treatment::Replay);
            let (wrappers, buffer, names) = (&mut self.wrappers, &mut self.buffer, &self.names);
            *callee = Callee::Direct(match treatment {
                Treatment::Keep | Treatment::Site => continue,
                Treatment::Guard => wrappers.guard(module, buffer, names, *callee),
                Treatment::Replay if is_tail => {
                    wrappers.replay_tail(module, buffer, names, &self.analysis, *callee)?
                }
                Treatment::Replay
                    if is_better_repeated(module.operands_of(*callee).len(), before, after) =>
                {
                    continue;
                }
                Treatment::Replay => wrappers.replay(module, buffer, names, *callee)?,
            });
        }
        Ok(has_tail_calls)
    }

    fn instrument(
        &mut self,
        module: &mut Module,
        function: u32,
        mut body: Body,
        has_tail_calls: bool,
    ) -> Result<Body, Obstacle> {
        // If a function has left no frame, a rewind that begins with it must go on to the next one.
        let begins_rewinds = self.analysis.is_called_from_outside(function);
        let treatment = |callee: Callee| self.analysis.treatment(function, callee, false);
        let rules = Rules {
            suspends: &|callee| {
                self.wrappers.is_replay(callee)
                    || matches!(treatment(callee), Treatment::Site | Treatment::Replay)
            },
            repeats: &|callee| treatment(callee) == Treatment::Replay,
            nests_callees: true,
            skips_last_calls: !begins_rewinds || has_tail_calls,
            flag: None,
        };
        let results = &mut self.buffer.results;
        let exits = suspend::prepare(module, &self.typing, results, (function, &body), &rules)?;
        let test = vec![Plain::GlobalGet(self.buffer.interface.state).into()];
        let Exits::Sites(mut prepared) = exits else {
            if begins_rewinds && (has_tail_calls || matches!(exits, Exits::LastCalls)) {
                let skip = self.skip_if(module, function, &mut body, test);
                body.instructions.splice(..0, skip.into_iter().map(Into::into));
            }
            return Ok(body);
        };
        let frame = self.buffer.frame(module, function, prepared.calls().len(), &prepared.live);
        let mut restore: Vec<Op> = Vec::new();
        if begins_rewinds && has_tail_calls {
            restore = self.skip_if(module, function, prepared.body(), frame.is_not_next);
        }
        restore.extend(frame.restore);
        let exceptions = prepared.has_handlers().then(|| self.buffer.exception_savers(module));
        let (save, resume_callee) = (frame.save, Some(self.buffer.resume_callee));
        let steps =
            Steps { test, save, restore, resume_callee, exceptions: exceptions.transpose()? };
        Ok(prepared.write(&steps, Entry::Either))
    }

    /// Code that, if the test holds, returns what the next frame's function does.
    fn skip_if(
        &mut self,
        module: &mut Module,
        function: u32,
        body: &mut Body,
        test: Vec<Op>,
    ) -> Vec<Op> {
        let (label, mut code) = (body.add_label(), test);
        code.push(Op::Open(label, Construct::If, wasm_encoder::BlockType::Empty));
        code.extend([Plain::I32Const(0).into(), Op::call(self.buffer.resume_callee)]);
        let results = self.buffer.results.globals_of(module, function);
        code.extend(results.into_iter().map(|global| Plain::GlobalGet(global).into()));
        code.extend([Plain::Return.into(), Op::End(label)]);
        code
    }
}
