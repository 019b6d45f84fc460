//! How a result gets from a resumed function to the saved frame of its caller: through globals.

use std::collections::HashMap;

use wasm_encoder::{Function, ValType};

use super::runtime::{RESULT_TYPES, Runtime};
use crate::code::{push_zero, switch};
use crate::module::{Module, Signature};

/// Engines limit the size of a `br_table`, so this many functions share one.
const GROUP_BITS: u32 = 10;

/// A value's type, and how many of the values before it have the same.
pub(super) type Slot = (ValType, usize);

pub(super) fn slots(types: &[ValType]) -> Vec<Slot> {
    let mut counts: HashMap<ValType, usize> = HashMap::new();
    types
        .iter()
        .map(|&ty| (ty, *counts.entry(ty).and_modify(|count| *count += 1).or_default()))
        .collect()
}

pub(super) struct Results {
    globals: HashMap<Slot, u32>,
    resume_function: u32,
}

impl Results {
    pub(super) fn new(runtime: &Runtime) -> Self {
        let globals =
            RESULT_TYPES.iter().map(|&(ty, _)| (ty, 0)).zip(runtime.results.iter().copied());
        Self { globals: globals.collect(), resume_function: runtime.resume_function }
    }

    pub(super) fn global(&mut self, slot: Slot, module: &mut Module) -> u32 {
        *self.globals.entry(slot).or_insert_with(|| module.add_global(slot.0))
    }

    pub(super) fn globals_of(&mut self, function: u32, module: &mut Module) -> Vec<u32> {
        let slots = slots(&module.signature_of(function).results);
        slots.into_iter().map(|slot| self.global(slot, module)).collect()
    }

    /// Gives the runtime's `resume_function` a body that calls one of `functions` by its number.
    pub(super) fn write_resume_function(&mut self, module: &mut Module, functions: &[u32]) {
        let mut groups: Vec<u32> = Vec::new();
        for group in functions.chunks(1 << GROUP_BITS) {
            let mut body = Function::new([]);
            let mut code = body.instructions();
            switch(&mut code, group.len(), |code| {
                _ = code.local_get(0).i32_const((1 << GROUP_BITS) - 1).i32_and();
            });
            for &function in group {
                code.end();
                // It reads its arguments from its saved frame.
                module
                    .signature_of(function)
                    .parameters
                    .iter()
                    .for_each(|&ty| push_zero(&mut code, ty));
                code.call(function);
                for global in self.globals_of(function, module).into_iter().rev() {
                    code.global_set(global);
                }
                code.return_();
            }
            code.end();
            if functions.len() == group.len() {
                return module.replace_body(self.resume_function, body.into_raw_body());
            }
            groups.push(module.add_function(
                Signature { parameters: vec![ValType::I32], results: Vec::new() },
                body,
            ));
        }

        let mut body = Function::new([]);
        let mut code = body.instructions();
        switch(&mut code, groups.len(), |code| {
            _ = code.local_get(0).i32_const(GROUP_BITS as i32).i32_shr_u();
        });
        for group in groups {
            code.end().local_get(0).call(group).return_();
        }
        code.end();
        module.replace_body(self.resume_function, body.into_raw_body());
    }
}
