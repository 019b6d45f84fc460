//! The file of `-save-stats`, which is one object of counts and times.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

/// A name may come several times in one file, and a map would keep only its last value.
struct Sums(BTreeMap<String, f64>);

impl<'de> Visitor<'de> for &mut Sums {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object of numbers")
    }

    fn visit_map<Members: MapAccess<'de>>(
        self,
        mut members: Members,
    ) -> Result<(), Members::Error> {
        while let Some((name, value)) = members.next_entry::<String, f64>()? {
            *self.0.entry(name).or_default() += value;
        }
        Ok(())
    }
}

/// Adds up what both halves have counted.
pub(super) fn join(front: &[u8], back: &[u8]) -> Option<Vec<u8>> {
    let mut sums = Sums(BTreeMap::new());
    for text in [front, back] {
        let mut reader = serde_json::Deserializer::from_slice(text);
        reader.deserialize_map(&mut sums).and_then(|()| reader.end()).ok()?;
    }
    let lines = sums.0.into_iter().map(|(name, sum)| format!("\t{}: {sum}", Value::from(name)));
    Some(format!("{{\n{}\n}}\n", Vec::from_iter(lines).join(",\n")).into())
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    #[test]
    fn adds_what_both_have() {
        let joined =
            join(b"{\n\t\"a\": 1,\n\t\"t\": 2.5e-01\n}\n", b"{\"a\": 2, \"b\": 7}").unwrap();
        assert_eq!(joined.as_bstr(), "{\n\t\"a\": 3,\n\t\"b\": 7,\n\t\"t\": 0.25\n}\n");
    }

    #[test]
    fn adds_a_name_that_repeats_and_keeps_its_punctuation() {
        let joined = join(br#"{"x\",{:\\": 1, "x\",{:\\": -3}"#, b"{}").unwrap();
        assert_eq!(joined.as_bstr(), "{\n\t\"x\\\",{:\\\\\": -2\n}\n");
    }
}
