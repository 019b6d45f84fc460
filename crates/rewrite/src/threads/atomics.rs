//! Replaces the atomic instructions. Only one thread runs at a time, so plain ones do the same.
//!
//! A thread may be spinning on any of them but a store. So each *polls* first: it counts down the thread's slice,
//! and lets the others run once that is spent. One whose result is dropped does too, as musl's barrier is such.

use std::collections::HashMap;

use wasm_encoder::{BlockType, MemArg, ValType};
use wasmlower_wasm::{Body, Construct, Op, Plain};

use super::embed::Runtime;

#[derive(Clone, Copy, PartialEq, Eq)]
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

/// For one function.
pub(super) struct Atomics<'a> {
    runtime: &'a Runtime,
    /// The locals that hold an address, an old value or an operand for a moment, by their type and purpose.
    temporaries: HashMap<(ValType, usize), u32>,
}

impl<'a> Atomics<'a> {
    pub(super) fn new(runtime: &'a Runtime) -> Self {
        Self { runtime, temporaries: HashMap::new() }
    }

    /// What takes the place of `plain` in `body`. `None` unless it is atomic.
    pub(super) fn lower(&mut self, body: &mut Body, plain: &Plain) -> Option<Vec<Op>> {
        let call = |name: &str, place: MemArg| {
            vec![Plain::I32Const(place.offset as i32).into(), Op::call(self.runtime.get(name))]
        };
        Some(match *plain {
            Plain::AtomicFence(_) => self.poll(body),
            Plain::MemoryAtomicWait32(place) => call("wait32", place),
            Plain::MemoryAtomicWait64(place) => call("wait64", place),
            Plain::MemoryAtomicNotify(place) => call("notify", place),
            _ => {
                let (operation, width, place) = classify(plain)?;
                let poll = if operation == Operation::Store { Vec::new() } else { self.poll(body) };
                let access =
                    self.access(body, operation, width, MemArg { ordering: None, ..place });
                poll.into_iter().chain(access.into_iter().map(Op::from)).collect()
            }
        })
    }

    /// The runtime's `poll`, without the cost of a call.
    pub(super) fn poll(&self, body: &mut Body) -> Vec<Op> {
        use Plain::*;
        let (budget, test) = (self.runtime.get("budget"), body.add_label());
        let count =
            [GlobalGet(budget), I32Const(1), I32Sub, GlobalSet(budget), GlobalGet(budget), I32Eqz];
        let check = Op::call(self.runtime.get("check"));
        let if_spent = [Op::Open(test, Construct::If, BlockType::Empty), check, Op::End(test)];
        count.into_iter().map(Op::from).chain(if_spent).collect()
    }

    fn access(
        &mut self,
        body: &mut Body,
        operation: Operation,
        width: Width,
        place: MemArg,
    ) -> Vec<Plain<'static>> {
        use Plain::*;
        let (ty, bits) = width;
        let either = |narrow: Plain<'static>, wide| if ty == ValType::I32 { narrow } else { wide };
        let combine = match operation {
            Operation::Load => return vec![load(width, place)],
            Operation::Store => return vec![store(width, place)],
            Operation::Add => Some(either(I32Add, I64Add)),
            Operation::Subtract => Some(either(I32Sub, I64Sub)),
            Operation::And => Some(either(I32And, I64And)),
            Operation::Or => Some(either(I32Or, I64Or)),
            Operation::Xor => Some(either(I32Xor, I64Xor)),
            Operation::Exchange | Operation::CompareExchange => None,
        };
        let mut local = |key: (ValType, usize)| {
            *self.temporaries.entry(key).or_insert_with(|| body.add_local(key.0))
        };
        let [address, old, operand, expected] =
            [(ValType::I32, 0), (ty, 1), (ty, 2), (ty, 3)].map(&mut local);
        let compares = operation == Operation::CompareExchange;

        let mut code = vec![LocalSet(operand)];
        code.extend(compares.then_some(LocalSet(expected)));
        code.extend([LocalTee(address), load(width, place), LocalSet(old), LocalGet(address)]);
        match combine {
            Some(combine) => code.extend([LocalGet(old), LocalGet(operand), combine]),
            None => code.push(LocalGet(operand)),
        }
        if compares {
            // Only the bits of the expected value that memory holds count.
            let mask = u64::MAX >> (u64::BITS - bits);
            code.extend([LocalGet(old), LocalGet(old), LocalGet(expected)]);
            code.push(either(I32Const(mask as i32), I64Const(mask as i64)));
            code.extend([either(I32And, I64And), either(I32Eq, I64Eq), Select]);
        }
        code.extend([store(width, place), LocalGet(old)]);
        code
    }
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
        fn classify(plain: &Plain) -> Option<(Operation, Width, MemArg)> {
            use ValType::{I32, I64};
            const WIDTHS: [Width; 7] =
                [(I32, 32), (I32, 16), (I32, 8), (I64, 64), (I64, 32), (I64, 16), (I64, 8)];
            $(
                if let $(Plain::$instruction(place))|* = *plain {
                    let at = [$(matches!(plain, Plain::$instruction(_))),*].iter().position(|&is_it| is_it)?;
                    return Some((Operation::$operation, WIDTHS[at], place));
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
