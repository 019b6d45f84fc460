//! Writes the functions that stand between the program and the host.

use wasm_encoder::{BlockType, Function, InstructionSink, ValType};

use crate::calls::Callee;
use crate::code::{push_parameters, switch};
use crate::fibers::HostHooks;
use crate::map::{Map, Symbols};
use crate::module::{Module, Signature};
use crate::{abi, complaint};

/// Keeps `running` from being 0 where the stack pointer is.
const RUNNING_TAG: i32 = 1;

/// In `host_function`, any but an import that has a name of the user's. Those follow by their indices.
const UNNAMED: i32 = 1;

pub(super) struct Wrappers<'a> {
    symbols: &'a Symbols,
    fibers: Option<&'a HostHooks>,
    /// The runtime's functions that set the exceptions aside, and that put them back.
    exceptions: Option<(u32, u32)>,

    running: u32,
    /// Which of the host's functions is running, or 0, for the message of an unwind that reaches it.
    host_function: Option<u32>,
    /// See `table`.
    pub(super) pending_slot: Option<u32>,

    recover: u32,
    enter: u32,
}

pub(super) enum Direction {
    /// With the value of `host_function`.
    ToHost(i32),
    FromHost,
}

impl<'a> Wrappers<'a> {
    /// Adds the globals and the functions that all wrappers share.
    pub(super) fn add(
        module: &mut Module,
        map: &Map,
        symbols: &'a Symbols,
        fibers: Option<&'a HostHooks>,
    ) -> Self {
        let function = |name: &str| map.function(module, name);
        let mut wrappers = Self {
            symbols,
            fibers,
            exceptions: function(abi::HIDE_EXCEPTIONS).zip(function(abi::RESTORE_EXCEPTIONS)),
            running: module.add_global(ValType::I32),
            host_function: symbols.stop.map(|_| module.add_global(ValType::I32)),
            pending_slot: module.table.is_open.then(|| module.add_global(ValType::I32)),
            recover: 0,
            enter: 0,
        };
        wrappers.recover = module.add_function(Signature::default(), wrappers.write_recover());
        let mut enter = Function::new([]);
        wrappers.set_running(enter.instructions().call(wrappers.recover));
        enter.instructions().end();
        wrappers.enter = module.add_function(Signature::default(), enter);
        wrappers
    }

    /// Frees what the last call from the host has left, if a trap ended it.
    fn write_recover(&self) -> Function {
        let mut function = Function::new([]);
        let code = &mut function.instructions();
        code.global_get(self.running).i32_eqz().br_if(0);
        if let Some(pending_slot) = self.pending_slot {
            code.global_get(pending_slot).br_if(0);
        }
        if let Some(stack_pointer) = self.symbols.stack_pointer {
            code.global_get(self.running)
                .i32_const(RUNNING_TAG)
                .i32_xor()
                .global_set(stack_pointer);
        }
        clear(code, [self.symbols.active_handlers, self.symbols.unwinding]);
        if let Some(fibers) = self.fibers {
            code.call(fibers.abandon_call);
        }
        if let Some((_, restore)) = self.exceptions {
            code.i64_const(0).call(restore);
        }
        clear(code, [Some(self.running)]);
        code.end();
        function
    }

    fn set_running(&self, code: &mut InstructionSink) {
        code.i32_const(RUNNING_TAG);
        if let Some(stack_pointer) = self.symbols.stack_pointer {
            code.global_get(stack_pointer).i32_or();
        }
        code.global_set(self.running);
    }

    /// Adds what the host calls in place of `function`. That begins with the code of `prologue`.
    pub(super) fn add_entry(
        &self,
        module: &mut Module,
        function: u32,
        prologue: impl FnOnce(&mut InstructionSink),
    ) -> u32 {
        let (signature, mut body) = (module.signature_of(function).clone(), Function::new([]));
        let code = &mut body.instructions();
        prologue(code);
        code.call(self.enter);
        push_parameters(code, signature.parameters.len());
        code.call(function);
        clear(code, [Some(self.running), self.pending_slot]);
        code.end();
        module.add_function(signature, body)
    }

    /// The same for `wasmlower_recover`, by which the host says that none of its calls is running.
    pub(super) fn add_for_recovery(&self, module: &mut Module, function: u32) -> u32 {
        self.add_entry(module, function, |code| {
            clear(code, [self.pending_slot, self.host_function])
        })
    }

    /// Adds what the program calls in place of the host's `callee`.
    pub(super) fn add_for_host(&self, module: &mut Module, callee: Callee) -> u32 {
        let import = if let Callee::Direct(import) = callee { Some(import) } else { None };
        let named = import.filter(|&import| !module.imports[import as usize].is_wasi());
        let number = named.map_or(UNNAMED, |import| UNNAMED + 1 + import as i32);
        let signature = callee.signature(module);
        let count = signature.parameters.len();
        let body = self.write_crossing(count, Direction::ToHost(number), import, |code| {
            push_parameters(code, count);
            callee.call(code);
        });
        module.add_function(signature, body)
    }

    /// A function that hides the state of the calls that are running while the code of `call` runs.
    pub(super) fn write_crossing(
        &self,
        parameters: usize,
        direction: Direction,
        import: Option<u32>,
        call: impl FnOnce(&mut InstructionSink),
    ) -> Function {
        let hidden = [self.symbols.active_handlers, Some(self.running), self.pending_slot];
        // An export may move the stack pointer on purpose, to make room for the host's data.
        let stack_pointer =
            self.symbols.stack_pointer.filter(|_| matches!(direction, Direction::ToHost(_)));
        let kept: Vec<u32> =
            hidden.into_iter().chain([self.host_function, stack_pointer]).flatten().collect();
        let (outer_exceptions, outer_call) = (parameters as u32, parameters as u32 + 1);
        let kept_in = || kept.iter().copied().zip(outer_call + 1..);
        let awaited = self.fibers.zip(import).and_then(|(f, i)| f.waiting_imports.get(&i).copied());

        let mut function = Function::new([(2, ValType::I64), (kept.len() as u32, ValType::I32)]);
        let code = &mut function.instructions();
        if let Direction::FromHost = direction {
            code.call(self.recover);
        }
        kept_in().for_each(|(global, local)| _ = code.global_get(global).local_set(local));
        match (&direction, self.host_function, self.pending_slot) {
            (&Direction::ToHost(number), Some(global), _) => {
                _ = code.i32_const(number).global_set(global)
            }
            // No wrapper has seen the call of a slot that the host has overwritten.
            (Direction::FromHost, Some(global), Some(pending_slot)) => {
                code.i32_const(UNNAMED)
                    .global_get(global)
                    .global_get(pending_slot)
                    .select()
                    .global_set(global);
            }
            _ => {}
        }
        clear(code, hidden);
        if let Some((hide, _)) = self.exceptions {
            code.call(hide).local_set(outer_exceptions);
        }
        if let Some(fibers) = self.fibers {
            code.i32_const(awaited.is_some().into())
                .call(fibers.begin_import)
                .local_set(outer_call);
        }
        if let Direction::FromHost = direction {
            self.set_running(code);
        }

        call(code);

        kept_in().for_each(|(global, local)| _ = code.local_get(local).global_set(global));
        clear(code, [self.symbols.unwinding]);
        if let Some(fibers) = self.fibers {
            code.local_get(outer_call).call(fibers.abandon_inner_calls);
        }
        if let Some((_, restore)) = self.exceptions {
            code.local_get(outer_exceptions).call(restore);
        }
        // Last, because it may start a suspend.
        if let Some(fibers) = self.fibers {
            code.local_get(outer_call).i32_const(awaited.unwrap_or(0)).call(fibers.end_import);
        }
        code.end();
        function
    }

    /// Adds a version of the runtime's `stop` that blames the host's function, if one is running.
    pub(super) fn add_stop(&self, module: &mut Module, stop: u32, stack_pointer: u32) -> u32 {
        let host_function = self.host_function.expect("the module has `stop`");
        let imports = module.imports.iter().map(|import| match import.is_wasi() {
            true => None,
            false => Some(import.name.to_owned()),
        });
        let names: Vec<Option<String>> =
            [None, Some(abi::described("the host"))].into_iter().chain(imports).collect();

        let mut body = Function::new([]);
        let code = &mut body.instructions();
        code.local_get(0).i32_eqz().if_(BlockType::Empty);
        switch(code, names.len(), |code| _ = code.global_get(host_function));
        for (name, open) in names.iter().zip((0..names.len() as u32).rev()) {
            code.end();
            match name {
                Some(name) => complaint::pass(code, name, stop, stack_pointer).return_(),
                None => code.br(open),
            };
        }
        code.end().local_get(0).call(stop).end();
        module.add_function(module.signature_of(stop).clone(), body)
    }
}

fn clear<const COUNT: usize>(code: &mut InstructionSink, globals: [Option<u32>; COUNT]) {
    globals.into_iter().flatten().for_each(|global| _ = code.i32_const(0).global_set(global));
}
