//! Command lines as lists of words, and as the text of response files and config files.
//!
//! A word is bytes, because a path or a macro's value need not be UTF-8.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use bstr::{BStr, BString, ByteSlice, ByteVec};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Far more than any build nests, so that only a cycle reaches it.
const MOST_NESTED_FILES: usize = 64;

/// The rules by which a response file is split into words.
#[derive(Clone, Copy)]
pub enum Quoting {
    Posix,
    Windows,
}

pub fn as_path(word: &[u8]) -> &Path {
    word.to_path().expect("on Unix, any bytes are a path")
}

pub fn from_path(path: &Path) -> BString {
    path.as_os_str().as_encoded_bytes().into()
}

pub fn joined(option: &str, path: &Path) -> BString {
    [option.as_bytes(), &from_path(path)].concat().into()
}

pub fn file_name(word: &[u8]) -> &BStr {
    word.rsplit_once_str("/").map_or(word, |(_, name)| name).as_bstr()
}

/// Reads one word from the start of `text` as clang does, and returns it with the rest. Unlike in a
/// shell, a backslash escapes any character, even between quotes.
pub fn first_word(text: &[u8]) -> (BString, &[u8]) {
    let (mut word, mut quote) = (BString::default(), None);
    let mut bytes = text.iter();
    loop {
        let rest = bytes.as_slice();
        match (bytes.next().copied(), quote) {
            (None, _) => return (word, rest),
            (Some(b'\\'), _) => word.extend(bytes.next()),
            (Some(byte), Some(opening)) if byte == opening => quote = None,
            (Some(byte @ (b'"' | b'\'')), None) => quote = Some(byte),
            (Some(byte), None) if byte.is_ascii_whitespace() => return (word, rest),
            (Some(byte), _) => word.push_byte(byte),
        }
    }
}

pub fn split(mut text: &[u8]) -> Vec<BString> {
    let mut words: Vec<BString> = Vec::new();
    while !text.trim_ascii_start().is_empty() {
        let (word, rest) = first_word(text.trim_ascii_start());
        words.push(word);
        text = rest;
    }
    words
}

/// Only double quotes group, and a backslash is itself unless a run of them ends at a quote.
fn split_as_windows(text: &[u8]) -> Vec<BString> {
    let (mut words, mut word): (Vec<BString>, Option<BString>) = Default::default();
    let (mut bytes, mut is_quoted) = (text.iter().copied().peekable(), false);
    while let Some(byte) = bytes.next() {
        if byte.is_ascii_whitespace() && !is_quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => {
                let count = 1 + std::iter::from_fn(|| bytes.next_if_eq(&b'\\')).count();
                let escapes = bytes.peek() == Some(&b'"');
                word.extend(b"\\".repeat(if escapes { count / 2 } else { count }));
                word.extend(bytes.next_if(|_| escapes && count % 2 == 1));
            }
            b'"' if is_quoted && bytes.next_if_eq(&b'"').is_some() => word.push_byte(byte),
            b'"' => is_quoted = !is_quoted,
            _ => word.push_byte(byte),
        }
    }
    words.extend(word);
    words
}

/// The text that [`split`] turns into `words`.
pub fn quote(words: &[BString]) -> Vec<u8> {
    let escape = |word: &BString| word.replace("\\", "\\\\").replace("\"", "\\\"");
    words.iter().flat_map(|word| [b"\"", &escape(word)[..], b"\"\n"].concat()).collect()
}

/// Replaces each `@FILE` by the words of that file. As for clang, it stays if there is no such file.
pub fn expand_response_files(words: &[BString]) -> Result<Vec<BString>> {
    expand_response_files_as(words, Quoting::Posix)
}

pub fn expand_response_files_as(words: &[BString], quoting: Quoting) -> Result<Vec<BString>> {
    let mut pending: Vec<(BString, usize)> = words.iter().rev().map(|w| (w.clone(), 0)).collect();
    let mut expanded: Vec<BString> = Vec::new();
    while let Some((word, depth)) = pending.pop() {
        let Some(text) = word.strip_prefix(b"@").and_then(|path| read_text(as_path(path)).ok())
        else {
            expanded.push(word);
            continue;
        };
        ensure!(depth < MOST_NESTED_FILES, "the response file `{word}` includes itself");
        let inner = match quoting {
            Quoting::Posix => split(&text),
            Quoting::Windows => split_as_windows(&text),
        };
        pending.extend(inner.into_iter().rev().map(|word| (word, depth + 1)));
    }
    Ok(expanded)
}

/// UTF-16 with a byte order mark becomes UTF-8. Other bytes stay as they are.
fn read_text(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut text: Vec<u8> = Vec::new();
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true).build(File::open(path)?).read_to_end(&mut text)?;
    Ok(text)
}

/// Removes the runs of words for which `length_at` gives a length other than 0, and returns them.
/// That function sees the words from some place to the end.
pub fn extract(
    words: &mut Vec<BString>,
    length_at: impl Fn(&[&[u8]]) -> usize,
) -> Vec<Vec<BString>> {
    let views: Vec<&[u8]> = words.iter().map(|word| word.as_slice()).collect();
    let (mut kept, mut runs, mut index) = (Vec::new(), Vec::new(), 0);
    while index < words.len() {
        let length = length_at(&views[index..]);
        match length {
            0 => kept.push(words[index].clone()),
            _ => runs.push(words[index..index + length].to_vec()),
        }
        index += length.max(1);
    }
    *words = kept;
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_clang_does() {
        let words = split(b"a\\ b 'c \\'d'\r\n -D\"x y\"=1 \"\"");
        assert_eq!(words, ["a b", "c 'd", "-Dx y=1", ""]);
    }

    #[test]
    fn splits_as_windows_does() {
        let words = split_as_windows(br#"a\b "c d\\" e\"f 'g "h""i" """#);
        assert_eq!(words, [r"a\b", r"c d\", r#"e"f"#, "'g", r#"h"i"#, ""]);
    }

    #[test]
    fn quoting_keeps_any_word() {
        let words: Vec<BString> = [&b"a \"b\"\n\\"[..], b"'\xff", b""].map(BString::from).into();
        assert_eq!(split(&quote(&words)), words);
    }
}
