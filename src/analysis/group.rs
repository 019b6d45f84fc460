//! Grouping that does not depend on addresses, so that output is reproducible.

use std::collections::HashMap;
use std::hash::Hash;

/// Groups values by key, in order of first appearance.
pub(crate) fn group<K: Copy + Eq + Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    let mut index_of: HashMap<K, usize> = HashMap::new();
    for (key, value) in pairs {
        let index = *index_of.entry(key).or_insert(groups.len());
        if index == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[index].1.push(value);
    }
    groups
}
