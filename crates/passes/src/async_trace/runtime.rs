//! The runtime in `runtime/async_trace/`. Each object carries the parts that it needs, so the link
//! needs no library, and the hooks can be inlined.

use std::path::Path;

use wasmlower_ir::{Builder, Call, Module, Value};

use crate::diagnostic::Refusal;

/// Each may need those after it. All but the hooks are a COMDAT, of which the linker keeps one.
const PARTS: [&str; 4] = [THROWS, "trace", HOOKS, "map"];
const HOOKS: &str = "hooks";
/// This part defines `__cxa_throw` too, but a program gets it only by calling [`THROW_BACKTRACE`].
const THROWS: &str = "throws";
const THROW_BACKTRACE: &str = "wasmlower_async_throw_backtrace";
const WRAPPED_THROW: &str = "__wrap___cxa_throw";

#[derive(Clone, Copy)]
pub(super) enum Processor {
    X86_64,
    Aarch64,
}

impl Processor {
    pub(super) fn of(module: Module) -> Result<Self, Refusal> {
        let triple = module.triple();
        let is_supported = triple.contains("-linux") && module.size_of(module.pointer()) == 8;
        let mut all = [Self::X86_64, Self::Aarch64].into_iter();
        all.find(|processor| is_supported && triple.split('-').next() == Some(processor.name()))
            .ok_or_else(|| {
                let cause =
                    format!("async traces are for Linux on x86-64 and AArch64, not for {triple}");
                Refusal::new(cause, "use coroutines.cfg and a debugger")
            })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::Aarch64 => "aarch64",
        }
    }

    /// An instruction whose result is the address that follows it.
    pub(super) fn next_address(self) -> &'static str {
        match self {
            Self::X86_64 => "leaq 0(%rip), $0",
            Self::Aarch64 => "adr $0, .+4",
        }
    }
}

/// The functions of `hooks.c`.
#[derive(Clone, Copy)]
pub(super) enum Hook {
    Begin,
    Resume,
    Suspend,
    Transfer,
    Leave,
    Destroy,
    Free,
}

impl Hook {
    const ALL: [Self; 7] = [
        Self::Begin,
        Self::Resume,
        Self::Suspend,
        Self::Transfer,
        Self::Leave,
        Self::Destroy,
        Self::Free,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Begin => "__wasmlower_async_on_begin",
            Self::Resume => "__wasmlower_async_on_resume",
            Self::Suspend => "__wasmlower_async_on_suspend",
            Self::Transfer => "__wasmlower_async_on_transfer",
            Self::Leave => "__wasmlower_async_on_leave",
            Self::Destroy => "__wasmlower_async_on_destroy",
            Self::Free => "__wasmlower_async_on_free",
        }
    }

    pub(super) fn call(self, builder: &Builder, arguments: &[Value]) -> Call {
        let module = builder.module();
        let declared =
            module.symbol(self.name()).and_then(Value::as_function).unwrap_or_else(|| {
                let result =
                    if matches!(self, Self::Transfer) { module.pointer() } else { module.void() };
                let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
                module.add_function(self.name(), result.function(&parameters, false))
            });
        builder.call(declared, arguments)
    }
}

pub(super) fn add(module: Module, directory: &Path) -> Result<(), Refusal> {
    let is_ours =
        |symbol: Value| symbol.name().trim_start_matches('_').starts_with("wasmlower_async_");
    let records_throws = module.symbol(THROW_BACKTRACE).is_some_and(Value::is_undefined);
    if records_throws {
        wrap_own_throws(module);
    }
    for name in PARTS.into_iter().filter(|&name| records_throws || name != THROWS) {
        if !module.symbols().any(|symbol| symbol.is_undefined() && is_ours(symbol)) {
            continue;
        }
        let path = directory.join(name).with_extension("bc");
        module.link_if(&path, |part| prepare(part, name, module)).map_err(|error| {
            let cause = format!("cannot add the runtime in {}: {error}", path.display());
            Refusal::new(cause, "build wasmlower with the clang of its LLVM installed")
        })?;
    }
    let hooks = Hook::ALL.into_iter().filter_map(|hook| module.symbol(hook.name())?.as_function());
    hooks.for_each(|hook| hook.make_internal());
    Ok(())
}

/// The linker does not wrap a symbol that the file itself defines.
fn wrap_own_throws(module: Module) {
    let declaration = module.symbol("__cxa_throw").filter(|symbol| symbol.is_undefined());
    if let Some(declaration) = declaration.filter(|_| module.symbol(WRAPPED_THROW).is_none()) {
        declaration.set_name(WRAPPED_THROW);
    }
}

/// Returns whether `module` needs `part`, and if so makes that ready to be linked into it.
fn prepare(part: Module, name: &str, module: Module) -> bool {
    part.forget_code_options();
    // The pass for fibers would take the whole file for optimised.
    part.forget_optimization();
    for symbol in part.exports().filter(|_| name != HOOKS) {
        symbol.share_between_objects(&format!("__wasmlower_async_v1_{name}_part"));
    }
    module.needs(part)
}
