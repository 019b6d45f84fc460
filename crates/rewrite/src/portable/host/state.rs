//! The globals in which the wrappers keep track of the calls, and the steps that change them.

use wasm_encoder::{ExportKind, InstructionSink, ValType};
use wasmlower_wasm::{Export, Module};

use crate::portable::symbols::Symbols;

/// Keeps `running` from being 0 where the stack pointer is.
const RUNNING_TAG: i32 = 1;

pub(super) struct State {
    pub(super) running: u32,
    /// Which of the host's functions is running, or 0, for the message of an unwind that reaches it.
    pub(super) host_function: Option<u32>,
    /// For a table that the host can reach. `table` explains both.
    pub(super) pending_call: Option<u32>,
    pub(super) open_gates: Option<u32>,

    pub(super) stack_pointer: Option<u32>,
    /// What the host gets if the module exports its stack pointer. The two agree while the host has
    /// control. Otherwise this one stays where the call began, so a trap leaves it right, and whatever the
    /// host then writes to it is respected.
    hosts_stack_pointer: Option<u32>,
}

impl State {
    pub(super) fn add(module: &mut Module, symbols: &Symbols) -> Self {
        let (stack_pointer, is_open) = (symbols.stack_pointer, symbols.table.is_open);
        let hosts_stack_pointer = stack_pointer.and_then(|global| export_copy(module, global));
        let mut add_if = |is_needed: bool| is_needed.then(|| module.add_global(ValType::I32));
        Self {
            host_function: add_if(symbols.stop.is_some()),
            pending_call: add_if(is_open),
            open_gates: add_if(is_open && symbols.stop.is_some()),
            running: module.add_global(ValType::I32),
            stack_pointer,
            hosts_stack_pointer,
        }
    }

    /// Puts the stack pointer where the call that a trap has ended began, or where the host has put it.
    pub(super) fn free_stack(&self, code: &mut InstructionSink) {
        match (self.hosts_stack_pointer, self.stack_pointer) {
            (None, Some(own)) => _ = self.push_start_of_call(code).global_set(own),
            _ => self.take_stack(code),
        }
    }

    pub(super) fn begin_call(&self, code: &mut InstructionSink) {
        self.take_stack(code);
        code.i32_const(RUNNING_TAG);
        if let Some(stack_pointer) = self.stack_pointer {
            code.global_get(stack_pointer).i32_or();
        }
        code.global_set(self.running);
    }

    fn take_stack(&self, code: &mut InstructionSink) {
        if let Some((hosts, own)) = self.hosts_stack_pointer.zip(self.stack_pointer) {
            code.global_get(hosts).global_set(own);
        }
    }

    /// For when the host may get control.
    pub(super) fn lend_stack(&self, code: &mut InstructionSink) {
        if let Some((hosts, own)) = self.hosts_stack_pointer.zip(self.stack_pointer) {
            code.global_get(own).global_set(hosts);
        }
    }

    /// For when the running call has control again.
    pub(super) fn reclaim_stack(&self, code: &mut InstructionSink) {
        if let Some(hosts) = self.hosts_stack_pointer {
            // No call has begun if the host has got hold of a function by `ref.func`.
            self.push_start_of_call(code).global_get(hosts).global_get(self.running).select();
            code.global_set(hosts);
        }
    }

    fn push_start_of_call<'a, 'b>(
        &self,
        code: &'a mut InstructionSink<'b>,
    ) -> &'a mut InstructionSink<'b> {
        code.global_get(self.running).i32_const(RUNNING_TAG).i32_xor()
    }
}

/// Exports a copy of `global` in its place. `None` if the module imports it, or does not export it.
fn export_copy(module: &mut Module, global: u32) -> Option<u32> {
    let is_it = |export: &Export| export.kind == ExportKind::Global && export.index == global;
    let copy = module.exports().iter().any(is_it).then(|| module.add_copy_of_global(global))??;
    module.exports_mut().iter_mut().filter(|export| is_it(export)).for_each(|e| e.index = copy);
    Some(copy)
}

pub(super) fn clear<const COUNT: usize>(code: &mut InstructionSink, globals: [Option<u32>; COUNT]) {
    globals.into_iter().flatten().for_each(|global| _ = code.i32_const(0).global_set(global));
}
