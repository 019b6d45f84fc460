//! Variables and constants that a pass adds to a module.

use super::bindings::inkwell::values::AsValueRef;
use super::bindings::sys::{LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility, comdat};
use super::bindings::{LLVMValueRef, api};
use super::{Module, Type, Value};

const WASM_GLOBALS: u32 = 1;

impl Module {
    /// The symbol called `name`. If there is none, it is declared as a Wasm global.
    pub(crate) fn wasm_global(self, name: &str, ty: Type) -> Value {
        self.symbol(name).unwrap_or_else(|| {
            let global = self.add_variable(name, ty, WASM_GLOBALS);
            // This keeps it out of the symbol table of bitcode, where wasm-ld would take it for
            // data and then reject its definition.
            unsafe { api::LLVMSetSection(global.0, c"llvm.metadata".as_ptr()) };
            // The backend prints this only after the functions, which is too late for the assembler.
            let directive = format!(".globaltype {name}, {ty}");
            unsafe {
                api::LLVMAppendModuleInlineAsm(self.0, directive.as_ptr().cast(), directive.len());
            };
            global
        })
    }

    /// The symbol called `name`. If there is none, it is declared as a byte that may be absent.
    pub(crate) fn optional_symbol(self, name: &str) -> Value {
        self.symbol(name).unwrap_or_else(|| {
            let symbol = self.add_variable(name, self.int(8), 0);
            unsafe { api::LLVMSetLinkage(symbol.0, LLVMLinkage::LLVMExternalWeakLinkage) };
            symbol
        })
    }

    /// Defines a byte called `name`, which other files may define too. The linker drops it if it takes
    /// `function` from another file.
    pub(crate) fn add_marker(self, name: &str, function: Value) {
        let marker = self.optional_symbol(name);
        assert!(marker.global_type() == Some(self.int(8)), "`{name}` has another type");
        unsafe {
            api::LLVMSetInitializer(marker.0, self.int(8).zero().0);
            api::LLVMSetGlobalConstant(marker.0, 1);
            api::LLVMSetLinkage(marker.0, LLVMLinkage::LLVMWeakAnyLinkage);
            api::LLVMSetVisibility(marker.0, LLVMVisibility::LLVMHiddenVisibility);
            if function.has_comdat() {
                comdat::LLVMSetComdat(marker.0, comdat::LLVMGetComdat(function.0));
                // So that it does not keep the function alive.
                api::LLVMSetLinkage(marker.0, LLVMLinkage::LLVMLinkOnceAnyLinkage);
            }
        }
    }

    /// Defines a null pointer that is named after `variable`. Files share it if they share that.
    pub(crate) fn add_companion(
        self,
        variable: Value,
        suffix: &str,
        is_thread_local: bool,
    ) -> Value {
        let companion = self.add_variable(&(variable.name() + suffix), variable.ty(), 0);
        let linkage = if variable.has_local_linkage() {
            LLVMLinkage::LLVMInternalLinkage
        } else {
            LLVMLinkage::LLVMWeakAnyLinkage
        };
        unsafe {
            api::LLVMSetInitializer(companion.0, variable.ty().zero().0);
            api::LLVMSetLinkage(companion.0, linkage);
            api::LLVMSetThreadLocal(companion.0, is_thread_local.into());
            api::LLVMSetVisibility(companion.0, api::LLVMGetVisibility(variable.0));
        }
        companion
    }

    /// The address of a new C string.
    pub(crate) fn add_text(self, name: &str, text: &str, alignment: u32) -> Value {
        let string = self.context().const_string(text.as_bytes(), true);
        let variable = self.add_constant(name, Value(string.as_value_ref()));
        unsafe { api::LLVMSetAlignment(variable.0, alignment) };
        variable
    }

    /// The address of a new array of these constant pointers.
    pub(crate) fn add_table(self, name: &str, pointers: &[Value]) -> Value {
        assert!(pointers.iter().all(|entry| entry.is_constant() && entry.ty() == self.pointer()));
        let mut raw: Vec<LLVMValueRef> = pointers.iter().map(|entry| entry.0).collect();
        let array =
            unsafe { api::LLVMConstArray2(self.pointer().0, raw.as_mut_ptr(), raw.len() as u64) };
        self.add_constant(name, Value(array))
    }

    /// A pointer whose bits are `number`.
    pub(crate) fn number_as_pointer(self, number: usize) -> Value {
        let bits = self.address_int().constant(number as i64);
        Value(unsafe { api::LLVMConstIntToPtr(bits.0, self.pointer().0) })
    }

    fn add_constant(self, name: &str, contents: Value) -> Value {
        let variable = self.add_variable(name, contents.ty(), 0);
        unsafe {
            api::LLVMSetInitializer(variable.0, contents.0);
            api::LLVMSetGlobalConstant(variable.0, 1);
            api::LLVMSetLinkage(variable.0, LLVMLinkage::LLVMPrivateLinkage);
            api::LLVMSetUnnamedAddress(variable.0, LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
        }
        variable
    }

    fn add_variable(self, name: &str, ty: Type, space: u32) -> Value {
        let variable =
            Value(unsafe { api::LLVMAddGlobalInAddressSpace(self.0, ty.0, c"".as_ptr(), space) });
        variable.set_name(name);
        variable
    }
}
