//! Makes a module show what it does, and have events in all kinds of places.
//!
//! The global `hash` takes in each probe that runs and each result of an export. run.mjs calls an export
//! through a *driver*, which passes it constants, because JavaScript cannot pass every type.

use anyhow::Result;
use wasm_encoder::{ExportKind, Function, InstructionSink, ValType};
use wasmlower_wasm::snippets::zero;
use wasmlower_wasm::types::has_zero;
use wasmlower_wasm::{Body, Callee, Construct, Module, Op, Plain, Signature, Typing};

use super::{export, global};

/// This one takes the `i32` on top of the stack, and returns it.
pub(crate) const WITH_RESULT: &str = "probe with a result";
/// This one never unwinds, and has a check that traps if it does.
pub(crate) const PLAIN: &str = "probe";

/// How many locals each function gets for its probes.
const WORDS: u32 = 12;
/// With so many sites and live locals, a function is wide. So many sites in a row then get a relay.
const WIDE: usize = 66;
const STRETCH: usize = 17;

/// About one instruction in `rarity` gets a probe before it, and with 0 none.
pub(crate) fn add(input: &[u8], random: &mut fastrand::Rng, rarity: usize) -> Result<Vec<u8>> {
    add_where(input, random, rarity, false)
}

/// Also in a `try`, where the scheduler's protocol allows no site.
pub(crate) fn add_everywhere(
    input: &[u8],
    random: &mut fastrand::Rng,
    rarity: usize,
) -> Result<Vec<u8>> {
    add_where(input, random, rarity, true)
}

fn add_where(
    input: &[u8],
    random: &mut fastrand::Rng,
    rarity: usize,
    in_tries: bool,
) -> Result<Vec<u8>> {
    let mut module = Module::parse(input)?;
    let (own, exports) = (module.defined_functions(), Vec::from_iter(module.exported_functions()));
    let (hash, flag) =
        (global(&mut module, "hash", ValType::I64), global(&mut module, "flag", ValType::I32));
    let [plain, with_result] = [(PLAIN, 0), (WITH_RESULT, 1)].map(|(name, results)| {
        let mut body = Function::new([]);
        mix(body.instructions().local_get(0).i64_extend_i32_u(), hash);
        (0..results).for_each(|_| _ = body.instructions().local_get(0));
        body.instructions().end();
        let signature =
            Signature { parameters: vec![ValType::I32], results: vec![ValType::I32; results] };
        let probe = module.add_function(name, signature, body);
        export(&mut module, name, ExportKind::Func, probe);
        Op::Call(Callee::Direct(probe))
    });

    let typing = Typing::of(&module);
    for function in own.filter(|_| rarity > 0) {
        let (body, mut stack) = (module.body(function), typing.stack(&module, function));
        let (mut new, mut tries) = (body.blank(), Vec::new());
        let first_word = new.locals.len() as u32;
        (0..WORDS).for_each(|_| _ = new.add_local(ValType::I32));
        let (is_wide, scratch) = (random.u8(..12) == 0, new.add_local(ValType::I32));
        if is_wide {
            widen(&mut new, &with_result, random);
        }
        for instruction in body.instructions {
            let has_word = stack.height() > stack.floor()
                && stack.local_type(stack.height() - 1) == Some(ValType::I32);
            if (in_tries || tries.is_empty()) && random.usize(..rarity) == 0 {
                if random.u8(..8) == 0 {
                    interpret(&mut new, scratch, &with_result, random);
                } else if has_word {
                    let count = if is_wide && random.u8(..4) == 0 { STRETCH } else { 1 };
                    new.extend(vec![with_result.clone(); count]);
                } else {
                    let done = new.open(Construct::Block);
                    // wasm-smith's own code seldom shows what is in a local, or keeps one round a loop.
                    let [read, written] = [(); 2].map(|()| first_word + random.u32(..WORDS));
                    new.push(Plain::LocalGet(read))
                        .push(Plain::I32Const(random.i32(..)))
                        .push(Plain::I32Add);
                    new.push(Plain::LocalTee(written)).push(plain.clone());
                    new.push(Plain::GlobalGet(flag)).push(Plain::I32Eqz).push(Op::BrIf(done));
                    new.push(Plain::Unreachable).push(Op::End(done));
                }
            }
            match instruction.op {
                Op::Open(label, ..) if instruction.op.opens_try() => tries.push(label),
                Op::End(label) | Op::Delegate(label, _) => tries.retain(|&open| open != label),
                _ => {}
            }
            new.push(instruction);
            stack.step();
        }
        module.replace_body(function, &new);
    }
    for (at, function) in exports.into_iter().enumerate() {
        add_driver(&mut module, function, &format!("run {at}"), hash, random);
    }
    Ok(module.finish()?.bytes)
}

fn widen(body: &mut Body, probe: &Op, random: &mut fastrand::Rng) {
    let locals: Vec<u32> =
        (0..WIDE + random.usize(..STRETCH)).map(|_| body.add_local(ValType::I32)).collect();
    for &local in &locals {
        body.push(Plain::I32Const(random.i32(..))).push(probe.clone()).push(Plain::LocalSet(local));
    }
    body.push(Plain::I32Const(0));
    body.extend(locals.iter().flat_map(|&local| [Plain::LocalGet(local), Plain::I32Add]));
    body.push(probe.clone()).push(Plain::Drop);
}

/// Makes the loop around it look like an interpreter's, with a local that is live only here.
fn interpret(body: &mut Body, scratch: u32, probe: &Op, random: &mut fastrand::Rng) {
    let case = body.open(Construct::Block);
    body.push(Plain::I32Const(random.i32(..))).push(Plain::LocalTee(scratch));
    body.push(Op::BrTable([case; 16].into())).push(Op::End(case));
    body.push(Plain::I32Const(1)).push(probe.clone());
    body.extend([Plain::LocalGet(scratch), Plain::I32Add]).push(probe.clone()).push(Plain::Drop);
}

fn add_driver(
    module: &mut Module,
    function: u32,
    name: &str,
    hash: u32,
    random: &mut fastrand::Rng,
) {
    let (Signature { parameters, results }, mut body) =
        (module.signature_of(function).clone(), Function::new([]));
    if !parameters.iter().copied().all(has_zero) {
        return;
    }
    for ty in parameters {
        body.instruction(&match ty {
            ValType::I32 => Plain::I32Const(random.i32(0..8)),
            ValType::I64 => Plain::I64Const(random.i64(..)),
            ValType::F32 => Plain::F32Const(random.f32().into()),
            ValType::F64 => Plain::F64Const(random.f64().into()),
            ValType::V128 => Plain::V128Const(random.i128(..)),
            ValType::Ref(_) => zero(ty),
        });
    }
    let code = &mut body.instructions();
    code.call(function);
    for ty in results.into_iter().rev() {
        let bits = match ty {
            ValType::I32 => code.i64_extend_i32_u(),
            ValType::I64 => &mut *code,
            ValType::F32 => code.i32_reinterpret_f32().i64_extend_i32_u(),
            ValType::F64 => code.i64_reinterpret_f64(),
            ValType::V128 => code.i64x2_extract_lane(1),
            ValType::Ref(_) => code.ref_is_null().i64_extend_i32_u(),
        };
        mix(bits, hash);
    }
    code.end();
    let driver = module.add_function(name, Signature::default(), body);
    export(module, name, ExportKind::Func, driver);
}

/// Takes an `i64` off the stack.
fn mix(code: &mut InstructionSink, hash: u32) {
    code.global_get(hash)
        .i64_xor()
        .i64_const(0x0100_0000_01b3)
        .i64_mul()
        .i64_const(1)
        .i64_add()
        .global_set(hash);
}
