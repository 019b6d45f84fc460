//! Takes apart one level of the JSON that LLVM writes, and leaves each piece as text.

use bstr::ByteSlice;

/// The names of an object's members, each in its quotes, with their values.
#[derive(Clone)]
pub(super) struct Object(pub(super) Vec<(Vec<u8>, Vec<u8>)>);

impl Object {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let member = |text: &[u8]| match split(text, b':')[..] {
            [name, value] => Some((name.to_vec(), value.to_vec())),
            _ => None,
        };
        let inside = text.trim_ascii().strip_prefix(b"{")?.strip_suffix(b"}")?;
        split(inside, b',').into_iter().map(member).collect::<Option<_>>().map(Self)
    }

    pub(super) fn get(&self, name: &str) -> Option<&[u8]> {
        Some(&self.0[self.place_of(name)?].1)
    }

    pub(super) fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.to_str().ok()?.parse().ok()
    }

    /// Does nothing if there is no such member.
    pub(super) fn set(&mut self, name: &str, value: impl Into<Vec<u8>>) {
        if let Some(place) = self.place_of(name) {
            self.0[place].1 = value.into();
        }
    }

    pub(super) fn text(&self) -> Vec<u8> {
        let members = self.0.iter().map(|(name, value)| [name, &b":"[..], value].concat());
        [b"{", &bstr::join(",", members)[..], b"}"].concat()
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|(own, _)| own.get(1..own.len() - 1) == Some(name.as_bytes()))
    }
}

pub(super) fn objects_in(array: &[u8]) -> Option<Vec<Object>> {
    let inside = array.strip_prefix(b"[")?.strip_suffix(b"]")?;
    split(inside, b',').into_iter().map(Object::parse).collect()
}

/// Splits `text` at each `separator` that is outside all strings and brackets.
fn split(text: &[u8], separator: u8) -> Vec<&[u8]> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let separates = |&byte: &u8| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => return depth == 0 && byte == separator,
        }
        false
    };
    text.split(separates).map(<[u8]>::trim_ascii).filter(|piece| !piece.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_a_string_is_text() {
        let text = br#"{"a":"x\",{:\\","b":[{"c":1},{"c":2}],"d":-3}"#;
        let object = Object::parse(text).unwrap();
        assert_eq!(object.number("d"), Some(-3));
        assert_eq!(objects_in(object.get("b").unwrap()).unwrap().len(), 2);
        assert_eq!(object.text(), text);
    }
}
