//! Gives each use of a thread-local an address that was computed after the last possible suspend.
//!
//! For `big = f()`, a front end computes the address of `big` before the call. It also uses some
//! thread-locals directly, without `llvm.threadlocal.address`. After this step, each address comes
//! from that intrinsic in the block that uses it, with no *barrier* between the two. The caller
//! says which instructions are barriers, and includes all that may suspend.
//!
//! Only SSA uses are followed. This early in the pipeline, a pointer that the program saved in a
//! variable is still in memory, so it keeps its value.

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

/// The instructions that compute a thread-local address: calls of the intrinsic, and offsets from
/// such a call or from the variable itself. Each comes after its operand in the list.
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

    /// The phi operands that are thread-local addresses, grouped by their incoming block.
    fn uses_by_phis(&self, function: Function) -> HashMap<Block, Vec<(Instruction, u32)>> {
        let uses_in = |block: Block| -> Vec<(Instruction, u32)> {
            let operands = block.phis().flat_map(|phi| phi.operands().map(move |use_| (phi, use_)));
            operands.filter(|&(_, (_, v))| self.is_address(v)).map(|(p, (i, _))| (p, i)).collect()
        };
        let mut uses: HashMap<Block, Vec<(Instruction, u32)>> = HashMap::new();
        for block in function.blocks().collect::<Vec<Block>>() {
            // An invoke may suspend, so the address needs a new block on the invoke's normal edge.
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

    /// Computes `address` again before `place`, reusing whatever part of it has been computed since
    /// the last barrier.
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
