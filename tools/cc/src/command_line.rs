//! The one reader of a compiler's command line, be it the driver's or that of one of its jobs.
//!
//! An *argument* is an input, or an option with its values. The value in `-I -S` is a directory, so
//! nothing may look for an option among the bare words.

use std::collections::HashMap;
use std::iter;
use std::sync::LazyLock;

use bstr::BString;

/// The options of clang that take the next word. `NAME:3` takes three, and `NAME*` stands for every
/// option that begins so. A test compares this list with clang's own table.
const WITH_VALUES: &str = include_str!("../options/with_values.txt");

pub(crate) type Argument<'a> = &'a [BString];

struct Table {
    counts: HashMap<&'static [u8], usize>,
    starts: Vec<&'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let entries = WITH_VALUES.split_whitespace();
    let count = |entry: &'static str| {
        let (name, count) = entry.split_once(':').unwrap_or((entry, "1"));
        (name.as_bytes(), count.parse().expect("a count is a number"))
    };
    let starts = entries.clone().filter_map(|entry| entry.strip_suffix('*')).collect();
    Table { counts: entries.map(count).collect(), starts }
});

fn values_taken_by(word: &[u8]) -> usize {
    let by_start = || TABLE.starts.iter().any(|start| word.starts_with(start.as_bytes())).into();
    TABLE.counts.get(word).copied().unwrap_or_else(by_start)
}

/// `--` and the inputs after it come as one argument.
pub(crate) fn arguments(mut words: &[BString]) -> impl Iterator<Item = Argument<'_>> {
    iter::from_fn(move || {
        let first = words.first()?;
        let length = if first == "--" { words.len() } else { 1 + values_taken_by(first) };
        words.split_off(..length.min(words.len()))
    })
}

pub(crate) fn has(words: &[BString], option: &str) -> bool {
    arguments(words).any(|argument| argument[0] == option)
}

pub(crate) fn has_joined(words: &[BString], start: &str) -> bool {
    arguments(words).any(|argument| argument[0].starts_with(start.as_bytes()))
}

/// The value of `argument`, if it is `OPTION VALUE` or `OPTION=VALUE`.
pub(crate) fn value_in<'a>(argument: Argument<'a>, option: &str) -> Option<&'a [u8]> {
    match argument {
        [own, value] if own == option => Some(value),
        [word] => word.strip_prefix(option.as_bytes())?.strip_prefix(b"="),
        _ => None,
    }
}

/// The value of the last `option`, which is the one that counts.
pub(crate) fn value<'a>(words: &'a [BString], option: &str) -> Option<&'a [u8]> {
    arguments(words).filter_map(|argument| value_in(argument, option)).last()
}

/// Adds `options` at the end, which is the only place that is surely past the compiler's own words.
/// They go before `--`, and before an option that lacks its value and would take one of them.
pub(crate) fn with_options(words: &[BString], options: &[BString]) -> Vec<BString> {
    let is_open = |last: &Argument| last[0] == "--" || last.len() <= values_taken_by(&last[0]);
    let end = words.len() - arguments(words).last().filter(is_open).map_or(0, <[_]>::len);
    [&words[..end], options, &words[end..]].concat()
}

/// Removes the runs of arguments for which `length_at` gives a length other than 0, and returns the
/// words of each. That function sees the arguments from some place to the end.
pub(crate) fn extract(
    words: &mut Vec<BString>,
    length_at: impl Fn(&[Argument]) -> usize,
) -> Vec<Vec<BString>> {
    let all: Vec<Argument> = arguments(words).collect();
    let (mut kept, mut runs, mut rest) = (Vec::new(), Vec::new(), all.as_slice());
    while let Some(first) = rest.first() {
        let length = length_at(rest);
        match length {
            0 => kept.extend_from_slice(first),
            _ => runs.push(rest[..length].concat()),
        }
        rest = &rest[length.max(1)..];
    }
    *words = kept;
    runs
}

/// Returns whether there was any argument to remove.
pub(crate) fn remove(words: &mut Vec<BString>, is_unwanted: impl Fn(Argument) -> bool) -> bool {
    !extract(words, |rest| is_unwanted(rest[0]).into()).is_empty()
}

/// Replaces each `@FILE` by its words. A file that is quoted as on Windows is left to clang.
pub(crate) fn expand(words: &[BString]) -> anyhow::Result<Vec<BString>> {
    if has(words, "--rsp-quoting=windows") {
        return Ok(words.to_vec());
    }
    words::expand_response_files(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Vec<BString> {
        words::split(text.as_bytes())
    }

    #[test]
    fn a_value_is_no_option() {
        let words = line("-I -S -MT -o -o a.o -Xarch_arm64 -c -sectalign a b -E -- -v");
        assert!(["-S", "-c", "-E", "-v"].iter().all(|option| !has(&words, option)));
        assert_eq!(value(&words, "-o"), Some(&b"a.o"[..]));
    }

    #[test]
    fn added_options_are_read_as_options() {
        let added = |text| with_options(&line(text), &line("-v"));
        assert_eq!(added("cc -o -- a.c"), line("cc -o -- a.c -v"));
        assert_eq!(added("cc -- a.c"), line("cc -v -- a.c"));
        assert_eq!(added("cc a.c -o"), line("cc a.c -v -o"));
    }
}
