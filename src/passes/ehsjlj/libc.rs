//! The C library's `setjmp` and `longjmp`, which have no definition: no use of them may remain.

use std::collections::HashSet;

use super::mechanism::portable::DEFERRED_SETJMP;
use super::runtime::{self, CType, Routine};
use super::setjmp_pointer;
use crate::diagnostic::Refusal;
use crate::ir::{Builder, Call, Function, Module, Value};

static SETJMPS: [Routine; 3] = [setjmp("setjmp"), setjmp("_setjmp"), setjmp(DEFERRED_SETJMP)];
static LONGJMPS: [Routine; 2] = [longjmp("longjmp"), longjmp("_longjmp")];

const fn setjmp(name: &'static str) -> Routine {
    Routine::new(name, CType::Int, &[CType::Pointer], "returns_twice")
}

const fn longjmp(name: &'static str) -> Routine {
    Routine::new(name, CType::Void, &[CType::Pointer, CType::Int], "noreturn")
}

/// The declarations that the module uses. A function that it defines is the user's own.
#[derive(Default)]
pub(super) struct Libc {
    setjmps: Vec<Function>,
    longjmps: Vec<Function>,
    setjmp_callers: HashSet<Function>,
}

impl Libc {
    /// Leaves only direct calls of setjmp.
    pub(super) fn find(module: Module) -> Result<Self, Refusal> {
        let setjmps = used_declarations(module, &SETJMPS)?;
        let longjmps = used_declarations(module, &LONGJMPS)?;
        let calls = || setjmps.iter().copied().flat_map(Function::call_sites);
        if let Some(call) = calls().find(|call| call.is_must_tail()) {
            let cause = "a `musttail` call of setjmp leaves no frame to come back to";
            return Err(Refusal::new(cause, "make it a plain call").at(call.instruction()));
        }
        if setjmps.iter().copied().any(Function::has_address_taken) {
            setjmp_pointer::replace(module, &setjmps, SETJMPS[0].ty(module))?;
        }
        let setjmp_callers = calls().map(|call| call.instruction().function()).collect();
        Ok(Self { setjmps, longjmps, setjmp_callers })
    }

    pub(super) fn is_used(&self) -> bool {
        !self.setjmps.is_empty() || !self.longjmps.is_empty()
    }

    pub(super) fn is_setjmp(&self, call: Call) -> bool {
        call.called_function().is_some_and(|callee| self.setjmps.contains(&callee))
    }

    pub(super) fn is_setjmp_caller(&self, function: Function) -> bool {
        self.setjmp_callers.contains(&function)
    }

    /// Makes every longjmp the runtime's `raise`.
    pub(super) fn redirect_longjmps(&self, module: Module, raise: &Routine) {
        for &longjmp in &self.longjmps {
            let raise = raise.get(module);
            for call in longjmp.call_sites() {
                redirect(call, raise);
            }
            // Through a pointer, the two have the same Wasm signature.
            longjmp.value().replace_uses_with(raise.value());
        }
    }

    /// Leaves the setjmps for a later run, under another name. Each longjmp must have been redirected.
    pub(super) fn rename_setjmps(self, module: Module, name: &'static str) {
        for old in &self.setjmps {
            old.value().replace_uses_with(setjmp(name).get(module).value());
        }
        self.erase();
    }

    /// Each setjmp must have been lowered by now, and each longjmp redirected.
    pub(super) fn erase(self) {
        self.setjmps.into_iter().chain(self.longjmps).for_each(Function::erase);
    }
}

/// Renames the user's `static` namesakes, which LLVM's pass would take for the library's.
/// Tells whether there were any.
pub(super) fn hide_namesakes(module: Module) -> bool {
    let routines = SETJMPS.iter().chain(&LONGJMPS);
    routines.filter(|routine| runtime::vacate(module, &routine.name)).count() > 0
}

fn used_declarations(module: Module, routines: &[Routine]) -> Result<Vec<Function>, Refusal> {
    let mut found = Vec::new();
    for routine in routines {
        let symbol = module.symbol(&routine.name).and_then(Value::as_function);
        let Some(function) = symbol.filter(|function| function.is_declaration()) else { continue };
        function.remove_dead_constant_users();
        if !function.value().is_used() {
            continue;
        }
        if function.text_attribute("no-prototype").is_none() {
            routine.check(module)?;
        }
        let expected = routine.ty(module);
        if let Some(call) = function.call_sites().find(|call| call.function_type() != expected) {
            let refusal = runtime::mismatch(&routine.name, call.function_type(), expected);
            return Err(refusal.at(call.instruction()));
        }
        found.push(function);
    }
    Ok(found)
}

fn redirect(call: Call, raise: Function) {
    if call.function_type() == raise.ty() {
        call.set_callee(raise.value());
        call.remove_flag("nounwind");
        return;
    }
    let call = call.without_handler();
    let builder = Builder::before(call.instruction()).within(call.funclet());
    let typed = call.arguments().into_iter().zip(raise.ty().parameters());
    let arguments: Vec<Value> = typed.map(|(value, ty)| builder.cast(value, ty)).collect();
    builder.call(raise, &arguments);
    call.instruction().erase();
}
