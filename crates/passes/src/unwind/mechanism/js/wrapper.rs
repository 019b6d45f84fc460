//! Making a call through Emscripten's `invoke_*` wrappers.

use std::collections::HashMap;

use super::abi::{self, letter};
use super::thunk::Thunks;
use crate::diagnostic::Refusal;
use crate::unwind::frame::Frame;
use wasmlower_ir::{
    Attribute, Builder, Call, Function, Module, Position, Type, TypeKind, Value, convention,
};

pub(super) fn check(call: Call) -> Result<(), Refusal> {
    let mut parameters = (0..call.arguments().len() as u32).map(Position::Param);
    let obstacle = if call.called_function().is_some_and(Function::is_intrinsic) {
        format!("the intrinsic `{}`", call.callee().name())
    } else if call.has_operand_bundles() {
        "a call with an operand bundle".to_owned()
    } else if parameters.any(|position| call.attribute(position, "swifterror").is_some()) {
        "a call with a `swifterror` argument".to_owned()
    } else if call.value().ty().kind() == TypeKind::FuncRef {
        "a call that returns a `funcref`".to_owned()
    } else {
        return Ok(());
    };
    Err(Refusal::new(
        format!("{obstacle} may unwind here, but cannot go through a JavaScript wrapper"),
        "move it to a function of its own that is not inlined",
    )
    .at(call.instruction()))
}

#[derive(Default)]
pub(super) struct Wrappers {
    /// By the type of the function that they call.
    declared: HashMap<Type, Function>,
    thunks: Thunks,
}

impl Wrappers {
    /// Emits `call` again through a wrapper, and returns its result. `scratch` belongs to the
    /// calling function, and is made when first needed.
    pub(super) fn call(
        &mut self,
        builder: &Builder,
        call: Call,
        scratch: &mut Option<Frame>,
    ) -> Value {
        if fits_a_wrapper(builder.module(), call) {
            let wrapped =
                self.call_as(builder, call.function_type(), call.callee(), &call.arguments());
            copy_abi_attributes(call, wrapped);
            return wrapped.value();
        }
        let scratch =
            scratch.get_or_insert_with(|| Frame::new(builder.function(), "invoke.scratch"));
        let packed = self.thunks.pack(builder, call, scratch);
        let wrapped =
            self.call_as(builder, packed.thunk.ty(), packed.thunk.value(), &packed.arguments);
        packed.result.map_or(wrapped.value(), |slot| slot.load(builder, ""))
    }

    fn call_as(&mut self, builder: &Builder, ty: Type, callee: Value, arguments: &[Value]) -> Call {
        let wrapper = *self.declared.entry(ty).or_insert_with(|| declare(builder.module(), ty));
        let call = builder.call(wrapper, &[&[callee], arguments].concat());
        call.set_convention(convention::EMSCRIPTEN_INVOKE);
        call
    }
}

/// Whether JavaScript can make the call as it stands, given the callee's address.
fn fits_a_wrapper(module: Module, call: Call) -> bool {
    let (callee, ty) = (call.callee(), call.function_type());
    // The backend repairs a mismatch, and learns a missing prototype, only from a direct call.
    let is_called_as_declared = callee.global_type().is_none_or(|declared| declared == ty)
        && call.called_function().is_none_or(|f| f.text_attribute("no-prototype").is_none());
    is_called_as_declared
        && !callee.is_inline_asm()
        && callee.ty() == module.pointer()
        && matches!(call.convention(), convention::C | convention::FAST | convention::COLD)
        && ty.parameters().into_iter().chain([ty.result()]).all(|ty| letter(module, ty).is_some())
}

/// Copies only the attributes that affect how arguments are passed. The others may not hold for a
/// call that unwinds.
fn copy_abi_attributes(call: Call, wrapped: Call) {
    for index in 0..call.arguments().len() as u32 {
        let of = |name: &str| call.abi_attribute(Position::Param(index), name);
        let alignment: Option<Attribute> = of("byval").and_then(|_| of("align"));
        for attribute in
            [of("zeroext"), of("signext"), of("byval"), alignment].into_iter().flatten()
        {
            wrapped.add_attribute(Position::Param(index + 1), attribute);
        }
    }
}

/// Declares the wrapper for callees of this type. We set its import name ourselves, because the
/// backend does so only if it has LLVM's own Emscripten flags.
fn declare(module: Module, callee: Type) -> Function {
    let (result, mut parameters) = (callee.result(), callee.parameters());
    // Variadic arguments are passed in memory, through one extra pointer.
    let rest = callee.is_variadic().then(|| module.pointer());
    let signature = || [result].into_iter().chain(parameters.iter().copied());
    let letters: Option<String> = signature().chain(rest).map(|ty| letter(module, ty)).collect();
    let words: Vec<String> = signature().map(word).chain(rest.map(|_| "...".to_owned())).collect();

    parameters.insert(0, module.pointer());
    let ty = result.function(&parameters, callee.is_variadic());
    let wrapper = module.add_function(&format!("__invoke_{}", words.join("_")), ty);
    wrapper.set_convention(convention::EMSCRIPTEN_INVOKE);
    wrapper.add_flag("nounwind");
    abi::import(wrapper, &format!("invoke_{}", letters.expect("the call fits a wrapper")));
    wrapper
}

fn word(ty: Type) -> String {
    match ty.kind() {
        TypeKind::ExternRef => "externref".to_owned(),
        TypeKind::FuncRef => "funcref".to_owned(),
        _ => ty.to_string(),
    }
}
