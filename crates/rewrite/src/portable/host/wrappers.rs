//! Writes the functions that stand between the program and the host.

use wasm_encoder::{BlockType, Function, InstructionSink, ValType};
use wasmlower_wasm::snippets::{push_parameters, switch};
use wasmlower_wasm::{Callee, Import, Module, Signature};

use super::state::{State, clear};
use crate::portable::fibers::HostHooks;
use crate::portable::link::Host;
use crate::portable::symbols::Symbols;
use crate::portable::{abi, complaint};

/// In `host_function`, any but an import that has a name of the user's. Those follow by their indices.
const UNNAMED: i32 = 1;

/// As in the runtime's `enum Import`.
#[derive(Clone, Copy)]
enum Edge {
    PlainImport = 1,
    MayWait = 2,
    OutermostGate = 4,
}

pub(super) struct Wrappers<'a> {
    pub(super) state: State,
    pub(super) symbols: &'a Symbols<'a>,
    fibers: Option<&'a HostHooks>,
    /// The runtime's functions that set the exceptions aside, and that put them back.
    exceptions: Option<(u32, u32)>,

    /// Frees what the last call from the host has left, if a trap ended it.
    recover: u32,
    /// Does that, and begins a new call.
    enter: u32,
}

impl<'a> Wrappers<'a> {
    /// Adds the globals and the functions that all wrappers share.
    pub(super) fn add(
        module: &mut Module,
        symbols: &'a Symbols,
        fibers: Option<&'a HostHooks>,
    ) -> Self {
        let state = State::add(module, symbols);
        let function = |name: &str| symbols.function(name);
        let exceptions = function(abi::HIDE_EXCEPTIONS).zip(function(abi::RESTORE_EXCEPTIONS));
        // There a thread calls imports before it has its thread-locals.
        let exceptions = exceptions
            .filter(|_| !matches!(symbols.link.host, Host::Emscripten { has_threads: true, .. }));
        let after_trap =
            [fibers.map(|fibers| fibers.abandon_call), function(abi::ABANDON_CALLS_EXCEPTIONS)];

        let mut recover = Function::new([]);
        let code = &mut recover.instructions();
        code.global_get(state.running).i32_eqz().br_if(0);
        if let Some(pending_call) = state.pending_call {
            code.global_get(pending_call).br_if(0);
        }
        state.free_stack(code);
        // The trap may have ended the host's function too.
        clear(code, [symbols.active_handlers, symbols.unwinding, state.host_function]);
        after_trap.into_iter().flatten().for_each(|function| _ = code.call(function));
        clear(code, [Some(state.running)]);
        code.end();
        let recover = module.add_function("wasmlower.host.recover", Signature::default(), recover);

        let mut enter = Function::new([]);
        state.begin_call(enter.instructions().call(recover));
        enter.instructions().end();
        let enter = module.add_function("wasmlower.host.enter", Signature::default(), enter);
        Self { state, symbols, fibers, exceptions, recover, enter }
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
        self.state.lend_stack(code);
        clear(code, [Some(self.state.running), self.state.pending_call]);
        code.end();
        module.add_function("wasmlower.host.export", signature, body)
    }

    /// The same for `wasmlower_recover`, by which the host says that none of its calls is running.
    pub(super) fn add_for_recovery(&self, module: &mut Module, function: u32) -> u32 {
        let stale = [self.state.pending_call, self.state.host_function];
        self.add_entry(module, function, |code| clear(code, stale))
    }

    /// Adds what the program calls in place of the host's `callee`.
    pub(super) fn add_for_host(&self, module: &mut Module, callee: Callee) -> u32 {
        let import = if let Callee::Direct(import) = callee { Some(import) } else { None };
        let named = import.filter(|&import| !is_wasi(&module.imports()[import as usize]));
        let number = named.map_or(UNNAMED, |import| UNNAMED + 1 + import as i32);
        let (signature, state) = (stand_in_signature(module, callee), &self.state);
        let count = signature.parameters.len();

        // Under JSPI, other calls may have put their frames below this one's meanwhile.
        let stack_pointer =
            state.stack_pointer.filter(|_| matches!(self.symbols.link.host, Host::Unknown));
        let mut crossing = Crossing::new(self, count, import, stack_pointer);
        let code = &mut crossing.keep();
        if let Some(host_function) = state.host_function {
            code.i32_const(number).global_set(host_function);
        }
        state.lend_stack(code);
        let edge = if crossing.awaited.is_some() { Edge::MayWait } else { Edge::PlainImport };
        push_parameters(&mut crossing.hide(edge), count);
        crossing.function.instruction(&callee.call());
        state.reclaim_stack(&mut crossing.restore());
        module.add_function("wasmlower.host.import", signature, crossing.finish())
    }

    /// The body of a gate, by which the host calls `function` from where no wrapper may have seen it go.
    pub(super) fn write_gate(&self, function: u32, parameters: usize) -> Function {
        let state = &self.state;
        // An export may move the stack pointer on purpose, to make room for the host's data.
        let mut crossing = Crossing::new(self, parameters, None, None);
        crossing.function.instructions().call(self.recover);
        let code = &mut crossing.keep();
        if let Some((global, pending_call)) = state.host_function.zip(state.pending_call) {
            code.i32_const(UNNAMED).global_get(global).global_get(pending_call).select();
            code.global_set(global);
        }
        if let Some(open_gates) = state.open_gates {
            code.global_get(open_gates).i32_const(1).i32_add().global_set(open_gates);
        }
        let code = &mut crossing.hide(Edge::OutermostGate);
        state.begin_call(code);
        push_parameters(code, parameters);
        code.call(function);
        state.lend_stack(&mut crossing.restore());
        crossing.finish()
    }

    /// Adds a function that stops the program with `text`.
    pub(super) fn add_complaint(&self, module: &mut Module, text: &str) -> Option<u32> {
        let (stop, stack_pointer) = self.symbols.stop.zip(self.symbols.stack_pointer)?;
        Some(complaint::add(module, text, stop, stack_pointer))
    }

    /// Adds a version of the runtime's `stop` that blames the host's function, if one is running.
    pub(super) fn add_stop(&self, module: &mut Module, stop: u32, stack_pointer: u32) -> u32 {
        let host_function = self.state.host_function.expect("the module has `stop`");
        let imports = module.imports().iter().map(|import| match is_wasi(import) {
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
        module.add_function("wasmlower.host.stop", module.signature_of(stop).clone(), body)
    }
}

fn is_wasi(import: &Import) -> bool {
    import.module == "wasi_snapshot_preview1" || import.module.starts_with("wasi:")
}

/// That of a function which can stand in for the call. It takes an indirect call's slot last.
pub(super) fn stand_in_signature(module: &Module, callee: Callee) -> Signature {
    let mut signature = module.signature_of_callee(callee).clone();
    signature.parameters.extend(matches!(callee, Callee::Indirect { .. }).then_some(ValType::I32));
    signature
}

/// A function that hides the state of the running calls for a while. Its methods write the steps in
/// order, and each returns the place for what follows.
struct Crossing<'a> {
    wrappers: &'a Wrappers<'a>,
    function: Function,
    /// The globals that it puts back, each with its local.
    kept: Vec<(u32, u32)>,
    /// The locals for what the runtime's hooks return.
    outer_exceptions: u32,
    outer_call: u32,
    /// The `enum Type` of the result, if this is an import in which the host may suspend the program.
    awaited: Option<i32>,
}

impl<'a> Crossing<'a> {
    fn new(
        wrappers: &'a Wrappers,
        parameters: usize,
        import: Option<u32>,
        also_kept: Option<u32>,
    ) -> Self {
        let (outer_exceptions, outer_call) = (parameters as u32, parameters as u32 + 1);
        let others = [wrappers.state.host_function, wrappers.state.open_gates, also_kept];
        let globals = Self::hidden(wrappers).into_iter().chain(others).flatten();
        let kept: Vec<(u32, u32)> = globals.zip(outer_call + 1..).collect();
        let function = Function::new([(2, ValType::I64), (kept.len() as u32, ValType::I32)]);
        let awaited =
            wrappers.fibers.and_then(|fibers| fibers.waiting_imports.get(&import?)).copied();
        Self { wrappers, function, kept, outer_exceptions, outer_call, awaited }
    }

    fn hidden(wrappers: &Wrappers) -> [Option<u32>; 3] {
        [
            wrappers.symbols.active_handlers,
            Some(wrappers.state.running),
            wrappers.state.pending_call,
        ]
    }

    fn keep(&mut self) -> InstructionSink<'_> {
        let mut code = self.function.instructions();
        self.kept.iter().for_each(|&(global, local)| _ = code.global_get(global).local_set(local));
        code
    }

    /// The runtime settles for less than `at_best` where the calls that are running rule that out.
    fn hide(&mut self, at_best: Edge) -> InstructionSink<'_> {
        let mut code = self.function.instructions();
        clear(&mut code, Self::hidden(self.wrappers));
        if let Some((hide, _)) = self.wrappers.exceptions {
            code.call(hide).local_set(self.outer_exceptions);
        }
        if let Some(fibers) = self.wrappers.fibers {
            code.i32_const(at_best as i32).call(fibers.begin_import);
            code.local_set(self.outer_call);
        }
        code
    }

    fn restore(&mut self) -> InstructionSink<'_> {
        let mut code = self.function.instructions();
        self.kept.iter().for_each(|&(global, local)| _ = code.local_get(local).global_set(global));
        clear(&mut code, [self.wrappers.symbols.unwinding]);
        if let Some(fibers) = self.wrappers.fibers {
            code.local_get(self.outer_call).call(fibers.abandon_inner_calls);
        }
        if let Some((_, restore)) = self.wrappers.exceptions {
            code.local_get(self.outer_exceptions).call(restore);
        }
        code
    }

    fn finish(mut self) -> Function {
        let mut code = self.function.instructions();
        // Last, because it may start a suspend.
        if let Some(fibers) = self.wrappers.fibers {
            code.local_get(self.outer_call).i32_const(self.awaited.unwrap_or(0));
            code.call(fibers.end_import);
        }
        code.end();
        self.function
    }
}
