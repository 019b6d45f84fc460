//! Inline assembly.

use crate::bindings::sys::LLVMInlineAsmDialect;
use crate::bindings::{api, read_text};
use crate::builder::Builder;
use crate::ffi;
use crate::handle::{Call, Module, Type, Value};

impl Module {
    /// The assembly outside any function.
    pub fn assembly(self) -> String {
        unsafe { ffi::module_assembly(self.raw().cast()) }
    }
}

impl Value {
    pub fn is_inline_asm(self) -> bool {
        !unsafe { api::LLVMIsAInlineAsm(self.raw()) }.is_null()
    }

    pub fn is_asm_that_unwinds(self) -> bool {
        self.is_inline_asm() && unsafe { api::LLVMGetInlineAsmCanUnwind(self.raw()) != 0 }
    }

    pub fn is_volatile_asm(self) -> bool {
        self.is_inline_asm() && unsafe { api::LLVMGetInlineAsmHasSideEffects(self.raw()) != 0 }
    }

    pub fn asm_text(self) -> Option<String> {
        let get = |length| unsafe { api::LLVMGetInlineAsmAsmString(self.raw(), length) };
        self.is_inline_asm().then(|| unsafe { read_text(get) })
    }
}

impl Call {
    pub fn make_asm_volatile(self) {
        self.restrict_asm(false);
    }

    /// Makes the assembly volatile, and tells the backend that it makes a call, which needs an
    /// aligned stack and overwrites the red zone.
    pub fn allow_asm_to_call(self) {
        self.restrict_asm(true);
    }

    fn restrict_asm(self, aligns_stack: bool) {
        assert!(self.callee().is_inline_asm());
        let old = self.callee().raw();
        let (mut text_length, mut constraints_length) = (0, 0);
        let new = unsafe {
            let text = api::LLVMGetInlineAsmAsmString(old, &mut text_length);
            let constraints = api::LLVMGetInlineAsmConstraintString(old, &mut constraints_length);
            api::LLVMGetInlineAsm(
                self.function_type().raw(),
                text,
                text_length,
                constraints,
                constraints_length,
                true.into(),
                api::LLVMGetInlineAsmNeedsAlignedStack(old) | i32::from(aligns_stack),
                api::LLVMGetInlineAsmDialect(old),
                api::LLVMGetInlineAsmCanUnwind(old),
            )
        };
        self.set_callee(Value::new(new));
    }
}

impl Builder {
    pub fn volatile_asm(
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

    pub fn asm(&self, result: Type, text: &str, constraints: &str, operands: &[Value]) -> Call {
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty()).collect();
        let ty = result.function(&types, false);
        let assembly = unsafe {
            api::LLVMGetInlineAsm(
                ty.raw(),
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
        self.call_as(ty, Value::new(assembly), operands)
    }
}
