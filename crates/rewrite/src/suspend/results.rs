//! The globals through which a result gets from a resumed function to the saved frame of its caller, and a
//! restored value to its local.

use std::collections::HashMap;

use wasm_encoder::{Function, InstructionSink, ValType};
use wasmlower_wasm::snippets::{switch, zero};
use wasmlower_wasm::{Module, Signature};

/// An engine is slow to compile a function with many more cases than these bits count.
pub(crate) const GROUP_BITS: u32 = 10;

/// A value's type, and how many of the values before it have the same.
pub(crate) type Slot = (ValType, usize);

pub(crate) fn slots(types: &[ValType]) -> Vec<Slot> {
    let mut counts: HashMap<ValType, usize> = HashMap::new();
    types
        .iter()
        .map(|&ty| (ty, *counts.entry(ty).and_modify(|count| *count += 1).or_default()))
        .collect()
}

pub(crate) struct Results {
    globals: HashMap<Slot, u32>,
    carriers: HashMap<Slot, u32>,
}

impl Results {
    /// `known` has the runtime's own globals, at most one of each type.
    pub(crate) fn new(known: &[(ValType, u32)]) -> Self {
        let globals = known.iter().map(|&(ty, global)| ((ty, 0), global)).collect();
        Self { globals, carriers: HashMap::new() }
    }

    pub(crate) fn global(&mut self, module: &mut Module, slot: Slot) -> u32 {
        *self.globals.entry(slot).or_insert_with(|| module.add_global(slot.0))
    }

    /// A global that brings a restored value to its local, while another may hold a result.
    pub(crate) fn carrier(&mut self, module: &mut Module, slot: Slot) -> u32 {
        *self.carriers.entry(slot).or_insert_with(|| module.add_global(slot.0))
    }

    pub(crate) fn globals_of(&mut self, module: &mut Module, function: u32) -> Vec<u32> {
        let slots = slots(&module.signature_of(function).results);
        slots.into_iter().map(|slot| self.global(module, slot)).collect()
    }

    /// Gives `placeholder` a body that calls one of `functions` by its number.
    pub(crate) fn write_resume_function(
        &mut self,
        module: &mut Module,
        placeholder: u32,
        functions: &[u32],
    ) {
        if functions.len() <= 1 << GROUP_BITS {
            let body = self.resume_one_of(module, functions);
            return module.define(placeholder, body);
        }
        let groups = functions.chunks(1 << GROUP_BITS);
        let mut body = Function::new([]);
        let code = &mut body.instructions();
        switch(code, groups.len(), |code| {
            _ = code.local_get(0).i32_const(GROUP_BITS as i32).i32_shr_u();
        });
        for group in groups {
            let group = self.add_group(module, group);
            code.end().local_get(0).call(group).return_();
        }
        code.end();
        module.define(placeholder, body);
    }

    /// Adds a function that calls one of these by the low bits of its number.
    pub(crate) fn add_group(&mut self, module: &mut Module, group: &[u32]) -> u32 {
        let signature = Signature { parameters: vec![ValType::I32], results: Vec::new() };
        let body = self.resume_one_of(module, group);
        module.add_function("wasmlower.resume", signature, body)
    }

    fn resume_one_of(&mut self, module: &mut Module, group: &[u32]) -> Function {
        let mut body = Function::new([]);
        let select = |code: &mut InstructionSink| {
            _ = code.local_get(0).i32_const((1 << GROUP_BITS) - 1).i32_and();
        };
        switch(&mut body.instructions(), group.len(), select);
        for &function in group {
            body.instructions().end();
            // It reads its arguments from its saved frame.
            for &ty in &module.signature_of(function).parameters {
                body.instruction(&zero(ty));
            }
            let code = &mut body.instructions();
            code.call(function);
            for global in self.globals_of(module, function).into_iter().rev() {
                code.global_set(global);
            }
            code.return_();
        }
        body.instructions().end();
        body
    }
}
