//! Notes that a pass leaves in the IR for a later run, as metadata that no other pass reads.

use std::ptr::null_mut;

use crate::bindings::{LLVMValueMetadataEntry, api, non_null, read_text};
use crate::ffi;
use crate::handle::{Function, Module};

impl Module {
    pub fn has_note(self, key: &str) -> bool {
        !unsafe { api::LLVMGetNamedMetadata(self.raw(), key.as_ptr().cast(), key.len()) }.is_null()
    }

    pub fn set_note(self, key: &str, is_set: bool) {
        unsafe { ffi::set_module_note(self.raw_mut().cast(), ours(key), is_set) }
    }
}

/// A clone of a function has its notes too.
impl Function {
    pub fn note(self, key: &str) -> Option<String> {
        let (kind, mut count) = (self.note_kind(key), 0);
        // SAFETY: the list has `count` entries and is ours to free.
        unsafe {
            let entries: *mut LLVMValueMetadataEntry =
                api::LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
            let index = (0..count as u32)
                .find(|&i| api::LLVMValueMetadataEntriesGetKind(entries, i) == kind);
            let node = index.map(|index| api::LLVMValueMetadataEntriesGetMetadata(entries, index));
            api::LLVMDisposeValueMetadataEntries(entries);
            let node = api::LLVMMetadataAsValue(self.module().raw_context(), node?);
            let has_operand = api::LLVMGetMDNodeNumOperands(node) > 0;
            let text = non_null(has_operand.then(|| api::LLVMGetOperand(node, 0))?)?;
            Some(read_text(|length| api::LLVMGetMDString(text, length)))
        }
    }

    pub fn set_note(self, key: &str, text: Option<&str>) {
        let context = self.module().raw_context();
        unsafe {
            let node = text.map_or(null_mut(), |text| {
                let mut string =
                    api::LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
                api::LLVMMDNodeInContext2(context, &mut string, 1)
            });
            api::LLVMGlobalSetMetadata(self.raw_mut(), self.note_kind(key), node);
        }
    }

    fn note_kind(self, key: &str) -> u32 {
        self.module().context().get_kind_id(ours(key))
    }
}

/// LLVM assumes the shape of its own kinds of metadata, such as `dbg`, without checking.
fn ours(key: &str) -> &str {
    assert!(key.starts_with("wasmlower."), "`{key}` is not the key of a note");
    key
}
