//! What clang's `annotate` attribute leaves in a module: a list of symbols, each with a text.

use std::collections::HashSet;

use crate::bindings::sys::LLVMLinkage;
use crate::bindings::{LLVMValueRef, api, read_text};
use crate::ffi;
use crate::handle::{Module, Value};

const LIST: &str = "llvm.global.annotations";

impl Module {
    pub fn annotated_with(self, text: &str) -> Vec<Value> {
        let entries = self.annotations().into_iter().filter(|&entry| says(entry, text));
        entries.filter_map(|entry| entry.operands().next()).collect()
    }

    /// The symbols whose annotation starts with `prefix`, each with the rest of it.
    pub fn annotations_after(self, prefix: &str) -> Vec<(Value, String)> {
        let read = |entry: Value| {
            Some((entry.operands().next()?, text_of(entry)?.strip_prefix(prefix)?.to_owned()))
        };
        self.annotations().into_iter().filter_map(read).collect()
    }

    /// Removes the annotations with this text, and erases the strings and `static` variables that
    /// only they used.
    pub fn remove_annotations(self, text: &str) {
        let (removed, kept): (Vec<Value>, Vec<Value>) =
            self.annotations().into_iter().partition(|&entry| says(entry, text));
        let Some(list) = self.symbol(LIST).filter(|_| !removed.is_empty()) else { return };
        let mut seen: HashSet<Value> = HashSet::new();
        let is_orphan = |part: &Value| part.has_local_linkage() && part.initializer().is_some();
        let parts = removed.iter().flat_map(|entry| entry.operands());
        let orphans: Vec<Value> =
            parts.filter(|part| is_orphan(part) && seen.insert(*part)).collect();

        let mut raw: Vec<LLVMValueRef> = kept.iter().map(|entry| entry.raw()).collect();
        assert!(!list.is_used(), "`{LIST}` is in use");
        // SAFETY: the list has an initialiser, so it is a variable.
        unsafe {
            api::LLVMDeleteGlobal(list.raw_mut());
            if let Some(first) = kept.first() {
                let array =
                    api::LLVMConstArray2(first.ty().raw(), raw.as_mut_ptr(), raw.len() as u64);
                let list = self.variable(LIST, Value::new(array).ty()).raw();
                api::LLVMSetInitializer(list, array);
                api::LLVMSetLinkage(list, LLVMLinkage::LLVMAppendingLinkage);
                api::LLVMSetSection(list, c"llvm.metadata".as_ptr());
            }
            orphans.into_iter().for_each(|orphan| ffi::erase_variable(orphan.raw().cast()));
        }
    }

    fn annotations(self) -> Vec<Value> {
        let list = self.symbol(LIST).and_then(Value::initializer);
        list.into_iter().flat_map(Value::elements).collect()
    }
}

fn says(entry: Value, text: &str) -> bool {
    text_of(entry).is_some_and(|own| own == text)
}

fn text_of(entry: Value) -> Option<String> {
    let string = entry.operands().nth(1).and_then(Value::initializer)?.raw();
    // SAFETY: each call is guarded by the test of the kind that it needs.
    unsafe {
        let is_text = !api::LLVMIsAConstantDataArray(string).is_null()
            && api::LLVMIsConstantString(string) != 0;
        let text = is_text.then(|| read_text(|length| api::LLVMGetAsString(string, length)))?;
        Some(text.trim_end_matches('\0').to_owned())
    }
}
