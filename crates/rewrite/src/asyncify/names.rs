//! The names by which lists and reports know the input's functions.

use std::collections::{HashMap, HashSet};

use wasm_encoder::ExportKind;
use wasmlower_wasm::Module;

use crate::exceptions::Wrapper;

pub(super) struct Names(Vec<String>);

impl Names {
    /// These are Binaryen's. A name that another function has already gets its place in the section as a
    /// suffix. A function without one is known by its export or its import, or by its place among the bodies.
    pub(super) fn of(module: &Module, wrappers: &[Wrapper]) -> Self {
        let mut names: Vec<String> =
            module.imports().iter().map(|import| import.full_name()).collect();
        names.extend((0..module.defined_functions().len()).map(|place| place.to_string()));
        let callees: HashMap<u32, u32> =
            wrappers.iter().map(|wrapper| (wrapper.function, wrapper.callee)).collect();
        for export in module.exports().iter().rev().filter(|export| export.kind == ExportKind::Func)
        {
            names[*callees.get(&export.index).unwrap_or(&export.index) as usize]
                .clone_from(&export.name);
        }
        let mut taken: HashSet<String> = HashSet::new();
        for (place, (function, name)) in module.function_names().enumerate() {
            let is_first = taken.insert(name.to_string());
            if let Some(known) = names.get_mut(function as usize) {
                *known = if is_first { name.into() } else { format!("{name}_{place}") };
            }
        }
        Self(names)
    }

    pub(super) fn get(&self, function: u32) -> &str {
        &self.0[function as usize]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..).zip(self.0.iter().map(String::as_str))
    }
}
