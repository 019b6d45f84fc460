//! The words of `-wasmlower-fiber-suspend`, each a function's name or a pattern such as `ABT_*`.
//!
//! A C++ name may itself contain `*`, `?` or `[`. Where it can, as in `operator*` or `Queue<int*>`,
//! the character stands for itself, so that a name never matches more than the function it spells.

use glob::Pattern;

use crate::diagnostic::Refusal;

pub(super) struct Patterns(Vec<Pattern>);

impl Patterns {
    pub(super) fn read(words: &[String]) -> Result<Self, Refusal> {
        let read = |word: &String| {
            Pattern::new(&as_glob(word)).map_err(|_| {
                let cause = format!("`{word}` in -wasmlower-fiber-suspend is no valid pattern");
                Refusal::new(cause, "give a function's name, or a pattern with `*`, `?` or `[a-z]`")
            })
        };
        words.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }
}

fn as_glob(word: &str) -> String {
    // These are the symbols of Microsoft's C++ and of Objective-C.
    if (word.starts_with('?') && word.contains('@')) || word.contains("-[") || word.contains("+[") {
        return Pattern::escape(word);
    }
    let (mut glob, mut depth) = (String::new(), 0_usize);
    for (at, character) in word.char_indices() {
        let (before, rest) = word.split_at(at);
        let is_in_operator = ends_in_operator(before);
        let is_literal = match character {
            '*' if depth > 0 => !before.trim_end().ends_with(['<', ':']),
            '[' => depth > 0 || is_in_operator || rest.starts_with("[abi:"),
            '*' => is_in_operator,
            _ => false,
        };
        match character {
            '<' | '(' if !is_in_operator => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if is_literal {
            glob += &format!("[{character}]");
        } else if character != '*' || !glob.ends_with('*') {
            // To the crate, `**` means any number of directories.
            glob.push(character);
        }
    }
    glob
}

/// Whether what follows `text` is still part of an operator's name, which may include a type.
fn ends_in_operator(text: &str) -> bool {
    let is_of_identifier = |character: char| character.is_alphanumeric() || character == '_';
    text.rsplit_once("operator").is_some_and(|(before, after)| {
        let is_keyword =
            !before.ends_with(is_of_identifier) && !after.starts_with(is_of_identifier);
        is_keyword && (after.starts_with(' ') || !after.contains("::"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(word: &str, name: &str) -> bool {
        Patterns::read(&[word.to_owned()]).is_ok_and(|patterns| patterns.matches(name))
    }

    #[test]
    fn a_pattern_matches_whole_names() {
        for (word, name, other) in [
            ("ABT_*", "ABT_thread_yield", "my_ABT_yield"),
            ("*::wait", "marl::Event::wait", "marl::Event::wait_for"),
            ("co_**", "co_switch", "switch"),
            ("swap?", "swap2", "swap"),
            ("lock_[a-c]", "lock_b", "lock_d"),
            ("Queue<*>::pop", "Queue<int*>::pop", "Queue<int>::push"),
            ("operator_*", "operator_wait", "operator*"),
            ("*::operator*", "Future::operator*", "Future::operator+"),
        ] {
            assert!(matches(word, name) && !matches(word, other), "{word}");
        }
    }

    #[test]
    fn a_name_matches_only_itself() {
        for (name, other) in [
            ("Future::operator*", "Future::operator+"),
            ("Future::operator*=", "Future::operator+="),
            ("Future::operator->*", "Future::operator->"),
            ("Future::operator[]", "Future::operator"),
            ("Future::operator new[]", "Future::operator new"),
            ("Future::operator ns::Text const*", "Future::operator ns::Text const&"),
            ("Queue<int**>::pop", "Queue<int*>::pop"),
            ("Queue<void (*)(int)>::pop", "Queue<void (&)(int)>::pop"),
            ("Queue<int [3]>::pop", "Queue<int 3>::pop"),
            ("read[abi:cxx11]", "reada"),
            ("?wait@@YAXXZ", "_wait@@YAXXZ"),
        ] {
            assert!(matches(name, name) && !matches(name, other), "{name}");
        }
    }
}
