//! Notes that a pass leaves in the IR for a later run, as metadata that no other pass reads.

use std::ptr::null_mut;

use super::bindings::{LLVMValueMetadataEntry, api, read_text};
use super::{Function, Module, Value};
use crate::ffi;

impl Module {
    pub(crate) fn has_note(self, key: &str) -> bool {
        !unsafe { api::LLVMGetNamedMetadata(self.0, key.as_ptr().cast(), key.len()) }.is_null()
    }

    pub(crate) fn set_note(self, key: &str, is_set: bool) {
        unsafe { ffi::set_module_note(self.0.cast(), key, is_set) }
    }
}

/// A clone of a function has its notes too.
impl Function {
    pub(crate) fn note(self, key: &str) -> Option<String> {
        let (kind, mut count) = (self.note_kind(key), 0);
        // SAFETY: the list has `count` entries and is ours to free. Only `set_note` uses this kind.
        unsafe {
            let entries: *mut LLVMValueMetadataEntry =
                api::LLVMGlobalCopyAllMetadata(self.raw(), &mut count);
            let index = (0..count as u32)
                .find(|&i| api::LLVMValueMetadataEntriesGetKind(entries, i) == kind);
            let node = index.map(|index| api::LLVMValueMetadataEntriesGetMetadata(entries, index));
            api::LLVMDisposeValueMetadataEntries(entries);
            let node = api::LLVMMetadataAsValue(self.module().raw_context(), node?);
            let text = Value(api::LLVMGetOperand(node, 0));
            Some(read_text(|length| {
                let mut narrow = 0;
                let start = api::LLVMGetMDString(text.0, &mut narrow);
                *length = narrow as usize;
                start
            }))
        }
    }

    pub(crate) fn set_note(self, key: &str, text: Option<&str>) {
        let context = self.module().raw_context();
        unsafe {
            let node = text.map_or(null_mut(), |text| {
                let mut string =
                    api::LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
                api::LLVMMDNodeInContext2(context, &mut string, 1)
            });
            api::LLVMGlobalSetMetadata(self.raw(), self.note_kind(key), node);
        }
    }

    fn note_kind(self, key: &str) -> u32 {
        self.module().context().get_kind_id(key)
    }
}
