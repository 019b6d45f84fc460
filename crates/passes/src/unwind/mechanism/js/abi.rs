//! Emscripten's runtime for JavaScript exceptions and longjmp, as LLVM 19 and later use it.

use crate::diagnostic::Refusal;
use crate::unwind::runtime::CType::{Address, Int, Pointer, Void};
use crate::unwind::runtime::{Routine, ThreadLocal};
use wasmlower_ir::{Function, Module, Type, TypeKind};

/// How the last wrapped call ended: 0 if it returned, [`EXCEPTION`], or else the `jmp_buf` of a
/// longjmp. The runtime writes it only while it is 0.
pub(super) const THREW: ThreadLocal = ThreadLocal { name: "__THREW__", ty: Address };
pub(super) const EXCEPTION: i64 = 1;
/// The second argument of the longjmp in [`THREW`].
pub(super) const THREW_VALUE: ThreadLocal = ThreadLocal { name: "__threwValue", ty: Int };

pub(super) const LONGJMP: Routine =
    Routine::new("emscripten_longjmp", Void, &[Address, Int], "noreturn");
/// Unwinds to the next wrapper, which reports an exception if [`THREW`] is still 0. This lets a
/// file that may be linked without the C++ runtime propagate an exception.
pub(super) const UNWIND: Routine = Routine::new("_emscripten_throw_longjmp", Void, &[], "noreturn");

pub(super) const RESUME: Routine = Routine::new("__resumeException", Void, &[Pointer], "noreturn");
pub(super) const TYPE_ID: Routine = Routine::new("llvm_eh_typeid_for", Int, &[Pointer], "nounwind");
/// The type id of the clause that [`find_catch`] chose, or else that of the exception.
pub(super) const SELECTOR: Routine = Routine::new("getTempRet0", Int, &[], "nounwind");

const FIND_CATCH_PREFIX: &str = "__cxa_find_matching_catch_";
/// The number in that function's name is 2 more than its number of arguments.
const FIND_CATCH_BIAS: usize = 2;

/// Declares the function that matches the exception in flight against this many types, and returns
/// the exception.
pub(super) fn find_catch(module: Module, types: usize) -> Function {
    let routine = find_catch_routine(types);
    let function = routine.get(module);
    import(function, &routine.name);
    function
}

fn find_catch_routine(types: usize) -> Routine {
    Routine {
        name: format!("{FIND_CATCH_PREFIX}{}", types + FIND_CATCH_BIAS).into(),
        result: Pointer,
        parameters: vec![Pointer; types].into(),
        flag: "nounwind",
    }
}

/// Marks a function that Emscripten generates on seeing its import.
pub(super) fn import(function: Function, name: &str) {
    function.set_text_attribute("wasm-import-module", "env");
    function.set_text_attribute("wasm-import-name", name);
}

/// The letter for `ty` in a wrapper's name, if JavaScript passes such a value on unchanged. Floats
/// have none, because JavaScript quiets a signalling NaN.
pub(super) fn letter(module: Module, ty: Type) -> Option<char> {
    match ty.kind() {
        TypeKind::Void => Some('v'),
        TypeKind::Integer { bits: ..=32 } => Some('i'),
        TypeKind::Integer { bits: ..=64 } => Some('j'),
        TypeKind::Pointer => letter(module, module.address_int()),
        TypeKind::ExternRef => Some('X'),
        TypeKind::FuncRef => Some('F'),
        TypeKind::Integer { .. } | TypeKind::Other => None,
    }
}

pub(super) fn check(module: Module, exceptions: bool) -> Result<(), Refusal> {
    [THREW, THREW_VALUE].iter().try_for_each(|variable| variable.check(module))?;
    [LONGJMP, UNWIND].iter().try_for_each(|routine| routine.check(module))?;
    if exceptions {
        [RESUME, TYPE_ID, SELECTOR].iter().try_for_each(|routine| routine.check(module))?;
        check_find_catch(module, 0)?;
    }
    Ok(())
}

pub(super) fn check_find_catch(module: Module, types: usize) -> Result<(), Refusal> {
    find_catch_routine(types).check(module)
}
