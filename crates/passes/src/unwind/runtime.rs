//! Describes the functions and variables that lowered code expects a runtime library to define, and
//! checks that the module does not declare them differently.

use std::borrow::Cow;

use crate::diagnostic::Refusal;
use wasmlower_ir::{Function, Instruction, Module, Type, Value};

/// Begins the name of each function that we define. No C or C++ name has a dot.
pub(super) const OUR_PREFIX: &str = "wasmlower.";

/// The C types of the runtime's interface.
#[derive(Clone, Copy)]
pub(super) enum CType {
    Void,
    Int,
    /// `uintptr_t`
    Address,
    Pointer,
}

impl CType {
    pub(super) fn in_module(self, module: Module) -> Type {
        match self {
            Self::Void => module.void(),
            Self::Int => module.int(32),
            Self::Address => module.address_int(),
            Self::Pointer => module.pointer(),
        }
    }
}

/// A function that lowered code calls. It is declared in the module when first needed.
#[derive(Clone)]
pub(super) struct Routine {
    pub(super) name: Cow<'static, str>,
    pub(super) result: CType,
    pub(super) parameters: Cow<'static, [CType]>,
    /// The attribute that its declaration gets.
    pub(super) flag: &'static str,
}

impl Routine {
    pub(super) const fn new(
        name: &'static str,
        result: CType,
        parameters: &'static [CType],
        flag: &'static str,
    ) -> Self {
        Self { name: Cow::Borrowed(name), result, parameters: Cow::Borrowed(parameters), flag }
    }

    pub(super) fn ty(&self, module: Module) -> Type {
        let parameters: Vec<Type> = self.parameters.iter().map(|ty| ty.in_module(module)).collect();
        self.result.in_module(module).function(&parameters, false)
    }

    pub(super) fn check(&self, module: Module) -> Result<(), Refusal> {
        let symbol = module.symbol(&self.name).filter(|symbol| !symbol.has_local_linkage());
        check(module, &self.name, self.ty(module))?;
        match symbol.filter(|symbol| symbol.as_function().is_none()) {
            None => Ok(()),
            Some(alias) => Err(Refusal::new(
                format!(
                    "`{}` is an alias here, but the runtime has a function of that name",
                    self.name
                ),
                "give your own symbol another name",
            )
            .at(some_use(alias))),
        }
    }

    /// The module's declaration, made now if it has none. [`Self::check`] must have passed.
    pub(super) fn get(&self, module: Module) -> Function {
        vacate(module, &self.name);
        module.symbol(&self.name).and_then(Value::as_function).unwrap_or_else(|| {
            let function = module.add_function(&self.name, self.ty(module));
            function.add_flag(self.flag);
            function
        })
    }
}

pub(super) struct ThreadLocal {
    pub(super) name: &'static str,
    pub(super) ty: CType,
}

impl ThreadLocal {
    pub(super) fn check(&self, module: Module) -> Result<(), Refusal> {
        check(module, self.name, self.ty.in_module(module))
    }

    /// The variable's address. [`Self::check`] must have passed.
    pub(super) fn get(&self, module: Module) -> Value {
        vacate(module, self.name);
        module.thread_local(self.name, self.ty.in_module(module))
    }
}

/// Renames a `static` of the user's that happens to be called `name`.
pub(super) fn vacate(module: Module, name: &str) {
    if let Some(local) = module.symbol(name).filter(|symbol| symbol.has_local_linkage()) {
        local.set_name(&format!("{name}.local"));
    }
}

pub(super) fn check(module: Module, name: &str, expected: Type) -> Result<(), Refusal> {
    let Some(symbol) = module.symbol(name).filter(|symbol| !symbol.has_local_linkage()) else {
        return Ok(());
    };
    match symbol.global_type() {
        Some(found) if found != expected => {
            Err(mismatch(name, found, expected).at(some_use(symbol)))
        }
        _ => Ok(()),
    }
}

pub(super) fn mismatch(name: &str, found: Type, expected: Type) -> Refusal {
    Refusal::new(
        format!("`{name}` is declared as `{found}`, but the runtime's is `{expected}`"),
        "correct the declaration, or give your own symbol another name",
    )
}

/// An instruction that uses `symbol`. A diagnostic about a declaration points there, because a
/// declaration has no source location.
pub(super) fn some_use(symbol: Value) -> Option<Instruction> {
    // Uses are listed newest first.
    symbol.users().into_iter().rev().find_map(Value::as_instruction)
}
