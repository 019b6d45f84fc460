//! Questions about the type of a value.

use wasm_encoder::{AbstractHeapType, HeapType, RefType, ValType};

/// Whether it has a 0 or a null.
pub fn has_zero(ty: ValType) -> bool {
    nullable(ty) == ty
}

/// The nearest type that has one.
pub fn nullable(ty: ValType) -> ValType {
    match ty {
        ValType::Ref(reference) => RefType { nullable: true, ..reference }.into(),
        _ => ty,
    }
}

pub fn is_exception(ty: ValType) -> bool {
    matches!(ty, ValType::Ref(reference) if is_exception_heap(reference.heap_type))
}

pub fn is_exception_heap(heap: HeapType) -> bool {
    matches!(heap, HeapType::Abstract { ty: AbstractHeapType::Exn | AbstractHeapType::NoExn, .. })
}

/// A struct counts, as one may hold a function.
pub(crate) fn may_be_function(ty: ValType) -> bool {
    use AbstractHeapType::{Exn, Extern};
    matches!(ty, ValType::Ref(reference)
        if !matches!(reference.heap_type, HeapType::Abstract { ty: Extern | Exn, .. }))
}
