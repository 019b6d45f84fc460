//! How the alloca of a variable divides into scalars, each of which can be a fragment of the variable.

use std::ffi::CStr;

use crate::bindings::sys::LLVMTypeKind::LLVMArrayTypeKind;
use crate::bindings::sys::target;
use crate::bindings::{LLVMTypeRef, api};
use crate::handle::{Instruction, Module, Type};
use crate::{Opcode, TypeKind};

impl Instruction {
    /// The offset and the type of each integer, pointer and float in an `alloca`. `None` if there
    /// are more than `most`, if one is not aligned, or if it holds anything else. That may be
    /// another member of a union, in the padding of the one that gives the union its type.
    pub fn allocated_scalars(self, most: usize) -> Option<Vec<(u64, Type)>> {
        let whole = Type(unsafe { api::LLVMGetAllocatedType(self.expect(Opcode::Alloca)) });
        let module = self.function().module();
        let (mut pending, mut scalars) = (vec![(0, whole, false)], Vec::new());
        while let Some((start, ty, is_in_union)) = pending.pop() {
            if matches!(ty.kind(), TypeKind::Integer { bits: ..=64 } | TypeKind::Pointer)
                || ty.is_float()
            {
                let alignment = module.align_of(ty);
                (alignment <= self.alignment() && start % u64::from(alignment) == 0)
                    .then_some(())?;
                scalars.push((start, ty));
            } else {
                let (parts, is_in_union) =
                    (parts_of(ty, module, most)?, is_in_union || is_union(ty));
                let filled: u64 = parts.iter().map(|&(_, part)| module.size_of(part)).sum();
                (!is_in_union || filled == module.size_of(ty)).then_some(())?;
                let parts = parts.into_iter().rev();
                pending.extend(parts.map(|(offset, part)| (start + offset, part, is_in_union)));
            }
            (scalars.len() <= most).then_some(())?;
        }
        Some(scalars)
    }
}

fn parts_of(ty: Type, module: Module, most: usize) -> Option<Vec<(u64, Type)>> {
    if let Some((element, count)) = as_array(ty) {
        // Such bytes are more often the storage of one value than a text.
        if element == module.int(8) && matches!(count, 2 | 4 | 8) {
            return Some(vec![(0, module.int(8 * count as u32))]);
        }
        let size = module.size_of(element);
        return (count <= most as u64).then(|| (0..count).map(|n| (n * size, element)).collect());
    }
    let mut fields = Some(ty.fields()).filter(|fields| !fields.is_empty() && !ty.is_scalable())?;
    // That is how clang writes the padding at the end of a class.
    let is_packed = unsafe { api::LLVMIsPackedStruct(ty.0) != 0 };
    fields.pop_if(|last| is_packed && as_array(*last).is_some_and(|(e, _)| e == module.int(8)));
    let layout = unsafe { target::LLVMGetModuleDataLayout(module.raw()) };
    let offset = |index: u32| unsafe { target::LLVMOffsetOfElement(layout, ty.0, index) };
    Some((0..).zip(fields).map(|(index, field)| (offset(index), field)).collect())
}

/// clang says so in the type's name.
fn is_union(ty: Type) -> bool {
    // SAFETY: A structure's name is null or a C string, which lives as long as the type.
    !ty.fields().is_empty()
        && unsafe {
            let name = api::LLVMGetStructName(ty.0);
            !name.is_null() && CStr::from_ptr(name).to_bytes().starts_with(b"union.")
        }
}

/// The type and the number of the elements.
fn as_array(ty: Type) -> Option<(Type, u64)> {
    // The bindings' own declaration returns an enum, which lacks the kinds of a newer LLVM.
    unsafe extern "C" {
        fn LLVMGetTypeKind(ty: LLVMTypeRef) -> u32;
    }
    unsafe {
        (LLVMGetTypeKind(ty.0) == LLVMArrayTypeKind as u32)
            .then(|| (Type(api::LLVMGetElementType(ty.0)), api::LLVMGetArrayLength2(ty.0)))
    }
}
