//! Finds and replaces the uses of the C library's `setjmp` and `longjmp`. On Wasm no library
//! defines them, so no use may remain.

use std::collections::HashSet;

use super::runtime::{self, CType, Routine};
use super::setjmp_pointer;
use crate::diagnostic::{Refusal, Reporter};
use wasmlower_ir::{Builder, Call, Function, Module, Type, TypeKind, Value};

const SETJMPS: [&str; 3] = ["setjmp", "_setjmp", "sigsetjmp"];
const LONGJMPS: [&str; 3] = ["longjmp", "_longjmp", "siglongjmp"];

const fn setjmp(name: &'static str) -> Routine {
    Routine::new(name, CType::Int, &[CType::Pointer], "returns_twice")
}

const LONGJMP: Routine =
    Routine::new("longjmp", CType::Void, &[CType::Pointer, CType::Int], "noreturn");

/// The declarations of `setjmp` and `longjmp` that the module uses. If the module defines a
/// function with one of those names, that function is the user's own and is left alone.
#[derive(Default)]
pub(super) struct Libc {
    setjmps: Vec<Function>,
    longjmps: Vec<Function>,
    setjmp_callers: HashSet<Function>,
}

impl Libc {
    /// Finds the declarations, and rewrites their uses so that setjmp is only called directly and
    /// every call has the standard type. `alias` is a further name for setjmp.
    pub(super) fn find(
        module: Module,
        alias: Option<&str>,
        reporter: &Reporter,
    ) -> Result<Self, Refusal> {
        let setjmps = used_declarations(module, SETJMPS.into_iter().chain(alias));
        let longjmps = used_declarations(module, LONGJMPS.into_iter());
        let (setjmp_type, longjmp_type) = (setjmp("setjmp").ty(module), LONGJMP.ty(module));
        let calls = || setjmps.iter().copied().flat_map(Function::call_sites);
        if let Some(call) = calls().find(|call| call.is_must_tail()) {
            let cause = "a `musttail` call of setjmp leaves no frame to come back to";
            return Err(Refusal::new(cause, "make it a plain call").at(call.instruction()));
        }
        for (functions, ty) in [(&setjmps, setjmp_type), (&longjmps, longjmp_type)] {
            for call in Vec::from_iter(functions.iter().copied().flat_map(Function::call_sites)) {
                conform(call, ty, reporter)?;
            }
        }
        if setjmps.iter().copied().any(Function::has_address_taken) {
            setjmp_pointer::replace(module, &setjmps, setjmp_type)?;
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

    /// Replaces every use of longjmp by the runtime's function that starts one, which `raise_for` gives
    /// for each of its names.
    pub(super) fn redirect_longjmps(&self, module: Module, raise_for: impl Fn(&str) -> Routine) {
        for &longjmp in &self.longjmps {
            let raise = raise_for(&longjmp.name()).get(module);
            for call in longjmp.call_sites() {
                redirect(call, raise);
            }
            // An indirect call still works, because the two have the same Wasm signature.
            longjmp.value().replace_uses_with(raise.value());
        }
    }

    /// Renames setjmp, so that a later run of the pass lowers it. Each longjmp must have been
    /// redirected.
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

/// Renames the user's `static` functions that are called `setjmp`, `longjmp` and so on. LLVM's pass
/// runs after ours, and would mistake them for the library's.
pub(super) fn hide_namesakes(module: Module, setjmp_alias: Option<&str>) {
    for name in SETJMPS.into_iter().chain(setjmp_alias).chain(LONGJMPS) {
        runtime::vacate(module, name);
    }
}

fn used_declarations<'a>(module: Module, names: impl Iterator<Item = &'a str>) -> Vec<Function> {
    let functions = names.filter_map(|name| module.symbol(name)?.as_function());
    let mut declared: Vec<Function> = functions.filter(|f| f.is_declaration()).collect();
    declared.iter().copied().for_each(Function::remove_dead_constant_users);
    declared.retain(|function| function.value().is_used());
    declared
}

/// Rewrites `call` to have the type `expected`. The types differ for `sigsetjmp`, which has one
/// more argument, and for a function that was declared implicitly.
///
/// Build systems test whether a function exists by linking a call without arguments, so such a call
/// must not be an error. It gets a warning and becomes a trap, as it would in wasm-ld.
fn conform(call: Call, expected: Type, reporter: &Reporter) -> Result<(), Refusal> {
    let (found, name) = (call.function_type(), call.callee().name());
    if found == expected {
        return Ok(());
    }
    let is_scalar = |ty: Type| matches!(ty.kind(), TypeKind::Integer { .. } | TypeKind::Pointer);
    let (arguments, parameters) = (call.arguments(), expected.parameters());
    let fits = arguments.len() >= parameters.len()
        && arguments[..parameters.len()].iter().all(|argument| is_scalar(argument.ty()))
        && (is_scalar(found.result()) || !call.value().is_used());
    if !fits && !arguments.is_empty() {
        return Err(runtime::mismatch(&name, found, expected).at(call.instruction()));
    }

    let call = call.without_handler();
    let builder = Builder::before(call.instruction()).within(call.funclet());
    let new = if fits {
        let typed =
            arguments.into_iter().zip(parameters).map(|(value, ty)| builder.cast(value, ty));
        builder.call_as(expected, call.callee(), &Vec::from_iter(typed))
    } else {
        let message = format!("`{name}` is called without a `jmp_buf`, so this call will trap");
        reporter.warn(call.instruction(), &message);
        builder.call(builder.module().intrinsic("llvm.trap"), &[])
    };
    if call.value().is_used() {
        let has_result = is_scalar(new.value().ty());
        let ty = found.result();
        call.value().replace_uses_with(if has_result {
            builder.cast(new.value(), ty)
        } else {
            ty.zero()
        });
    }
    call.instruction().erase();
    if !fits {
        // The backend assumes that nothing follows a trap in its block.
        new.next().split_before("");
        Builder::replacing_terminator(new.block()).unreachable();
    }
    Ok(())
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
