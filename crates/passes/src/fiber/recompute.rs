//! Giving each use of a thread-local's address one that was computed since the last suspend.
//!
//! Front ends compute the address of `big` in `big = f()` before the call, and use some
//! thread-locals with no intrinsic at all. Afterwards each address comes from the intrinsic, in the
//! block of its uses and with no barrier before any of them.
//!
//! Only SSA uses are followed. A pointer that the program saved is still in memory this early, and
//! keeps its value.

use std::collections::{HashMap, HashSet};

use super::thread;
use wasmlower_ir::{Block, Builder, Function, Instruction, Opcode, Value};

pub(super) fn run(function: Function, is_barrier: impl Fn(Instruction) -> bool) {
    let originals: Vec<Instruction> = addresses(function);
    let mut fresh = Fresh {
        addresses: originals.iter().map(|address| address.value()).collect(),
        current: HashMap::new(),
    };
    let phi_uses = fresh.uses_by_phis(function);
    for block in function.blocks() {
        fresh.current.clear();
        let body = block.instructions().filter(|i| i.opcode() != Opcode::Phi);
        for instruction in body.collect::<Vec<Instruction>>() {
            if instruction == block.terminator() {
                for &(phi, operand) in phi_uses.get(&block).into_iter().flatten() {
                    phi.set_operand(operand, fresh.get(phi.operand(operand), instruction));
                }
            }
            fresh.refresh_operands(instruction);
            if is_barrier(instruction) {
                fresh.current.clear();
            }
        }
    }
    let unused = addresses(function).into_iter().rev();
    unused.filter(|address| !address.value().is_used()).for_each(Instruction::erase);
}

/// The intrinsic's calls and the offsets from them or from a variable, each after its operand.
pub(super) fn addresses(function: Function) -> Vec<Instruction> {
    let is_root = |&instruction: &Instruction| {
        instruction.as_call().and_then(thread::variable_of).is_some()
            || (thread::is_offset(instruction) && instruction.operand(0).is_thread_local())
    };
    let mut found: Vec<Instruction> = function.instructions().filter(is_root).collect();
    let mut next = 0;
    while let Some(&base) = found.get(next) {
        let users = base.value().users().into_iter().filter_map(Value::as_instruction);
        found.extend(users.filter(|&user| thread::is_offset(user)));
        next += 1;
    }
    found
}

struct Fresh {
    addresses: HashSet<Value>,
    /// For an address, the equal value that has been computed since the last barrier.
    current: HashMap<Value, Value>,
}

impl Fresh {
    fn is_address(&self, value: Value) -> bool {
        self.addresses.contains(&value) || value.is_thread_local()
    }

    /// Each phi and operand that is an address, by the block that it comes from.
    fn uses_by_phis(&self, function: Function) -> HashMap<Block, Vec<(Instruction, u32)>> {
        let uses_in = |block: Block| -> Vec<(Instruction, u32)> {
            let operands = block.phis().flat_map(|phi| phi.operands().map(move |use_| (phi, use_)));
            operands.filter(|&(_, (_, v))| self.is_address(v)).map(|(p, (i, _))| (p, i)).collect()
        };
        let mut uses: HashMap<Block, Vec<(Instruction, u32)>> = HashMap::new();
        for block in function.blocks().collect::<Vec<Block>>() {
            // The address must be computed after an invoke, and so on its edge.
            let sources = uses_in(block).into_iter().map(|(phi, i)| phi.incoming_block(i));
            for source in sources.collect::<Vec<Block>>() {
                let invoke = source.terminator().as_call();
                if invoke.is_some_and(|invoke| invoke.normal_destination() == Some(block)) {
                    block.split_predecessors(&[source], ".returned");
                }
            }
            for (phi, operand) in uses_in(block) {
                uses.entry(phi.incoming_block(operand)).or_default().push((phi, operand));
            }
        }
        uses
    }

    fn refresh_operands(&mut self, user: Instruction) {
        let wants_symbol = thread::is_plain_read(user) || thread::is_asm(user);
        for (index, value) in user.operands().collect::<Vec<(u32, Value)>>() {
            if self.is_address(value) && !(wants_symbol && value.is_thread_local()) {
                user.set_operand(index, self.get(value, user));
            }
        }
        if self.addresses.contains(&user.value()) {
            self.current.insert(user.value(), user.value());
        }
    }

    /// Computes `address` again before `place`, from the last step that is still current.
    fn get(&mut self, address: Value, place: Instruction) -> Value {
        let builder = Builder::before(place);
        let mut offsets: Vec<Instruction> = Vec::new();
        let mut base = address;
        let mut value = loop {
            match (self.current.get(&base), base.as_instruction()) {
                (Some(&current), _) => break current,
                (None, Some(offset)) if thread::is_offset(offset) => {
                    offsets.push(offset);
                    base = offset.operand(0);
                }
                (None, Some(intrinsic)) => break builder.copy(intrinsic).value(),
                (None, None) => break builder.thread_local_address(base),
            }
        };
        self.current.insert(base, value);
        for offset in offsets.into_iter().rev() {
            let copy = builder.copy(offset);
            copy.set_operand(0, value);
            value = copy.value();
            self.current.insert(offset.value(), value);
        }
        value
    }
}
