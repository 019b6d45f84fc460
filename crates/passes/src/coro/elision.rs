//! Keeps variables visible when the optimiser breaks up a coroutine frame.
//!
//! Once a whole coroutine has been inlined into the function that allocated its frame, SROA turns
//! the slots into registers and deletes the stores to them. A record that reads a slot must then
//! name the stored value instead.

use std::collections::HashMap;

use once_cell::unsync::Lazy;

use super::formula::{Formula, Term, narrow_bits};
use super::shielded;
use wasmlower_ir::debug::op;
use wasmlower_ir::{Builder, Dominators, Function, Instruction, Module, Opcode, Value};

/// The stores into one frame, by offset.
type Stores = HashMap<i64, Vec<Instruction>>;

pub(super) fn run(function: Function) {
    let module = function.module();
    let dominators = Lazy::new(|| Dominators::of(function));
    let mut frames: HashMap<Value, Option<Stores>> = HashMap::new();
    for placed in shielded::records(function) {
        let Some(formula) = shielded::read_resolved(&placed.record) else { continue };
        let next = placed.position();
        let forwarded = replace_slots(&formula, |pointer, offset, size| {
            let (frame, start) = pointer.base_and_offset(module);
            let stores = frames
                .entry(frame)
                .or_insert_with(|| is_private(frame).then(|| stores_into(frame, module)));
            let stores = stores.as_ref()?.get(&(start + offset as i64))?;
            let stored = stores[0].operand(0);
            if stored.ty().is_scalable() || module.stored_size_of(stored.ty()) != size {
                return None;
            }
            if stores.len() == 1 && dominators.dominates(stores[0], next) {
                return Some(stored);
            }
            // SROA replaces this load by the value, and nothing else uses it.
            let builder = Builder::before(next);
            Some(builder.load(stored.ty(), builder.offset(pointer, offset), ""))
        });
        if let Some(forwarded) = forwarded {
            placed.replace(|record, next| forwarded.state(record, next));
        }
    }
}

/// Whether the optimiser sees every access to this memory, and so may drop stores to it.
pub(super) fn is_private(frame: Value) -> bool {
    frame.as_instruction().is_some_and(Instruction::is_uncaptured_object)
}

/// Replaces each read of a slot in `formula` by `value_of(pointer, offset, size)`. Returns `None`
/// if the formula reads no slot, or if there is no value for one of them.
fn replace_slots(
    formula: &Formula,
    mut value_of: impl FnMut(Value, u64, u64) -> Option<Value>,
) -> Option<Formula> {
    let mut terms: Vec<Term> = Vec::new();
    let mut replaced = false;
    for (term, following) in formula.0.iter().zip((0..formula.0.len()).rev()) {
        match term {
            Term::Apply(words) if words[0] == op::DEREF_SIZE => {
                let mut offset = 0;
                let pointer = loop {
                    match terms.pop()? {
                        Term::Push(pointer) => break pointer,
                        Term::Apply(step) if step[0] == op::PLUS_UCONST => offset += step[1],
                        Term::Apply(_) => return None,
                    }
                };
                let value = value_of(pointer, offset, words[1])?;
                terms.push(Term::Push(value));
                // Unlike the slot, a register may hold garbage above the value's own bits.
                let bits = narrow_bits(value).filter(|bits| following > 0 || bits % 8 != 0);
                terms.extend(
                    bits.filter(|_| !value.is_constant()).into_iter().flat_map(Formula::mask),
                );
                replaced = true;
            }
            _ => terms.push(term.clone()),
        }
    }
    replaced.then_some(Formula(terms))
}

fn stores_into(frame: Value, module: Module) -> Stores {
    let function = frame.as_instruction().expect("a private frame is made here").function();
    let mut stores = Stores::new();
    for store in function.instructions().filter(|i| i.opcode() == Opcode::Store) {
        let (base, offset) = store.operand(1).base_and_offset(module);
        if base == frame {
            stores.entry(offset).or_default().push(store);
        }
    }
    stores
}
