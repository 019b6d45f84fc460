//! The features that a module uses, and the `target_features` section, in which a compiler lists those it may.

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, Result, WasmFeatures};

use crate::module::{Module, encoded};
use crate::validate;

const SECTION: &str = "target_features";

impl Module<'_> {
    /// Whether the input needs either form of exception handling.
    pub fn uses_exceptions(&self) -> bool {
        let without =
            self.features.difference(WasmFeatures::EXCEPTIONS | WasmFeatures::LEGACY_EXCEPTIONS);
        !self.tags.is_empty() || validate::module(self.input, without).is_err()
    }

    /// Puts a feature on that list, or takes it off. Tools ignore a list that is malformed, and so does this.
    pub fn declare_feature(&mut self, feature: &str, is_used: bool) {
        for section in self.sections.iter_mut().filter(|section| section.name == Some(SECTION)) {
            if let Ok(new) = edited(&section.data, feature, is_used) {
                (section.data, self.is_edited) = (new.into(), true);
            }
        }
    }
}

fn edited(list: &[u8], feature: &str, is_used: bool) -> Result<Vec<u8>> {
    let (mut reader, mut entries) = (BinaryReader::new(list, 0), Vec::new());
    for _ in 0..reader.read_var_u32()? {
        entries.push((reader.read_u8()?, reader.read_string()?));
    }
    entries.retain(|&(_, name)| name != feature);
    entries.extend(is_used.then_some((b'+', feature)));
    let mut new = encoded(entries.len());
    for (prefix, name) in entries {
        new.push(prefix);
        name.encode(&mut new);
    }
    Ok(new)
}
