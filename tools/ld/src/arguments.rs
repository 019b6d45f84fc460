//! wasm-ld's command line, and our own options.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bstr::{BString, ByteSlice};
use words::Quoting;

/// Begins each of our options.
pub(crate) const OURS: &str = "--wasmlower-";

/// The config files pass this with `-z`, so that any other linker warns of it.
const REMINDER: &[u8] = b"only-wasmlower-ld-finds-functions-that-were-not-lowered";

pub(crate) struct Arguments {
    /// For wasm-ld, without the options below.
    pub(crate) words: Vec<BString>,
    pub(crate) output: BString,
    /// Where the user wants a map.
    pub(crate) map: Option<BString>,
    /// The symbols of `--wrap`, and of `--undefined`.
    pub(crate) wrapped: Vec<BString>,
    pub(crate) undefined: Vec<BString>,
    /// The functions, objects and archives that the user vouches for.
    pub(crate) exempt: Vec<BString>,
    /// As `MODULE.NAME`.
    pub(crate) suspending_imports: Vec<BString>,
    /// Whether to say why each function may suspend.
    pub(crate) explains: bool,
    /// The command of another toolchain's wasm-ld, whose libraries the words then have already.
    pub(crate) linker: Vec<BString>,
    pub(crate) is_for_emscripten: bool,
}

/// Reads the response files.
pub(crate) fn expand(words: &[BString]) -> Result<Vec<BString>> {
    let mut words = words.to_vec();
    let quoting = match take_values(&mut words, "rsp-quoting", None).pop() {
        Some(style) if style == "windows" => Quoting::Windows,
        Some(style) if style != "posix" => {
            bail!("unknown --rsp-quoting={style}; use posix or windows")
        }
        _ => Quoting::Posix,
    };
    words::expand_response_files_as(&words, quoting)
}

pub(crate) fn take_output(words: &mut Vec<BString>) -> Option<BString> {
    take_values(words, "output", Some("-o")).pop()
}

impl Arguments {
    pub(crate) fn parse(mut words: Vec<BString>) -> Result<Self> {
        // wasm-component-ld and rustc give these as two words.
        words.dedup_by(|value, option| {
            let is_apart = option == "-l" || option == "-L";
            is_apart.then(|| option.append(value)).is_some()
        });
        // rustc puts this first, for a linker that is called `lld`.
        words::extract(&mut words, |words| if let [b"-flavor", _, ..] = words { 2 } else { 0 });
        words::extract(&mut words, |words| if let [b"-z", REMINDER, ..] = words { 2 } else { 0 });
        let map = take_values(&mut words, "Map", None).pop();
        let prints_map = take_switch(&mut words, &["-M", "-print-map", "--print-map"]);
        let arguments = Self {
            map: prints_map.then(|| "-".into()).or(map),
            output: take_output(&mut words).unwrap_or("a.out".into()),
            wrapped: take_values(&mut words, "wrap", None),
            undefined: take_values(&mut words, "undefined", Some("-u")),
            exempt: take_values(&mut words, "wasmlower-exempt", None),
            suspending_imports: take_values(&mut words, "wasmlower-suspends", None),
            explains: take_switch(&mut words, &["--wasmlower-remarks"]),
            linker: take_values(&mut words, "wasmlower-linker", None),
            is_for_emscripten: take_switch(&mut words, &["--wasmlower-emscripten"]),
            words,
        };
        if let Some(unknown) = arguments.words.iter().find(|word| word.starts_with_str(OURS)) {
            bail!(
                "unknown option `{unknown}`; use --wasmlower-exempt=NAME, \
                 --wasmlower-suspends=MODULE.NAME or --wasmlower-remarks"
            );
        }
        Ok(arguments)
    }

    /// Refuses what this kind of link cannot do.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            !(self.is_portable() && self.has(&["shared", "pie"])),
            "`portable` and the SDK have no shared libraries; build a static library, and link \
             without -shared and -pie"
        );
        ensure!(
            !(self.has_fibers() && self.has(&["shared-memory"])) || self.is_for_wasi_threads(),
            "fibers cannot be combined with threads that the host starts; build for wasm32-wasip1-threads, or \
             link without --shared-memory"
        );
        let (portable, fibers) =
            ("portable.cfg", "portable-fibers.cfg, or -fwasm-fibers in the SDK");
        for (option, is_given, has_runtime, config) in [
            ("exempt", !self.exempt.is_empty(), self.is_portable(), portable),
            ("suspends", !self.suspending_imports.is_empty(), self.has_fibers(), fibers),
            ("remarks", self.explains, self.has_fibers(), fibers),
        ] {
            ensure!(
                !(is_given && self.is_relocatable()),
                "{OURS}{option} has no effect with -r; give it to the program's own link"
            );
            ensure!(
                has_runtime || !is_given,
                "{OURS}{option} has no effect without the runtime that it is for; link with {config}"
            );
        }
        Ok(())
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

    /// The runtime is only for wasm32.
    pub(crate) fn is_portable(&self) -> bool {
        let is_wide = self.words.iter().any(|word| word == "-mwasm64" || word == "wasm64");
        (self.is_for_emscripten || self.position_of_library("wasmlower-portable").is_some())
            && !is_wide
    }

    pub(crate) fn is_for_wasi_threads(&self) -> bool {
        self.words.iter().any(|word| word.starts_with(b"-L") && word.ends_with(b"-threads"))
    }

    pub(crate) fn has_fibers(&self) -> bool {
        self.position_of_library("wasmlower-fibers").is_some()
    }

    pub(crate) fn position_of_library(&self, name: &str) -> Option<usize> {
        let (option, file) = (format!("-l{name}"), format!("lib{name}.a"));
        self.words.iter().position(|word| {
            *word == option
                || words::file_name(word.strip_prefix(b"-l:").unwrap_or(word)) == file.as_str()
        })
    }

    /// Each word that names a file, and each library that `-l` may mean.
    pub(crate) fn input_files(&self) -> impl Iterator<Item = PathBuf> {
        let after = |option: &'static str| {
            self.words.iter().filter_map(move |word| word.strip_prefix(option.as_bytes()))
        };
        let libraries = after("-l").flat_map(move |name| {
            let file = name.strip_prefix(b":").map_or([b"lib", name, b".a"].concat(), Vec::from);
            after("-L").map(move |directory| words::as_path(directory).join(words::as_path(&file)))
        });
        let named = self.words.iter().map(|word| words::as_path(word).to_owned());
        named.chain(libraries).filter(|path| path.is_file())
    }

    pub(crate) fn chooses_build_id(&self) -> bool {
        let mut kinds = self.words.iter().filter_map(|word| word.split_once_str("-build-id="));
        kinds.next_back().is_some_and(|(_, kind)| kind.starts_with(b"0x"))
    }

    pub(crate) fn loads_plugin(&self) -> bool {
        self.words
            .iter()
            .any(|word| word.contains_str("-load=") && word.ends_with(b"libwasmlower.so"))
    }
}

fn take_switch(words: &mut Vec<BString>, spellings: &[&str]) -> bool {
    let is_it = |word: &[u8]| spellings.iter().any(|spelling| spelling.as_bytes() == word);
    !words::extract(words, |words| is_it(words[0]).into()).is_empty()
}

/// Removes an option in each of its spellings, and returns its values. It has one dash or two, and its
/// value follows `=` or is the next word. The value of the `short` form may also follow at once.
fn take_values(words: &mut Vec<BString>, name: &str, short: Option<&str>) -> Vec<BString> {
    let (mut values, mut rest): (Vec<BString>, _) = (Vec::new(), std::mem::take(words).into_iter());
    while let Some(word) = rest.next() {
        let bare = word.strip_prefix(b"--").or(word.strip_prefix(b"-"));
        let after_name = bare.and_then(|bare| bare.strip_prefix(name.as_bytes()));
        // The only long option that begins like one of these short ones.
        let after_short = short
            .and_then(|short| word.strip_prefix(short.as_bytes()))
            .filter(|_| !word.starts_with(b"-unresolved-symbols"));
        match (after_name, after_short) {
            (Some(b""), _) | (_, Some(b"")) => values.extend(rest.next()),
            (Some([b'=', value @ ..]), _) | (_, Some(value)) => values.push(value.into()),
            // The word after it is LLVM's, and may begin like an option of the linker's.
            _ if matches!(bare, Some(b"mllvm")) => {
                words.extend([word].into_iter().chain(rest.next()));
            }
            _ => words.push(word),
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Arguments {
        Arguments::parse(words::split(line.as_bytes())).expect("it has no unknown option")
    }

    #[test]
    fn takes_only_its_own_options() {
        let arguments = parse(
            "-flavor wasm a.o -l c -ofirst -mllvm -opt-bisect-limit=1 -o last --Map=m --wasmlower-exempt=f",
        );
        assert_eq!(arguments.words, ["a.o", "-lc", "-mllvm", "-opt-bisect-limit=1"]);
        assert_eq!(arguments.output, "last");
        assert_eq!((arguments.map, arguments.exempt), (Some("m".into()), vec!["f".into()]));
    }

    #[test]
    fn knows_each_spelling() {
        let arguments = parse(
            "--wrap a -wrap=b --wrap=c -ud -u e -undefined f --undefined=g -unresolved-symbols=ignore-all",
        );
        assert_eq!(arguments.wrapped, ["a", "b", "c"]);
        assert_eq!(arguments.undefined, ["d", "e", "f", "g"]);
        assert_eq!(arguments.words, ["-unresolved-symbols=ignore-all"]);
    }
}
