//! wasm-ld's map of its output, which names each function and global even if the module is stripped.
//!
//! ```text
//!     Addr      Off     Size Out     In      Symbol
//!        -       8a       2d GLOBAL
//!        0        0        0         __stack_pointer
//!        -       e1     4f0c CODE
//!        -       e6       52         libc.a(exit.o):(exit)
//!        -       e6       52                 exit
//! ```

mod correct;
mod row;

use bstr::{BStr, ByteSlice};
use wasmlower_rewrite::portable::{Definition, Link, Provider, abi};

pub(crate) use self::correct::correct;
use self::row::Row;

/// The file of the functions that the linker has written.
const INTERNAL: &str = "<internal>";
/// Begins the file names of the runtime's libraries.
const RUNTIME_LIBRARIES: [&str; 2] = ["libwasmlower-portable.", "libwasmlower-fibers."];

#[derive(Default)]
pub(crate) struct Map<'a> {
    pub(crate) link: Link<'a>,
    /// For each of the link's functions, a path or `ARCHIVE(MEMBER)`.
    pub(crate) files: Vec<&'a BStr>,
}

impl<'a> Map<'a> {
    pub(crate) fn parse(text: &'a [u8]) -> Self {
        let (mut map, mut section): (Self, &[u8]) = Default::default();
        for row in text.lines().filter_map(Row::parse) {
            match (section, row.depth) {
                (_, 0) => section = row.text,
                (b"CODE", 1) => map.add_function(row.text),
                (b"CODE", _) => {
                    map.link
                        .functions
                        .last_mut()
                        .into_iter()
                        .for_each(|f| f.aliases.push(row.text));
                }
                (b"GLOBAL", _) => {
                    let index = u32::from_str_radix(row.address, 16);
                    map.link.globals.extend(index.map(|index| (index, row.text)));
                }
                _ => {}
            }
        }
        map
    }

    fn add_function(&mut self, input: &'a [u8]) {
        let Some((file, symbol)) = split_input(input) else { return };
        let provider = match file {
            _ if is_runtime(file) || symbol.starts_with_str(abi::PREFIX) => Provider::Runtime,
            _ if file == INTERNAL => Provider::Linker,
            _ if words::file_name(file).starts_with(b"crt1") => Provider::Startup,
            _ => Provider::Program,
        };
        self.link.functions.push(Definition { symbol, aliases: Vec::new(), provider });
        self.files.push(file);
    }
}

fn is_runtime(file: &BStr) -> bool {
    let is_in = |library: &&str| {
        // The first test only saves time.
        file.contains_str(library)
            && archive_name(file).is_some_and(|name| name.starts_with_str(library))
    };
    RUNTIME_LIBRARIES.iter().any(is_in)
}

/// The file name of the archive that `file` is a member of.
pub(crate) fn archive_name(file: &BStr) -> Option<&BStr> {
    split_member(file).map(|(archive, _)| words::file_name(archive))
}

/// Splits `FILE:(SYMBOL)`. The path and the symbol may each hold the text that separates them.
fn split_input(input: &[u8]) -> Option<(&BStr, &BStr)> {
    let input = input.strip_suffix(b")")?;
    let splits: Vec<usize> = input.find_iter(":(").collect();
    let names_input = |&&at: &&usize| {
        words::as_path(&input[..at]).exists() || split_member(input[..at].as_bstr()).is_some()
    };
    let at = *splits.iter().filter(|_| splits.len() > 1).find(names_input).or(splits.first())?;
    Some((input[..at].as_bstr(), input[at + ":(".len()..].as_bstr()))
}

/// Splits `ARCHIVE(MEMBER)`. Either path may have brackets of its own.
pub(crate) fn split_member(file: &BStr) -> Option<(&BStr, &BStr)> {
    let inner = file.strip_suffix(b")")?;
    let mut splits =
        inner.find_iter("(").map(|at| (inner[..at].as_bstr(), inner[at + 1..].as_bstr()));
    splits.find(|(archive, _)| words::as_path(archive).is_file())
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_functions_and_globals() {
        let map = super::Map::parse(
            b"    Addr      Off     Size Out     In      Symbol
       -       8a       2d GLOBAL
      1a        0        0         counter
       -       e1     4f0c CODE
       -       e6       52         a (1)/libc.a(exit.o):(exit)
       -       e6       52                 exit
       -     4fed       10 DATA
     400     4ff0        4         main.o:(.rodata.table)
",
        );
        assert_eq!(map.link.globals, [(26, "counter".into())]);
        assert_eq!(map.files, ["a (1)/libc.a(exit.o)"]);
        assert_eq!(Vec::from_iter(map.link.functions[0].names()), ["exit", "exit"]);
    }
}
