//! Replaces the atomic instructions. Only one thread runs at a time, so plain ones do the same.
//!
//! A thread may be spinning on any of them but a store. So each *polls* first: it counts down the thread's slice,
//! and lets the others run once that is spent. One whose result is dropped does too, as musl's barrier is such.

use std::collections::HashMap;

use wasm_encoder::{MemArg, ValType};
use wasmlower_wasm::snippets::place;
use wasmlower_wasm::{Body, Module, Op, Plain};

use super::embed::Runtime;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Load,
    Store,
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

/// The type of an instruction's values, and how many bits of memory it touches.
type Width = (ValType, u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    operation: Operation,
    width: Width,
}

pub(super) struct Atomics<'a> {
    runtime: &'a Runtime,
    helpers: HashMap<Access, u32>,
}

impl<'a> Atomics<'a> {
    pub(super) fn new(runtime: &'a Runtime) -> Self {
        Self { runtime, helpers: HashMap::new() }
    }

    /// What takes the place of `plain`. `None` unless it is atomic.
    pub(super) fn lower(&mut self, module: &mut Module, plain: &Plain) -> Option<Vec<Op>> {
        let (function, place) = match *plain {
            Plain::AtomicFence(_) => return Some(vec![Op::call(self.runtime.get("poll"))]),
            Plain::MemoryAtomicWait32(place) => (self.runtime.get("wait32"), place),
            Plain::MemoryAtomicWait64(place) => (self.runtime.get("wait64"), place),
            Plain::MemoryAtomicNotify(place) => (self.runtime.get("notify"), place),
            _ => match classify(plain)? {
                (Access { operation: Operation::Store, width }, place) => {
                    return Some(vec![store(width, MemArg { ordering: None, ..place }).into()]);
                }
                (access, place) => {
                    let add = || add_helper(module, self.runtime, access);
                    (*self.helpers.entry(access).or_insert_with(add), place)
                }
            },
        };
        Some(vec![Plain::I32Const(place.offset as i32).into(), Op::call(function)])
    }
}

/// It takes the instruction's operands, and then its offset.
fn add_helper(module: &mut Module, runtime: &Runtime, access: Access) -> u32 {
    use Plain::*;
    let Access { operation, width: width @ (ty, bits) } = access;
    let operands = match operation {
        Operation::Load => 0,
        Operation::CompareExchange => 2,
        _ => 1,
    };
    let mut body =
        Body::new(&[vec![ValType::I32], vec![ty; operands], vec![ValType::I32]].concat());
    let (address, offset, old) = (0, operands as u32 + 1, body.add_local(ty));
    let either = |narrow: Plain<'static>, wide| if ty == ValType::I32 { narrow } else { wide };
    body.extend([LocalGet(address), LocalGet(offset), I32Add, LocalSet(address)]);
    // This is the runtime's `poll`, without the cost of a call.
    let budget = runtime.get("budget");
    body.extend([GlobalGet(budget), I32Const(1), I32Sub, GlobalSet(budget)]);
    body.extend([GlobalGet(budget), I32Eqz]).push_if([Op::call(runtime.get("check"))]);
    let place = place(0, 0, bits as usize / 8);
    body.extend([LocalGet(address), load(width, place), LocalSet(old)]);
    let combined = |how: Plain<'static>| vec![LocalGet(old), LocalGet(1), how];
    let new = match operation {
        Operation::Load | Operation::Store => None,
        Operation::Add => Some(combined(either(I32Add, I64Add))),
        Operation::Subtract => Some(combined(either(I32Sub, I64Sub))),
        Operation::And => Some(combined(either(I32And, I64And))),
        Operation::Or => Some(combined(either(I32Or, I64Or))),
        Operation::Xor => Some(combined(either(I32Xor, I64Xor))),
        Operation::Exchange => Some(vec![LocalGet(1)]),
        Operation::CompareExchange => {
            // Only the bits of the expected value that memory holds count.
            let mask = u64::MAX >> (u64::BITS - bits);
            let mut code = vec![LocalGet(2), LocalGet(old), LocalGet(old), LocalGet(1)];
            code.push(either(I32Const(mask as i32), I64Const(mask as i64)));
            code.extend([either(I32And, I64And), either(I32Eq, I64Eq), Select]);
            Some(code)
        }
    };
    if let Some(new) = new {
        body.push(LocalGet(address)).extend(new).push(store(width, place));
    }
    module.add_body("threads.atomic", &[ty], body.push(LocalGet(old)).end())
}

fn load(width: Width, place: MemArg) -> Plain<'static> {
    match width {
        (ValType::I32, 8) => Plain::I32Load8U(place),
        (ValType::I32, 16) => Plain::I32Load16U(place),
        (ValType::I32, _) => Plain::I32Load(place),
        (_, 8) => Plain::I64Load8U(place),
        (_, 16) => Plain::I64Load16U(place),
        (_, 32) => Plain::I64Load32U(place),
        _ => Plain::I64Load(place),
    }
}

fn store(width: Width, place: MemArg) -> Plain<'static> {
    match width {
        (ValType::I32, 8) => Plain::I32Store8(place),
        (ValType::I32, 16) => Plain::I32Store16(place),
        (ValType::I32, _) => Plain::I32Store(place),
        (_, 8) => Plain::I64Store8(place),
        (_, 16) => Plain::I64Store16(place),
        (_, 32) => Plain::I64Store32(place),
        _ => Plain::I64Store(place),
    }
}

/// Each row has an operation, and its instructions in the order of these widths.
macro_rules! define_classify {
    ($($operation:ident: $($instruction:ident)*;)*) => {
        fn classify(plain: &Plain) -> Option<(Access, MemArg)> {
            use ValType::{I32, I64};
            const WIDTHS: [Width; 7] =
                [(I32, 32), (I32, 16), (I32, 8), (I64, 64), (I64, 32), (I64, 16), (I64, 8)];
            $(
                if let $(Plain::$instruction(place))|* = *plain {
                    let at = [$(matches!(plain, Plain::$instruction(_))),*].iter().position(|&is_it| is_it)?;
                    return Some((Access { operation: Operation::$operation, width: WIDTHS[at] }, place));
                }
            )*
            None
        }
    };
}

define_classify! {
    Load: I32AtomicLoad I32AtomicLoad16U I32AtomicLoad8U
        I64AtomicLoad I64AtomicLoad32U I64AtomicLoad16U I64AtomicLoad8U;
    Store: I32AtomicStore I32AtomicStore16 I32AtomicStore8
        I64AtomicStore I64AtomicStore32 I64AtomicStore16 I64AtomicStore8;
    Add: I32AtomicRmwAdd I32AtomicRmw16AddU I32AtomicRmw8AddU
        I64AtomicRmwAdd I64AtomicRmw32AddU I64AtomicRmw16AddU I64AtomicRmw8AddU;
    Subtract: I32AtomicRmwSub I32AtomicRmw16SubU I32AtomicRmw8SubU
        I64AtomicRmwSub I64AtomicRmw32SubU I64AtomicRmw16SubU I64AtomicRmw8SubU;
    And: I32AtomicRmwAnd I32AtomicRmw16AndU I32AtomicRmw8AndU
        I64AtomicRmwAnd I64AtomicRmw32AndU I64AtomicRmw16AndU I64AtomicRmw8AndU;
    Or: I32AtomicRmwOr I32AtomicRmw16OrU I32AtomicRmw8OrU
        I64AtomicRmwOr I64AtomicRmw32OrU I64AtomicRmw16OrU I64AtomicRmw8OrU;
    Xor: I32AtomicRmwXor I32AtomicRmw16XorU I32AtomicRmw8XorU
        I64AtomicRmwXor I64AtomicRmw32XorU I64AtomicRmw16XorU I64AtomicRmw8XorU;
    Exchange: I32AtomicRmwXchg I32AtomicRmw16XchgU I32AtomicRmw8XchgU
        I64AtomicRmwXchg I64AtomicRmw32XchgU I64AtomicRmw16XchgU I64AtomicRmw8XchgU;
    CompareExchange: I32AtomicRmwCmpxchg I32AtomicRmw16CmpxchgU I32AtomicRmw8CmpxchgU
        I64AtomicRmwCmpxchg I64AtomicRmw32CmpxchgU I64AtomicRmw16CmpxchgU I64AtomicRmw8CmpxchgU;
}
