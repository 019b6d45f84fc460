//! Inline assembly.

use super::bindings::sys::LLVMInlineAsmDialect;
use super::bindings::{api, read_text};
use super::{Builder, Call, Module, Type, Value};
use crate::ffi;

impl Module {
    /// Whether the compiler writes its x86 assembly in Intel's syntax, as with `-masm=intel`.
    pub(crate) fn has_intel_syntax(self) -> bool {
        self.triple().starts_with("x86_64-")
            && unsafe { ffi::assembler_dialect(self.0.cast()) } == 1
    }
}

impl Value {
    pub(crate) fn is_inline_asm(self) -> bool {
        !unsafe { api::LLVMIsAInlineAsm(self.0) }.is_null()
    }

    pub(crate) fn is_asm_that_unwinds(self) -> bool {
        self.is_inline_asm() && unsafe { api::LLVMGetInlineAsmCanUnwind(self.0) != 0 }
    }

    pub(crate) fn is_volatile_asm(self) -> bool {
        self.is_inline_asm() && unsafe { api::LLVMGetInlineAsmHasSideEffects(self.0) != 0 }
    }

    pub(crate) fn asm_text(self) -> Option<String> {
        let get = |length| unsafe { api::LLVMGetInlineAsmAsmString(self.0, length) };
        self.is_inline_asm().then(|| unsafe { read_text(get) })
    }
}

impl Call {
    pub(crate) fn make_asm_volatile(self) {
        assert!(self.callee().is_inline_asm());
        let old = self.callee().0;
        let (mut text_length, mut constraints_length) = (0, 0);
        let new = unsafe {
            let text = api::LLVMGetInlineAsmAsmString(old, &mut text_length);
            let constraints = api::LLVMGetInlineAsmConstraintString(old, &mut constraints_length);
            api::LLVMGetInlineAsm(
                self.function_type().0,
                text,
                text_length,
                constraints,
                constraints_length,
                true.into(),
                api::LLVMGetInlineAsmNeedsAlignedStack(old),
                api::LLVMGetInlineAsmDialect(old),
                api::LLVMGetInlineAsmCanUnwind(old),
            )
        };
        self.set_callee(Value(new));
    }
}

impl Builder {
    pub(crate) fn volatile_asm(
        &self,
        result: Type,
        text: &str,
        constraints: &str,
        operands: &[Value],
    ) -> Call {
        let call = self.asm(result, text, constraints, operands);
        call.make_asm_volatile();
        call
    }

    pub(crate) fn asm(
        &self,
        result: Type,
        text: &str,
        constraints: &str,
        operands: &[Value],
    ) -> Call {
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty()).collect();
        let ty = result.function(&types, false);
        let assembly = unsafe {
            api::LLVMGetInlineAsm(
                ty.0,
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                false.into(),
                false.into(),
                LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
                false.into(),
            )
        };
        self.call_as(ty, Value(assembly), operands)
    }
}
