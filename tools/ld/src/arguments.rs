//! wasm-ld's command line, and our own options.

use bstr::{BString, ByteSlice};

/// Begins each of our options.
pub(crate) const OURS: &str = "--wasmlower-";

/// The config files pass this with `-z`, so that any other linker warns of it.
const REMINDER: &[u8] = b"only-wasmlower-ld-finds-functions-that-were-not-lowered";

pub(crate) struct Arguments {
    /// For wasm-ld, without the options below.
    pub(crate) words: Vec<BString>,
    pub(crate) output: BString,
    /// Where the user wants a map. The last one counts.
    pub(crate) maps: Vec<BString>,
    /// The functions, objects and archives that the user vouches for.
    pub(crate) exempt: Vec<BString>,
    /// As `MODULE.NAME`.
    pub(crate) suspending_imports: Vec<BString>,
    /// Whether to say why each function may suspend.
    pub(crate) explains: bool,
}

impl Arguments {
    pub(crate) fn parse(mut words: Vec<BString>) -> Self {
        // wasm-component-ld and rustc give these as two words.
        words.dedup_by(|value, option| {
            let is_apart = option == "-l" || option == "-L";
            is_apart.then(|| option.append(value)).is_some()
        });
        // rustc puts this first, for a linker that is called `lld`.
        words::extract(&mut words, |words| if let [b"-flavor", _, ..] = words { 2 } else { 0 });
        let mut maps = take_values(&mut words, &["-Map", "--Map"], &["-Map=", "--Map="]);
        let is_print = |word: &[u8]| matches!(word, b"-M" | b"-print-map" | b"--print-map");
        if !words::extract(&mut words, |words| is_print(words[0]).into()).is_empty() {
            maps.push("-".into());
        }
        let output = take_values(&mut words, &["-o"], &["-o"]).pop().unwrap_or("a.out".into());
        let exempt = take_values(&mut words, &[], &["--wasmlower-exempt="]);
        let suspending_imports = take_values(&mut words, &[], &["--wasmlower-suspends="]);
        let explains =
            !words::extract(&mut words, |words| (words[0] == b"--wasmlower-remarks").into())
                .is_empty();
        words::extract(&mut words, |words| if let [b"-z", REMINDER, ..] = words { 2 } else { 0 });
        Self { words, output, maps, exempt, suspending_imports, explains }
    }

    /// Whether some word is one of these options, with one dash or two, and with any value.
    pub(crate) fn has(&self, names: &[&str]) -> bool {
        let options = self.words.iter().filter(|word| word.starts_with(b"-"));
        let mut given =
            options.filter_map(|word| word.trim_start_with(|c| c == '-').split_str("=").next());
        given.any(|given| names.iter().any(|name| name.as_bytes() == given))
    }

    pub(crate) fn is_relocatable(&self) -> bool {
        self.has(&["r", "relocatable"])
    }

    pub(crate) fn has_library(&self, name: &str) -> bool {
        self.words
            .iter()
            .any(|word| *word == format!("-l{name}") || word.ends_with_str(format!("lib{name}.a")))
    }

    pub(crate) fn loads_plugin(&self) -> bool {
        self.words
            .iter()
            .any(|word| word.contains_str("-load=") && word.ends_with(b"libwasmlower.so"))
    }
}

/// Removes an option whose value is the next word, or follows one of the `joined` prefixes.
fn take_values(words: &mut Vec<BString>, separate: &[&str], joined: &[&str]) -> Vec<BString> {
    let is_separate = |word: &[u8]| separate.iter().any(|option| option.as_bytes() == word);
    let value_in = |word: &[u8]| -> Option<BString> {
        joined.iter().find_map(|prefix| word.strip_prefix(prefix.as_bytes())).map(BString::from)
    };
    let (mut values, mut rest): (Vec<BString>, _) = (Vec::new(), std::mem::take(words).into_iter());
    while let Some(word) = rest.next() {
        match value_in(&word) {
            _ if is_separate(&word) => values.extend(rest.next()),
            // The word after it is LLVM's, and may begin like an option of the linker's.
            _ if word == "-mllvm" || word == "--mllvm" => {
                words.extend([word].into_iter().chain(rest.next()));
            }
            Some(value) => values.push(value),
            None => words.push(word),
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_only_its_own_options() {
        let line = b"-flavor wasm a.o -l c -ofirst -mllvm -opt-bisect-limit=1 -o last --Map=m --wasmlower-exempt=f";
        let arguments = Arguments::parse(words::split(line));
        assert_eq!(arguments.words, ["a.o", "-lc", "-mllvm", "-opt-bisect-limit=1"]);
        assert_eq!(arguments.output, "last");
        assert_eq!((arguments.maps, arguments.exempt), (vec!["m".into()], vec!["f".into()]));
    }
}
