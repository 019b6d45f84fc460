//! A table that the host can reach. Any indirect call may then be a call of the host, and the host may
//! call any function that has an address.
//!
//! A slot past the program's own is the host's, and a call of it is wrapped as an import is. But the host
//! may also overwrite one of the program's. So a *thunk* announces each call in the global `pending_call`,
//! and the *stub* that stands in the slot acknowledges it:
//!
//! ```text
//! thunk:     if slot is not the program's: return host_wrapper(arguments, slot)
//!            pending_call = slot and type
//!            result = table[slot](arguments)
//!            if open_gates has changed: stop
//! stub:      if pending_call == its slot and type: pending_call = 0; return function(arguments)
//!            return gate(arguments, the function's number)
//! ```
//!
//! A stub that was not announced has been called by the host. Its *gate* does the work of both an
//! import's wrapper and an export's, since no wrapper may have seen the host take control. An export goes
//! through a gate too if it finds a call pending. If the host catches a trap that has left a gate open,
//! what that gate had hidden is lost.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use wasm_encoder::{BlockType, Function, InstructionSink, ValType};
use wasmlower_wasm::snippets::{push_parameters, switch};
use wasmlower_wasm::{Callee, Element, Module, Signature};

use super::state::clear;
use super::wrappers::{Wrappers, stand_in_signature};
use crate::portable::symbols::Table;

/// An engine is slow to compile a gate with many more.
const FUNCTIONS_OF_GATE: usize = 1024;

const LOST_GATE: &str = "a function that the host put in the place of one of the program's has caught a \
                         trap; put it in a new slot of the table";

pub(super) struct OpenTable<'a> {
    wrappers: &'a Wrappers<'a>,
    table: &'a Table,
    pending_call: u32,
    /// Stops the program for a gate that was left open. `None` if nothing can unwind.
    complaint: Option<u32>,
    /// Each with the functions that it leads to, which have one signature.
    gates: Vec<(u32, Vec<u32>)>,
    /// For each signature, the place in `gates` of the last that was added.
    newest: HashMap<Signature, usize>,
}

impl<'a> OpenTable<'a> {
    pub(super) fn of(module: &mut Module, wrappers: &'a Wrappers) -> Result<Option<Self>> {
        let Some(pending_call) = wrappers.state.pending_call else { return Ok(None) };
        let table = &wrappers.symbols.table;
        ensure!(
            module.type_count().checked_mul(table.slots.end).is_some(),
            "its table is too large to be shared with the host; link without exporting or importing it"
        );
        let complaint = wrappers.add_complaint(module, LOST_GATE);
        Ok(Some(Self {
            wrappers,
            table,
            pending_call,
            complaint,
            gates: Vec::new(),
            newest: HashMap::new(),
        }))
    }

    /// Adds what the program calls in place of an indirect call. `host` is the wrapper for that.
    pub(super) fn add_thunk(&self, module: &mut Module, ty: u32, is_tail: bool, host: u32) -> u32 {
        let (table, end, state) = (self.table.index, self.table.slots.end, &self.wrappers.state);
        let callee = Callee::Indirect { ty, table };
        let (signature, mut body) =
            (stand_in_signature(module, callee), Function::new([(1, ValType::I32)]));
        let (count, code) = (signature.parameters.len(), &mut body.instructions());
        let (slot, gates_before) = (count as u32 - 1, count as u32);

        code.local_get(slot).i32_const(end as i32).i32_ge_u().if_(BlockType::Empty);
        push_parameters(code, count);
        code.call(host).return_().end();
        // A null pointer announces nothing, so that its trap is seen as one.
        code.local_get(slot).if_(BlockType::Empty);
        code.local_get(slot)
            .i32_const((module.canonical_type(ty) * end) as i32)
            .i32_add()
            .global_set(self.pending_call);
        state.lend_stack(code);
        code.end();

        push_parameters(code, count);
        if is_tail {
            code.return_call_indirect(table, ty).end();
            return module.add_function("wasmlower.host.thunk", signature, body);
        }
        let watch = state.open_gates.zip(self.complaint);
        watch.iter().for_each(|&(gates, _)| _ = code.global_get(gates).local_set(gates_before));
        code.call_indirect(table, ty);
        if let Some((gates, complaint)) = watch {
            code.global_get(gates).local_get(gates_before).i32_ne();
            code.if_(BlockType::Empty).call(complaint).end();
        }
        clear(code, [Some(self.pending_call)]);
        state.reclaim_stack(code);
        code.end();
        module.add_function("wasmlower.host.thunk", signature, body)
    }

    pub(super) fn wrap_elements(&mut self, module: &mut Module) {
        let has_tail_calls =
            module.defined_functions().any(|f| !module.uses(f).tail_calls.is_empty());
        for (place, slot) in self.table.slots.clone().enumerate() {
            let function = self.table.function_at(module, place);
            let (signature, mut body) = (module.signature_of(function).clone(), Function::new([]));
            let (count, code) = (signature.parameters.len(), &mut body.instructions());
            let own = slot + module.type_of(function) * self.table.slots.end;
            code.global_get(self.pending_call).i32_const(own as i32).i32_ne().if_(BlockType::Empty);
            call_gate(code, count, self.gate_for(module, function));
            clear(code.end(), [Some(self.pending_call)]);
            self.wrappers.state.reclaim_stack(code);
            push_parameters(code, count);
            // A program that has tail calls may rely on them for an endless chain.
            if has_tail_calls { code.return_call(function) } else { code.call(function) }.end();
            let stub = module.add_function("wasmlower.host.stub", signature, body);
            module.segments_mut()[0].elements[place] = Element::Function(stub);
        }
    }

    /// Returns what the host is to call in place of `function`.
    pub(super) fn add_export(&mut self, module: &mut Module, function: u32) -> u32 {
        let count = module.signature_of(function).parameters.len();
        let gate = self.gate_for(module, function);
        self.wrappers.add_entry(module, function, |code| {
            code.global_get(self.pending_call).if_(BlockType::Empty);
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
                self.gates.push((
                    module.add_function(
                        "wasmlower.host.gate",
                        signature.clone(),
                        Function::new([]),
                    ),
                    Vec::new(),
                ));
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
            let dispatch = module.add_function("wasmlower.host.dispatch", signature, dispatch);
            module.define(*gate, self.wrappers.write_gate(dispatch, count));
        }
    }
}

fn call_gate(code: &mut InstructionSink, parameters: usize, (gate, number): (u32, usize)) {
    push_parameters(code, parameters);
    code.i32_const(number as i32).call(gate).return_();
}
