//! Variables and constants that a pass adds to a module.

use crate::bindings::inkwell::values::AsValueRef;
use crate::bindings::sys::{LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility, comdat};
use crate::bindings::{LLVMValueRef, api};
use crate::handle::{Module, Type, Value};

/// The address space of Wasm's globals.
pub(crate) const WASM_GLOBALS: u32 = 1;

impl Module {
    /// The symbol called `name`. If there is none, it is declared as a Wasm global.
    pub fn wasm_global(self, name: &str, ty: Type) -> Value {
        self.symbol(name).unwrap_or_else(|| {
            let global = self.add_variable(name, ty, WASM_GLOBALS);
            // This section keeps the global out of the bitcode's symbol table. wasm-ld would
            // otherwise treat it as a data symbol, and then reject its definition.
            unsafe { api::LLVMSetSection(global.raw(), c"llvm.metadata".as_ptr()) };
            // The backend prints this directive only after the functions, which is too late for the
            // assembler.
            let directive = format!(".globaltype {name}, {ty}");
            unsafe {
                api::LLVMAppendModuleInlineAsm(
                    self.raw(),
                    directive.as_ptr().cast(),
                    directive.len(),
                );
            };
            global
        })
    }

    /// The symbol called `name`. If there is none, it is declared as an `extern_weak` byte.
    pub fn optional_symbol(self, name: &str) -> Value {
        self.symbol(name).unwrap_or_else(|| {
            let symbol = self.add_variable(name, self.int(8), 0);
            unsafe { api::LLVMSetLinkage(symbol.raw(), LLVMLinkage::LLVMExternalWeakLinkage) };
            symbol
        })
    }

    /// Defines a weak, hidden byte called `name`.
    pub fn add_weak_byte(self, name: &str) -> Value {
        let marker = self.optional_symbol(name);
        assert!(marker.is_variable_of(self.int(8)), "`{name}` is something else");
        unsafe {
            api::LLVMSetInitializer(marker.raw_mut(), self.int(8).zero().raw());
            api::LLVMSetGlobalConstant(marker.raw(), 1);
            api::LLVMSetLinkage(marker.raw(), LLVMLinkage::LLVMWeakAnyLinkage);
            api::LLVMSetVisibility(marker.raw(), LLVMVisibility::LLVMHiddenVisibility);
        }
        marker
    }

    /// Defines a weak byte called `name`. If `function` has a comdat, the byte joins it, so the
    /// linker drops the byte when it takes `function` from another file.
    pub fn add_marker(self, name: &str, function: Value) {
        let marker = self.add_weak_byte(name);
        if function.has_comdat() {
            unsafe {
                comdat::LLVMSetComdat(marker.raw(), comdat::LLVMGetComdat(function.raw()));
                // A discardable linkage, so that the byte does not keep the function alive.
                api::LLVMSetLinkage(marker.raw(), LLVMLinkage::LLVMLinkOnceAnyLinkage);
            }
        }
    }

    /// Defines a pointer variable, at first null, whose name is that of `variable` plus `suffix`.
    /// It is internal if `variable` is, and otherwise shared between files.
    pub fn add_companion(self, variable: Value, suffix: &str, is_thread_local: bool) -> Value {
        assert!(variable.as_global().is_some());
        let companion = self.add_variable(&(variable.name() + suffix), variable.ty(), 0);
        let linkage = if variable.has_local_linkage() {
            LLVMLinkage::LLVMInternalLinkage
        } else {
            LLVMLinkage::LLVMWeakAnyLinkage
        };
        unsafe {
            api::LLVMSetInitializer(companion.raw_mut(), variable.ty().zero().raw());
            api::LLVMSetLinkage(companion.raw(), linkage);
            api::LLVMSetThreadLocal(companion.raw(), is_thread_local.into());
            api::LLVMSetVisibility(companion.raw(), api::LLVMGetVisibility(variable.raw()));
        }
        companion
    }

    /// The address of a new C string.
    pub fn add_text(self, name: &str, text: &str, alignment: u32) -> Value {
        assert!(alignment.is_power_of_two());
        let string = self.context().const_string(text.as_bytes(), true);
        let variable = self.add_constant(name, Value::new(string.as_value_ref()));
        unsafe { api::LLVMSetAlignment(variable.raw(), alignment) };
        variable
    }

    /// The address of a new array of these constant pointers.
    pub fn add_table(self, name: &str, pointers: &[Value]) -> Value {
        assert!(pointers.iter().all(|entry| entry.is_constant() && entry.ty() == self.pointer()));
        let mut raw: Vec<LLVMValueRef> = pointers.iter().map(|entry| entry.raw()).collect();
        let array = unsafe {
            api::LLVMConstArray2(self.pointer().raw(), raw.as_mut_ptr(), raw.len() as u64)
        };
        self.add_constant(name, Value::new(array))
    }

    /// A pointer whose bits are `number`.
    pub fn number_as_pointer(self, number: usize) -> Value {
        let bits = self.address_int().constant(number as i64);
        Value::new(unsafe { api::LLVMConstIntToPtr(bits.raw(), self.pointer().raw()) })
    }

    fn add_constant(self, name: &str, contents: Value) -> Value {
        let variable = self.add_variable(name, contents.ty(), 0);
        unsafe {
            api::LLVMSetInitializer(variable.raw_mut(), contents.raw());
            api::LLVMSetGlobalConstant(variable.raw(), 1);
            api::LLVMSetLinkage(variable.raw(), LLVMLinkage::LLVMPrivateLinkage);
            api::LLVMSetUnnamedAddress(variable.raw(), LLVMUnnamedAddr::LLVMGlobalUnnamedAddr);
        }
        variable
    }

    fn add_variable(self, name: &str, ty: Type, space: u32) -> Value {
        assert!(ty.is_sized());
        let variable = Value::new(unsafe {
            api::LLVMAddGlobalInAddressSpace(self.raw_mut(), ty.raw(), c"".as_ptr(), space)
        });
        variable.set_name(name);
        variable
    }
}
