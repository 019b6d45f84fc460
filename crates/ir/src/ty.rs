//! Types.

use std::ffi::CStr;
use std::fmt;

use crate::bindings::sys::LLVMTypeKind::{self, *};
use crate::bindings::{LLVMTypeRef, api};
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
        if self.is(LLVMVoidTypeKind) {
            TypeKind::Void
        } else if self.is(LLVMIntegerTypeKind) {
            TypeKind::Integer { bits: unsafe { api::LLVMGetIntTypeWidth(self.0) } }
        } else if self.is(LLVMPointerTypeKind) {
            // Before LLVM 23, Wasm's references are pointers into these address spaces.
            match unsafe { api::LLVMGetPointerAddressSpace(self.0) } {
                0 => TypeKind::Pointer,
                10 => TypeKind::ExternRef,
                20 => TypeKind::FuncRef,
                _ => TypeKind::Other,
            }
        } else if self.is(LLVMTargetExtTypeKind) {
            match self.to_string().as_str() {
                r#"target("wasm.externref")"# => TypeKind::ExternRef,
                r#"target("wasm.funcref")"# => TypeKind::FuncRef,
                _ => TypeKind::Other,
            }
        } else {
            TypeKind::Other
        }
    }

    fn is(self, kind: LLVMTypeKind) -> bool {
        // The bindings' own declaration returns an enum, which lacks the kinds of a newer LLVM.
        unsafe extern "C" {
            fn LLVMGetTypeKind(ty: LLVMTypeRef) -> u32;
        }
        unsafe { LLVMGetTypeKind(self.0) == kind as u32 }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind(), TypeKind::Integer { .. })
    }

    /// In any address space.
    pub(crate) fn is_pointer(self) -> bool {
        self.is(LLVMPointerTypeKind)
    }

    pub(crate) fn is_sized(self) -> bool {
        unsafe { api::LLVMTypeIsSized(self.0) != 0 }
    }

    /// LLVM takes any value of type `label` for a block, and any of type `metadata` for a wrapper of
    /// metadata. So no constant may have those types.
    fn is_data(self) -> bool {
        !(self.is(LLVMFunctionTypeKind)
            || self.is(LLVMLabelTypeKind)
            || self.is(LLVMMetadataTypeKind))
    }

    /// Whether its size is a multiple of a vector length that is known only at run time, as on SVE.
    pub fn is_scalable(self) -> bool {
        unsafe { ffi::is_scalable(self.0.cast()) }
    }

    /// Whether it is an array, a structure or a vector of fixed length.
    pub(crate) fn has_elements(self) -> bool {
        self.is(LLVMArrayTypeKind) || self.is(LLVMStructTypeKind) || self.is(LLVMVectorTypeKind)
    }

    pub fn is_reference(self) -> bool {
        matches!(self.kind(), TypeKind::ExternRef | TypeKind::FuncRef)
    }

    /// Whether this is `float` or `double`.
    pub fn is_float(self) -> bool {
        self.is(LLVMFloatTypeKind) || self.is(LLVMDoubleTypeKind)
    }

    /// The width of a `float` or a `double`.
    pub fn ieee_bits(self) -> Option<u64> {
        self.is_float().then(|| if self.is(LLVMFloatTypeKind) { 32 } else { 64 })
    }

    pub fn is_token(self) -> bool {
        self.is(LLVMTokenTypeKind)
    }

    /// The type of a function that returns `self`.
    pub fn function(self, parameters: &[Type], variadic: bool) -> Type {
        assert!(parameters.iter().all(|ty| ty.kind() != TypeKind::Void), "a parameter is void");
        let mut raw: Vec<LLVMTypeRef> = parameters.iter().map(|ty| ty.0).collect();
        let count = raw.len() as u32;
        Type(unsafe { api::LLVMFunctionType(self.0, raw.as_mut_ptr(), count, variadic.into()) })
    }

    pub fn array(self, length: u64) -> Type {
        assert!(self.is_sized());
        Type(unsafe { api::LLVMArrayType2(self.raw(), length) })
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
        if !self.is(LLVMStructTypeKind) {
            return Vec::new();
        }
        unsafe {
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
        assert!(self.is(LLVMFunctionTypeKind), "{self} is not a function type");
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
