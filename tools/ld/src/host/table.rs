//! A table that the host can reach. Any indirect call may then be a call of the host, and the host may
//! call any function that has an address.
//!
//! A slot past the program's own is the host's, and a call of it is wrapped as an import is. But the host
//! may also overwrite one of the program's. So the caller announces the slot in the global
//! `pending_slot`, and the *stub* that stands in that slot acknowledges it:
//!
//! ```text
//! thunk:     if slot >= the end of the program's: return host_wrapper(arguments, slot)
//!            pending_slot = slot
//!            return table[slot](arguments)
//! stub:      if pending_slot == its slot: pending_slot = 0; return function(arguments)
//!            return gate(arguments, the function's number)
//! ```
//!
//! A stub that was not announced has been called by the host. Its *gate* does the work of both an
//! import's wrapper and an export's, since no wrapper may have seen the host take control. An export goes
//! through a gate too if it finds a slot pending.

use std::collections::HashMap;

use wasm_encoder::{BlockType, Function, InstructionSink, ValType};

use super::wrappers::{Direction, Wrappers};
use crate::calls::Callee;
use crate::code::{push_parameters, switch};
use crate::module::{Module, Signature};

/// Engines limit the size of a `br_table`.
const FUNCTIONS_OF_GATE: usize = 1024;

pub(super) struct OpenTable<'a> {
    wrappers: &'a Wrappers<'a>,
    pending_slot: u32,
    /// Each with the functions that it leads to, which have one signature.
    gates: Vec<(u32, Vec<u32>)>,
    /// For each signature, the place in `gates` of the last that was added.
    newest: HashMap<Signature, usize>,
}

/// Adds what the program calls in place of the indirect `callee`. `host` is the wrapper for that.
pub(super) fn add_thunk(
    module: &mut Module,
    callee: Callee,
    host: u32,
    wrappers: &Wrappers,
) -> u32 {
    let (signature, mut body) = (callee.signature(module), Function::new([]));
    let (count, end) = (signature.parameters.len(), module.table.slots.end);
    let (slot, code) = (count as u32 - 1, &mut body.instructions());
    code.local_get(slot).i32_const(end as i32).i32_ge_u().if_(BlockType::Empty);
    push_parameters(code, count);
    code.call(host).return_().end();
    code.local_get(slot).global_set(wrappers.pending_slot.expect("the table is open"));
    forward(code, count, callee, module);
    code.end();
    module.add_function(signature, body)
}

/// Returns what `callee` does. A program that has tail calls may rely on them for an endless chain.
fn forward(code: &mut InstructionSink, parameters: usize, callee: Callee, module: &Module) {
    push_parameters(code, parameters);
    match callee {
        _ if !module.has_tail_calls => callee.call(code).return_(),
        Callee::Direct(function) => code.return_call(function),
        Callee::Indirect { ty, table } => code.return_call_indirect(table, ty),
    };
}

impl<'a> OpenTable<'a> {
    pub(super) fn of(wrappers: &'a Wrappers) -> Option<Self> {
        let pending_slot = wrappers.pending_slot?;
        Some(Self { wrappers, pending_slot, gates: Vec::new(), newest: HashMap::new() })
    }

    pub(super) fn wrap_elements(&mut self, module: &mut Module) {
        for (place, slot) in module.table.slots.clone().enumerate() {
            let function = module.elements[place];
            let (signature, mut body) = (module.signature_of(function).clone(), Function::new([]));
            let (count, code) = (signature.parameters.len(), &mut body.instructions());
            code.global_get(self.pending_slot)
                .i32_const(slot as i32)
                .i32_ne()
                .if_(BlockType::Empty);
            call_gate(code, count, self.gate_for(module, function));
            code.end().i32_const(0).global_set(self.pending_slot);
            forward(code, count, Callee::Direct(function), module);
            code.end();
            module.elements[place] = module.add_function(signature, body);
        }
    }

    /// Returns what the host is to call in place of `function`.
    pub(super) fn add_export(&mut self, module: &mut Module, function: u32) -> u32 {
        let count = module.signature_of(function).parameters.len();
        let gate = self.gate_for(module, function);
        self.wrappers.add_entry(module, function, |code| {
            code.global_get(self.pending_slot).if_(BlockType::Empty);
            call_gate(code, count, gate);
            code.end();
        })
    }

    /// The gate, which has no body yet, and the number by which that knows `function`.
    fn gate_for(&mut self, module: &mut Module, function: u32) -> (u32, usize) {
        let mut signature = module.signature_of(function).clone();
        signature.parameters.push(ValType::I32);
        let newest = self.newest.get(&signature).copied();
        let place =
            newest.filter(|&at| self.gates[at].1.len() < FUNCTIONS_OF_GATE).unwrap_or_else(|| {
                self.gates.push((module.add_body(signature.clone(), Vec::new()), Vec::new()));
                self.newest.insert(signature, self.gates.len() - 1);
                self.gates.len() - 1
            });
        let (gate, functions) = &mut self.gates[place];
        functions.push(function);
        (*gate, functions.len() - 1)
    }

    /// Writes the gates.
    pub(super) fn finish(self, module: &mut Module) {
        for (gate, functions) in &self.gates {
            let signature = module.signature_of(*gate).clone();
            let (count, mut dispatch) = (signature.parameters.len(), Function::new([]));
            let code = &mut dispatch.instructions();
            switch(code, functions.len(), |code| _ = code.local_get(count as u32 - 1));
            for &function in functions {
                push_parameters(code.end(), count - 1);
                code.call(function).return_();
            }
            code.end();
            let dispatch = module.add_function(signature, dispatch);
            let body = self.wrappers.write_crossing(count, Direction::FromHost, None, |code| {
                push_parameters(code, count);
                code.call(dispatch);
            });
            module.replace_body(*gate, body.into_raw_body());
        }
    }
}

fn call_gate(code: &mut InstructionSink, parameters: usize, (gate, number): (u32, usize)) {
    push_parameters(code, parameters);
    code.i32_const(number as i32).call(gate).return_();
}
