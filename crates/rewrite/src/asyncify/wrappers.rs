//! Functions that stand in for a call. Each takes that call's operands, and all such calls share it.

use std::collections::{HashMap, HashSet};

use wasm_encoder::ValType;
use wasmlower_wasm::{
    Body, Callee, Construct, Element, Instruction, Label, Module, Op, Plain, Signature,
};

use super::analysis::Analysis;
use super::buffer::{Buffer, stops};
use super::names::Names;
use crate::suspend::{Obstacle, check_results};

#[derive(Default)]
pub(super) struct Wrappers {
    guards: HashMap<Callee, u32>,
    replays: HashMap<Callee, u32>,
    is_replay: HashSet<u32>,
    tail_replays: HashMap<Callee, u32>,
    /// For each table, a function that tells whether a slot needs no replay, if that is known.
    slot_tests: HashMap<u32, Option<u32>>,
    /// Whether some indirect tail call always keeps a frame now.
    nests_tail_calls: bool,
}

impl Wrappers {
    /// Stops the program if the call changes the state. That need not be the normal one, as a runtime may
    /// call other functions while it unwinds.
    pub(super) fn guard(
        &mut self,
        module: &mut Module,
        buffer: &mut Buffer,
        names: &Names,
        callee: Callee,
    ) -> u32 {
        *self.guards.entry(callee).or_insert_with(|| {
            let (mut body, state) =
                (Body::new(&module.operands_of(callee)), Plain::GlobalGet(buffer.interface.state));
            let before = body.add_local(ValType::I32);
            body.extend([state.clone(), Plain::LocalSet(before)])
                .push_parameters()
                .push(Op::Call(callee));
            body.extend([state, Plain::LocalGet(before), Plain::I32Ne]);
            body.push_if([Op::call(buffer.stop(module, stops::LIST))]).end();
            let results = module.signature_of_callee(callee).results.clone();
            module.add_body(&name("guard", names, callee), &results, &body)
        })
    }

    /// Saves the operands if the call unwinds, so that a rewind can make it again.
    pub(super) fn replay(
        &mut self,
        module: &mut Module,
        buffer: &mut Buffer,
        names: &Names,
        callee: Callee,
    ) -> Result<u32, Obstacle> {
        if let Some(&known) = self.replays.get(&callee) {
            return Ok(known);
        }
        let results = module.signature_of_callee(callee).results.clone();
        check_results(&results)?;
        let signature = Signature { parameters: module.operands_of(callee), results };
        let state = Plain::GlobalGet(buffer.interface.state);
        let call = |body: &mut Body, save: &[Op]| {
            body.push(Op::Call(callee)).push(state.clone()).push_if(save.iter().cloned());
        };
        let save =
            buffer.record(module, &name("replay", names, callee), signature.clone(), call)?;
        let mut body = Body::new(&signature.parameters);
        call(body.push_parameters(), &save);
        let wrapper = module.add_body(&name("call", names, callee), &signature.results, body.end());
        self.replays.insert(callee, wrapper);
        self.is_replay.insert(wrapper);
        Ok(wrapper)
    }

    /// A replay keeps a frame, and a loop of tail calls must not. So a call of one of the module's own
    /// functions goes round it.
    pub(super) fn replay_tail(
        &mut self,
        module: &mut Module,
        buffer: &mut Buffer,
        names: &Names,
        analysis: &Analysis,
        callee: Callee,
    ) -> Result<u32, Obstacle> {
        let replay = self.replay(module, buffer, names, callee)?;
        let test = match callee {
            Callee::Direct(_) => return Ok(replay),
            Callee::Indirect { table, .. } => *self
                .slot_tests
                .entry(table)
                .or_insert_with(|| add_slot_test(module, analysis, table)),
            Callee::Reference { .. } => None,
        };
        self.nests_tail_calls |= test.is_none();
        let Some(test) = test else { return Ok(replay) };
        Ok(*self.tail_replays.entry(callee).or_insert_with(|| {
            let mut body = Body::new(&module.operands_of(callee));
            let slot = Plain::LocalGet(body.parameters as u32 - 1);
            let is_own = body.push(slot).push(Op::call(test)).open(Construct::If);
            body.push_parameters().push(Op::TailCall(callee)).push(Op::End(is_own));
            body.push_parameters().push(Op::TailCall(Callee::Direct(replay))).end();
            module.add_body_of_type(
                &name("tail_call", names, callee),
                module.type_of(replay),
                &body,
            )
        }))
    }

    pub(super) fn is_replay(&self, callee: Callee) -> bool {
        matches!(callee, Callee::Direct(function) if self.is_replay.contains(&function))
    }

    pub(super) fn warning(&self) -> Option<String> {
        self.nests_tail_calls.then(|| {
            "some indirect tail calls now use stack, as their callees are not known to be the module's own".into()
        })
    }
}

/// Whether a caller should make its call again itself, with no replay. It must then spill each operand that it has
/// computed, where a replay would save a second copy of each local. A last call would cost it a frame.
pub(super) fn is_better_repeated(
    operands: usize,
    before: &[Instruction],
    after: &[Instruction],
) -> bool {
    use Plain::*;
    let (mut locals, mut constants, mut seen) = (0, 0, 0);
    // How many values the operand that is being passed over still takes.
    let mut inputs: usize = 0;
    for instruction in before.iter().rev() {
        let Op::Plain(plain) = &instruction.op else { break };
        let taken = match plain {
            _ if seen == operands && inputs == 0 => break,
            LocalGet(_) | GlobalGet(_) | I32Const(_) | I64Const(_) => 0,
            I32Load(_) | I64Load(_) | I32WrapI64 => 1,
            I32Add | I32Sub | I32Shl | I64Add | I64Sub | I64Shl => 2,
            _ => break,
        };
        if inputs == 0 {
            seen += 1;
            locals += usize::from(matches!(plain, LocalGet(_)));
            constants += usize::from(matches!(plain, I32Const(_) | I64Const(_)));
        }
        inputs = inputs.saturating_sub(1) + taken;
    }
    let computed = operands - locals - constants;
    computed < locals.max(1) && !matches!(after[0].op, Op::End(Label::FUNCTION) | Op::Plain(Return))
}

/// `None` if the module's code changes the table.
fn add_slot_test(module: &mut Module, analysis: &Analysis, table: u32) -> Option<u32> {
    use Plain::*;
    if module.tables_used_by_code().any(|used| used == table) {
        return None;
    }
    let ty = module.tables()[table as usize].index_type();
    let is_own =
        |element: &Element| element.function().is_some_and(|f| analysis.needs_no_replay(f));
    let mut body = Body::new(&[ty]);
    // A later segment overwrites an earlier one.
    for segment in module.segments().iter().rev().filter(|segment| segment.table == Some(table)) {
        let mut end: usize = 0;
        for run in segment.elements.chunk_by(|a, b| is_own(a) == is_own(b)) {
            end += run.len();
            body.push(LocalGet(0)).extend(segment.offset.clone()).extend(match ty {
                ValType::I64 => [I64Sub, I64Const(end as i64), I64LtU],
                _ => [I32Sub, I32Const(end as i32), I32LtU],
            });
            body.push_if([I32Const(is_own(&run[0]).into()), Return]);
        }
    }
    Some(module.add_body("asyncify.is_own_slot", &[ValType::I32], body.push(I32Const(0)).end()))
}

fn name(kind: &str, names: &Names, callee: Callee) -> String {
    match callee {
        Callee::Direct(function) => format!("asyncify.{kind} {}", names.get(function)),
        _ => format!("asyncify.{kind} indirectly"),
    }
}
