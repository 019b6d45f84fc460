//! The file of `-save-stats`, which is one object of counts and times.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::json::Object;

/// Adds up what both halves have counted.
pub(super) fn join(front: &[u8], back: &[u8]) -> Option<Vec<u8>> {
    let mut sums: BTreeMap<Vec<u8>, f64> = BTreeMap::new();
    for (name, value) in [Object::parse(front)?.0, Object::parse(back)?.0].concat() {
        *sums.entry(name).or_default() += value.to_str().ok()?.parse::<f64>().ok()?;
    }
    let lines = sums.iter().map(|(name, sum)| format!("\t{}: {sum}", name.as_bstr()));
    Some(format!("{{\n{}\n}}\n", Vec::from_iter(lines).join(",\n")).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_what_both_have() {
        let joined =
            join(b"{\n\t\"a\": 1,\n\t\"t\": 2.5e-01\n}\n", b"{\"a\": 2, \"b\": 7}").unwrap();
        assert_eq!(joined.as_bstr(), "{\n\t\"a\": 3,\n\t\"b\": 7,\n\t\"t\": 0.25\n}\n");
    }
}
