//! What each index will be in the output.

use std::collections::BTreeMap;

use wasm_encoder::{MemoryType, ValType};

use crate::body::{Callee, Op, Plain};

#[derive(Default, PartialEq)]
pub(crate) struct Renumbering {
    /// The imports that go, and the function that takes the place of each.
    pub(crate) replaced_imports: BTreeMap<u32, u32>,
    /// The imports that follow the input's, and the index at which the input's end.
    pub(crate) imported_functions: Vec<NewImport>,
    pub(crate) old_imported_functions: u32,
    pub(crate) redirected_references: BTreeMap<u32, u32>,
    /// The globals that become imports, with their modules, names and types.
    pub(crate) imported_globals: BTreeMap<u32, (String, String, ValType)>,
    /// How many the input has.
    pub(crate) old_imported_globals: u32,
    /// What takes the place of a reference to an exception.
    pub(crate) exception: Option<Vec<ValType>>,
    /// What takes the place of the only memory.
    pub(crate) memory: Option<MemoryType>,
}

#[derive(PartialEq)]
pub(crate) struct NewImport {
    pub(crate) module: String,
    pub(crate) name: String,
    pub(crate) ty: u32,
    /// The added function that passes its arguments on to this one.
    pub(crate) forwarder: u32,
}

impl Renumbering {
    pub(crate) fn function(&self, old: u32) -> u32 {
        let old = *self.replaced_imports.get(&old).unwrap_or(&old);
        let added =
            if old < self.old_imported_functions { 0 } else { self.imported_functions.len() };
        old + added as u32 - self.replaced_imports.range(..old).count() as u32
    }

    /// Each with its index.
    pub(crate) fn new_imports(&self) -> impl Iterator<Item = (u32, &NewImport)> {
        let first = self.old_imported_functions.saturating_sub(self.replaced_imports.len() as u32);
        (first..).zip(&self.imported_functions)
    }

    /// `None` for an import that goes.
    pub(crate) fn kept_function(&self, old: u32) -> Option<u32> {
        (!self.replaced_imports.contains_key(&old)).then(|| self.function(old))
    }

    pub(crate) fn reference(&self, old: u32) -> u32 {
        self.function(*self.redirected_references.get(&old).unwrap_or(&old))
    }

    pub(crate) fn global(&self, old: u32) -> u32 {
        match self.imported_globals.keys().position(|&global| global == old) {
            Some(place) => self.old_imported_globals + place as u32,
            None if old < self.old_imported_globals => old,
            None => old + self.imported_globals.range(old..).count() as u32,
        }
    }

    pub(crate) fn removes_exceptions(&self) -> bool {
        self.exception.is_some()
    }

    pub(crate) fn apply(&self, op: &mut Op) {
        match op {
            Op::Call(Callee::Direct(f)) | Op::TailCall(Callee::Direct(f)) => *f = self.function(*f),
            Op::Plain(Plain::RefFunc(function)) => *function = self.reference(*function),
            Op::Plain(Plain::GlobalGet(g) | Plain::GlobalSet(g)) => *g = self.global(*g),
            _ => {}
        }
    }
}
