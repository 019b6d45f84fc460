//! Lists of names, in which `*` stands for any text.

use std::collections::HashMap;

use anyhow::{Result, ensure};

#[derive(Default)]
pub(super) struct List {
    pub(super) entries: Vec<String>,
    /// The places of the entries without a `*`, and of those with one.
    names: HashMap<String, usize>,
    patterns: Vec<usize>,
}

impl List {
    pub(super) fn of_imports(text: &str) -> Self {
        Self::new(text.split([',', '\n']).map(String::from).collect())
    }

    /// There is one name on each line. If there is one line, commas part the names, except in brackets.
    pub(super) fn of_functions(text: &str) -> Result<Self> {
        if text.trim().contains('\n') {
            return Ok(Self::new(text.lines().map(unescaped).collect()));
        }
        let mut depth: isize = 0;
        let is_separator = |character: char| {
            depth +=
                isize::from("(<[{".contains(character)) - isize::from(")>]}".contains(character));
            character == ',' && depth == 0
        };
        let entries: Vec<String> = text.split(is_separator).map(unescaped).collect();
        ensure!(
            depth == 0 || !entries.last().is_some_and(|last| last.contains(',')),
            "its brackets do not match; put each name on a line of a file, and give @FILE"
        );
        Ok(Self::new(entries))
    }

    fn new(entries: Vec<String>) -> Self {
        let mut list = Self::default();
        for entry in entries.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty()) {
            if entry.contains('*') {
                list.patterns.push(list.entries.len());
            } else if *list.names.entry(entry.into()).or_insert(list.entries.len())
                < list.entries.len()
            {
                continue;
            }
            list.entries.push(entry.into());
        }
        list
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The places of the entries that match.
    pub(super) fn matches(&self, name: &str) -> impl Iterator<Item = usize> {
        let fits = move |&at: &usize| fits(&self.entries[at], name);
        self.names.get(name).copied().into_iter().chain(self.patterns.iter().copied().filter(fits))
    }
}

/// `pattern` has a `*`.
fn fits(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let (first, last) = (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default());
    let middle = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

/// Binaryen prints a name with escapes such as `\20`, and takes it back in that form.
fn unescaped(entry: &str) -> String {
    let mut parts = entry.split('\\');
    let mut bytes: Vec<u8> = parts.next().unwrap_or_default().into();
    for part in parts {
        let byte = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(byte.unwrap_or(b'\\'));
        bytes.extend(part[if byte.is_some() { 2 } else { 0 }..].bytes());
    }
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    use super::List;

    fn entries(text: &str) -> Vec<String> {
        List::of_functions(text).expect("it is a list").entries
    }

    #[test]
    fn splits_outside_brackets() {
        assert_eq!(entries("a,f(int, char),g<a, b>,a"), ["a", "f(int, char)", "g<a, b>"]);
        assert_eq!(entries("operator<(a, b)\r\nf, g\r\n"), ["operator<(a, b)", "f, g"]);
        assert_eq!(entries(r"f\28int\2c\20char\29,a\z"), ["f(int, char)", r"a\z"]);
        assert!(List::of_functions("operator<(a),b").is_err());
    }

    #[test]
    fn matches_patterns() {
        let list = List::of_imports("env.a*a,*.sleep,x*y*z,env.b");
        let places = |name| Vec::from_iter(list.matches(name));
        assert_eq!(
            [places("env.aa"), places("w.sleep"), places("x1y2z"), places("env.b")],
            [[0], [1], [2], [3]]
        );
        assert!(["env.a", "env.bb", "xzy"].iter().all(|name| places(name).is_empty()));
    }
}
