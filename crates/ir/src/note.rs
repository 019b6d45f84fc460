//! Notes that a pass leaves in the IR for a later run, as metadata that no other pass reads.

use std::ptr::null_mut;

use crate::bindings::{
    LLVMMetadataRef, LLVMValueMetadataEntry, LLVMValueRef, api, non_null, read_text,
};
use crate::ffi;
use crate::handle::{Function, Instruction, Module};

impl Module {
    pub fn has_note(self, key: &str) -> bool {
        !unsafe { api::LLVMGetNamedMetadata(self.raw(), key.as_ptr().cast(), key.len()) }.is_null()
    }

    pub fn set_note(self, key: &str, is_set: bool) {
        unsafe { ffi::set_module_note(self.raw_mut().cast(), ours(key), is_set) }
    }

    fn kind_of(self, key: &str) -> u32 {
        self.context().get_kind_id(key)
    }

    fn node_of(self, text: &str) -> LLVMMetadataRef {
        unsafe {
            let mut string =
                api::LLVMMDStringInContext2(self.raw_context(), text.as_ptr().cast(), text.len());
            api::LLVMMDNodeInContext2(self.raw_context(), &mut string, 1)
        }
    }
}

/// A clone of a function has its notes too.
impl Function {
    pub fn note(self, key: &str) -> Option<String> {
        let (kind, mut count) = (self.module().kind_of(ours(key)), 0);
        // SAFETY: the list has `count` entries and is ours to free.
        unsafe {
            let entries: *mut LLVMValueMetadataEntry =
                api::LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
            let index = (0..count as u32)
                .find(|&i| api::LLVMValueMetadataEntriesGetKind(entries, i) == kind);
            let node = index.map(|index| api::LLVMValueMetadataEntriesGetMetadata(entries, index));
            api::LLVMDisposeValueMetadataEntries(entries);
            text_in(api::LLVMMetadataAsValue(self.module().raw_context(), node?))
        }
    }

    pub fn set_note(self, key: &str, text: Option<&str>) {
        let module = self.module();
        let node = text.map_or(null_mut(), |text| module.node_of(text));
        unsafe { api::LLVMGlobalSetMetadata(self.raw_mut(), module.kind_of(ours(key)), node) }
    }
}

impl Instruction {
    /// Gives this `alloca` the link to its variable that assignment tracking has left on `other`.
    pub fn track_assignments_as(self, other: Instruction) {
        assert!(self.is_static_alloca() && other.is_static_alloca());
        if let Some(link) = other.metadata("DIAssignID") {
            let kind = self.function().module().kind_of("DIAssignID");
            unsafe { api::LLVMSetMetadata(self.raw_mut(), kind, link) }
        }
    }

    /// Has the coroutine splitter leave this `alloca` on the stack, in each function that it makes.
    pub fn keep_outside_frame(self) {
        assert!(self.is_static_alloca());
        let module = self.function().module();
        unsafe {
            let empty = api::LLVMMDNodeInContext2(module.raw_context(), null_mut(), 0);
            let node = api::LLVMMetadataAsValue(module.raw_context(), empty);
            api::LLVMSetMetadata(self.raw_mut(), module.kind_of("coro.outside.frame"), node);
        }
    }

    pub fn note(self, key: &str) -> Option<String> {
        text_in(self.metadata(ours(key))?)
    }

    pub fn set_note(self, key: &str, text: Option<&str>) {
        let module = self.function().module();
        unsafe {
            let wrap =
                |text: &str| api::LLVMMetadataAsValue(module.raw_context(), module.node_of(text));
            api::LLVMSetMetadata(
                self.raw_mut(),
                module.kind_of(ours(key)),
                text.map_or(null_mut(), wrap),
            );
        }
    }

    /// Whether a debug record says which variable this store assigns to.
    pub fn is_tracked_assignment(self) -> bool {
        self.metadata("DIAssignID").is_some()
    }

    fn metadata(self, key: &str) -> Option<LLVMValueRef> {
        non_null(unsafe { api::LLVMGetMetadata(self.raw(), self.function().module().kind_of(key)) })
    }
}

/// `node` must wrap a metadata node.
fn text_in(node: LLVMValueRef) -> Option<String> {
    unsafe {
        let has_operand = api::LLVMGetMDNodeNumOperands(node) > 0;
        let text = non_null(has_operand.then(|| api::LLVMGetOperand(node, 0))?)?;
        Some(read_text(|length| api::LLVMGetMDString(text, length)))
    }
}

/// LLVM assumes the shape of its own kinds of metadata, such as `dbg`, without checking.
fn ours(key: &str) -> &str {
    assert!(key.starts_with("wasmlower."), "`{key}` is not the key of a note");
    key
}
