//! The `target_features` section, in which a compiler lists the features that a module may use.

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, Result};

use crate::module::{Module, encoded};

const SECTION: &str = "target_features";

impl Module<'_> {
    /// Takes a feature off that list. Tools ignore a list that is malformed, and so does this.
    pub fn forget_feature(&mut self, feature: &str) {
        for section in self.sections.iter_mut().filter(|section| section.name == Some(SECTION)) {
            if let Ok(new) = without(&section.data, feature) {
                (section.data, self.is_edited) = (new.into(), true);
            }
        }
    }
}

fn without(list: &[u8], feature: &str) -> Result<Vec<u8>> {
    let (mut reader, mut count, mut kept) = (BinaryReader::new(list, 0), 0_u32, Vec::new());
    for _ in 0..reader.read_var_u32()? {
        let (prefix, name) = (reader.read_u8()?, reader.read_string()?);
        if name != feature {
            count += 1;
            kept.push(prefix);
            name.encode(&mut kept);
        }
    }
    Ok([encoded(count), kept].concat())
}
