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

use anyhow::{Context, Result, ensure};
use bstr::{BStr, ByteSlice};

use crate::abi;
use crate::module::Module;

/// The width of the three numbers, and the indentation of each column after them.
const NUMBERS: usize = 27;
const COLUMN: &str = "        ";

#[derive(Default)]
pub(crate) struct Map<'a> {
    /// In the order of the module's bodies.
    pub(crate) functions: Vec<Function<'a>>,
    globals: Vec<(u32, &'a BStr)>,
}

pub(crate) struct Function<'a> {
    /// A path, or `ARCHIVE(MEMBER)`.
    pub(crate) file: &'a BStr,
    pub(crate) symbol: &'a BStr,
}

/// The indices of what added code refers to.
pub(crate) struct Symbols {
    pub(crate) unwinding: u32,
    pub(crate) stack_pointer: Option<u32>,
    /// `None` if the program never unwinds.
    pub(crate) stop: Option<u32>,
}

impl<'a> Map<'a> {
    pub(crate) fn parse(text: &'a [u8]) -> Self {
        let (mut map, mut section): (Self, &[u8]) = Default::default();
        for (numbers, entry) in text.lines().filter_map(|line| line.split_at_checked(NUMBERS)) {
            match (entry.strip_prefix(COLUMN.as_bytes()), section) {
                (None, _) => section = entry,
                (Some(symbol), _) if symbol.starts_with_str(COLUMN) => {}
                (Some(input), b"CODE") => map.functions.extend(Function::parse(input)),
                (Some(name), b"GLOBAL") => {
                    let index = numbers
                        .fields_with(char::is_whitespace)
                        .next()
                        .and_then(|field| field.to_str().ok());
                    let index = index.and_then(|index| u32::from_str_radix(index, 16).ok());
                    map.globals.extend(index.map(|index| (index, name.as_bstr())));
                }
                _ => {}
            }
        }
        map
    }

    pub(crate) fn global(&self, name: &str) -> Option<u32> {
        self.globals_where(|own| own == name).next()
    }

    pub(crate) fn globals_where(
        &self,
        has_name: impl Fn(&BStr) -> bool,
    ) -> impl Iterator<Item = u32> {
        self.globals.iter().filter(move |(_, name)| has_name(name)).map(|&(index, _)| index)
    }

    pub(crate) fn body_of(&self, symbol: &str) -> Option<usize> {
        self.functions.iter().position(|function| function.symbol == symbol)
    }

    pub(crate) fn symbols_of(&self, module: &Module, unwinding: u32) -> Result<Symbols> {
        ensure!(
            self.functions.len() == module.bodies.len(),
            "wasm-ld's map lists {} of its {} functions; rename any input or symbol whose name has a \
             line break",
            self.functions.len(),
            module.bodies.len()
        );
        let stop = self.body_of(abi::STOP).map(|body| module.index_of(body));
        ensure!(
            stop.is_some() || self.body_of(abi::LONGJMP).or(self.body_of(abi::UNWIND)).is_none(),
            "it has the libwasmlower-portable.a of an earlier release; leave that out, as the config \
             file names the present one"
        );
        Ok(Symbols { unwinding, stack_pointer: self.global("__stack_pointer"), stop })
    }
}

impl Symbols {
    pub(crate) fn require_stack_pointer(&self) -> Result<u32> {
        self.stack_pointer.context("it has no `__stack_pointer`; link it statically")
    }
}

impl<'a> Function<'a> {
    fn parse(input: &'a [u8]) -> Option<Self> {
        let (file, symbol) = input.strip_suffix(b")")?.rsplit_once_str(":(")?;
        Some(Self { file: file.as_bstr(), symbol: symbol.as_bstr() })
    }

    /// Such a function may be called during an unwind.
    pub(crate) fn is_runtime(&self) -> bool {
        self.file.contains_str(abi::RUNTIME_LIBRARY) || self.symbol.starts_with_str(abi::PREFIX)
    }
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
        assert_eq!(map.global("counter"), Some(26));
        let functions = Vec::from_iter(map.functions.iter().map(|f| (f.file, f.symbol)));
        assert_eq!(functions, [("a (1)/libc.a(exit.o)".into(), "exit".into())]);
    }
}
