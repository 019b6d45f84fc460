//! Calls from the host, which has no checks.
//!
//! `takers` is 0 then, unless a trap or an unfenced import has left a lowered function's bits in it.

use super::abi::{self, TAKERS};
use crate::ir::{Builder, Function, TypeKind, Value};

const EXPORT_NAME: &str = "wasm-export-name";

/// Gives the export of `function`, if it has one, to a new function that clears those bits.
pub(super) fn separate(function: Function) {
    let (module, ty) = (function.module(), function.ty());
    let is_fixed = !function.is_interposable() && !function.value().has_local_linkage();
    if function.text_attribute(EXPORT_NAME).is_none() || ty.is_variadic() || !is_fixed {
        return;
    }
    let export = module.add_function("", ty);
    export.name_after(function, ".export");
    export.copy_attributes_from(function);
    export.make_replaceable();
    function.remove_text_attribute(EXPORT_NAME);
    module.keep_from_optimizer(&[export.value()]);

    let builder = Builder::at_end(export.append_block(""));
    let outer = TAKERS.get(&builder);
    let others = outer.ty().constant(!(abi::TAKES_EXCEPTION | abi::TAKES_LONGJMP));
    TAKERS.set(&builder, builder.and(outer, others));
    let call = builder.call(function, &Vec::<Value>::from_iter(export.parameters()));
    call.set_convention(function.convention());
    TAKERS.set(&builder, outer);
    builder.ret((ty.result().kind() != TypeKind::Void).then(|| call.value()));
}
