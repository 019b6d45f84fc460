//! Grouping that does not depend on addresses, so that output is reproducible.

use std::hash::Hash;

use indexmap::IndexMap;

/// Groups values by key, in order of first appearance.
pub(crate) fn group<K: Eq + Hash, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: IndexMap<K, Vec<V>> = IndexMap::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups.into_iter().collect()
}
