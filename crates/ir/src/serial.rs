//! Telling a live value from an erased one, in builds with debug assertions.
//!
//! A pointer cannot tell, because LLVM often puts a new value where an erased one was. So each value
//! gets a serial number when it first gets a handle, and the handle keeps a copy. The numbers are in
//! an `llvm::ValueMap`, which forgets a value when it is deleted, whether by us or by one of LLVM's
//! utilities. In other builds a serial has no size, and the checks compile to nothing.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::bindings::LLVMValueRef;
use crate::ffi;

/// How many numbers a serial holds.
const NUMBERS: usize = cfg!(debug_assertions) as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Serial([u64; NUMBERS]);

impl Serial {
    /// `value` must be live.
    pub(crate) fn of(value: LLVMValueRef) -> Self {
        Self([(); NUMBERS].map(|()| unsafe { ffi::assign_serial(value.cast()) }))
    }

    pub(crate) fn is_of(self, value: LLVMValueRef) -> bool {
        // SAFETY: the pointer is only a key, and is not followed.
        self.0.iter().all(|&serial| serial == unsafe { ffi::find_serial(value.cast()) })
    }

    /// Makes every handle of this thread count as erased.
    pub(crate) fn forget_all() {
        if cfg!(debug_assertions) {
            ffi::forget_serials();
        }
    }
}

thread_local! {
    /// For each address, how many debug records there we have erased.
    static ERASED_RECORDS: RefCell<HashMap<usize, u32>> = RefCell::default();
}

/// The serial number of a debug record, which is not a value. Reading a function's records twice
/// gives two handles for each, and only one of them may erase it.
pub(crate) struct RecordSerial(u32);

impl RecordSerial {
    pub(crate) fn of(address: usize) -> Self {
        let erased = || ERASED_RECORDS.with_borrow(|counts| counts.get(&address).copied());
        Self(cfg!(debug_assertions).then(erased).flatten().unwrap_or(0))
    }

    pub(crate) fn retire(self, address: usize) {
        if cfg!(debug_assertions) {
            let erased =
                ERASED_RECORDS.with_borrow_mut(|counts| counts.insert(address, self.0 + 1));
            assert!(erased.unwrap_or(0) == self.0, "this record has been erased");
        }
    }
}
