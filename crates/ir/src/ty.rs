//! Types.

use std::ffi::CStr;
use std::fmt;

use crate::bindings::{LLVMTypeRef, api, sys::LLVMTypeKind};
use crate::ffi;
use crate::handle::{Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TypeKind {
    Void,
    Integer {
        bits: u32,
    },
    Pointer,
    /// Wasm's `externref`. Like `funcref`, it cannot be stored in linear memory.
    ExternRef,
    FuncRef,
    Other,
}

impl Type {
    pub fn kind(self) -> TypeKind {
        unsafe {
            match api::LLVMGetTypeKind(self.0) {
                LLVMTypeKind::LLVMVoidTypeKind => TypeKind::Void,
                LLVMTypeKind::LLVMIntegerTypeKind => {
                    TypeKind::Integer { bits: api::LLVMGetIntTypeWidth(self.0) }
                }
                LLVMTypeKind::LLVMPointerTypeKind => {
                    match api::LLVMGetPointerAddressSpace(self.0) {
                        0 => TypeKind::Pointer,
                        10 => TypeKind::ExternRef,
                        20 => TypeKind::FuncRef,
                        _ => TypeKind::Other,
                    }
                }
                _ => TypeKind::Other,
            }
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind(), TypeKind::Integer { .. })
    }

    /// In any address space.
    pub(crate) fn is_pointer(self) -> bool {
        unsafe { api::LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMPointerTypeKind }
    }

    pub(crate) fn is_sized(self) -> bool {
        unsafe { api::LLVMTypeIsSized(self.0) != 0 }
    }

    /// LLVM takes any value of type `label` for a block, and any of type `metadata` for a wrapper of
    /// metadata. So no constant may have those types.
    fn is_data(self) -> bool {
        use LLVMTypeKind::{LLVMFunctionTypeKind, LLVMLabelTypeKind, LLVMMetadataTypeKind};
        let kind = unsafe { api::LLVMGetTypeKind(self.0) };
        !matches!(kind, LLVMFunctionTypeKind | LLVMLabelTypeKind | LLVMMetadataTypeKind)
    }

    /// Whether its size is a multiple of a vector length that is known only at run time, as on SVE.
    pub fn is_scalable(self) -> bool {
        unsafe { ffi::is_scalable(self.0.cast()) }
    }

    /// Whether it is an array, a structure or a vector of fixed length.
    pub(crate) fn has_elements(self) -> bool {
        use LLVMTypeKind::{LLVMArrayTypeKind, LLVMStructTypeKind, LLVMVectorTypeKind};
        let kind = unsafe { api::LLVMGetTypeKind(self.0) };
        matches!(kind, LLVMArrayTypeKind | LLVMStructTypeKind | LLVMVectorTypeKind)
    }

    pub fn is_reference(self) -> bool {
        matches!(self.kind(), TypeKind::ExternRef | TypeKind::FuncRef)
    }

    /// Whether this is `float` or `double`.
    pub fn is_float(self) -> bool {
        let kind = unsafe { api::LLVMGetTypeKind(self.0) };
        matches!(kind, LLVMTypeKind::LLVMFloatTypeKind | LLVMTypeKind::LLVMDoubleTypeKind)
    }

    pub fn is_token(self) -> bool {
        unsafe { api::LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMTokenTypeKind }
    }

    /// The type of a function that returns `self`.
    pub fn function(self, parameters: &[Type], variadic: bool) -> Type {
        assert!(parameters.iter().all(|ty| ty.kind() != TypeKind::Void), "a parameter is void");
        let mut raw: Vec<LLVMTypeRef> = parameters.iter().map(|ty| ty.0).collect();
        let count = raw.len() as u32;
        Type(unsafe { api::LLVMFunctionType(self.0, raw.as_mut_ptr(), count, variadic.into()) })
    }

    pub fn result(self) -> Type {
        Type(unsafe { api::LLVMGetReturnType(self.expect_function()) })
    }

    pub fn parameters(self) -> Vec<Type> {
        let count = unsafe { api::LLVMCountParamTypes(self.expect_function()) };
        let mut raw = vec![std::ptr::null_mut(); count as usize];
        unsafe { api::LLVMGetParamTypes(self.0, raw.as_mut_ptr()) };
        raw.into_iter().map(Type).collect()
    }

    pub fn is_variadic(self) -> bool {
        unsafe { api::LLVMIsFunctionVarArg(self.expect_function()) != 0 }
    }

    /// A structure's fields. Other types have none.
    pub fn fields(self) -> Vec<Type> {
        unsafe {
            if api::LLVMGetTypeKind(self.0) != LLVMTypeKind::LLVMStructTypeKind {
                return Vec::new();
            }
            (0..api::LLVMCountStructElementTypes(self.0))
                .map(|index| Type(api::LLVMStructGetTypeAtIndex(self.0, index)))
                .collect()
        }
    }

    pub fn constant(self, value: i64) -> Value {
        assert!(self.is_integer(), "{self} is not an integer");
        Value::new(unsafe { api::LLVMConstInt(self.0, value as u64, 1) })
    }

    pub fn zero(self) -> Value {
        assert!(self.is_sized() || self.is_token(), "{self} has no zero");
        Value::new(unsafe { api::LLVMConstNull(self.0) })
    }

    pub fn poison(self) -> Value {
        assert!(self.is_data(), "{self} has no poison");
        Value::new(unsafe { api::LLVMGetPoison(self.0) })
    }

    pub(crate) fn expect_function(self) -> LLVMTypeRef {
        let kind = unsafe { api::LLVMGetTypeKind(self.0) };
        assert!(kind == LLVMTypeKind::LLVMFunctionTypeKind, "{self} is not a function type");
        self.0
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: LLVM returns a C string that is ours to free.
        unsafe {
            let text = api::LLVMPrintTypeToString(self.0);
            let written = formatter.write_str(&CStr::from_ptr(text).to_string_lossy());
            api::LLVMDisposeMessage(text);
            written
        }
    }
}
