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

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use bstr::{BStr, ByteSlice};
use wasmparser::Operator;

use crate::abi;
use crate::code::Code;
use crate::module::Module;

/// The width of the three numbers, and the indentation of each column after them.
const NUMBERS: usize = 27;
const COLUMN: &str = "        ";

#[derive(Default)]
pub struct Map<'a> {
    /// In the order of the module's bodies.
    pub functions: Vec<Function<'a>>,
    globals: Vec<(u32, &'a BStr)>,
}

pub struct Function<'a> {
    /// A path, or `ARCHIVE(MEMBER)`.
    pub file: &'a BStr,
    pub symbol: &'a BStr,
    /// Each symbol that stands for it, perhaps demangled.
    aliases: Vec<&'a BStr>,
}

/// The indices of what added code refers to.
pub struct Symbols {
    pub unwinding: Option<u32>,
    pub active_handlers: Option<u32>,
    pub stack_pointer: Option<u32>,
    /// `None` if the program never unwinds.
    pub stop: Option<u32>,
    /// All of the runtime's.
    functions: HashSet<u32>,
    globals: HashSet<u32>,
}

impl<'a> Map<'a> {
    pub fn parse(text: &'a [u8]) -> Self {
        let (mut map, mut section): (Self, &[u8]) = Default::default();
        for (numbers, entry) in text.lines().filter_map(|line| line.split_at_checked(NUMBERS)) {
            match (entry.strip_prefix(COLUMN.as_bytes()), section) {
                (None, _) => section = entry,
                (Some(alias), b"CODE") if alias.starts_with_str(COLUMN) => {
                    let alias = alias[COLUMN.len()..].as_bstr();
                    map.functions.last_mut().into_iter().for_each(|last| last.aliases.push(alias));
                }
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

    pub fn global(&self, name: &str) -> Option<u32> {
        self.globals_where(|own| own == name).next()
    }

    fn globals_where(&self, has_name: impl Fn(&BStr) -> bool) -> impl Iterator<Item = u32> {
        self.globals.iter().filter(move |(_, name)| has_name(name)).map(|&(index, _)| index)
    }

    pub fn body_of(&self, symbol: &str) -> Option<usize> {
        self.functions.iter().position(|function| function.names().any(|name| name == symbol))
    }

    pub fn function(&self, module: &Module, symbol: &str) -> Option<u32> {
        self.body_of(symbol).map(|body| module.index_of(body))
    }

    pub fn symbols_of(&self, module: &Module) -> Result<Symbols> {
        ensure!(
            self.functions.len() == module.bodies.len(),
            "wasm-ld's map lists {} of its {} functions; rename any input or symbol whose name has a \
             line break",
            self.functions.len(),
            module.bodies.len()
        );
        let stop = self.function(module, abi::STOP);
        ensure!(
            stop.is_some() || self.body_of(abi::LONGJMP).or(self.body_of(abi::UNWIND)).is_none(),
            "it has the libwasmlower-portable.a of an earlier release; leave that out, as the config \
             file names the present one"
        );
        let is_runtime = |body: &usize| self.functions[*body].is_runtime();
        Ok(Symbols {
            unwinding: self.unwinding(module)?,
            active_handlers: self.global(abi::ACTIVE_HANDLERS),
            stack_pointer: self.global("__stack_pointer"),
            stop,
            functions: (0..self.functions.len())
                .filter(is_runtime)
                .map(|b| module.index_of(b))
                .collect(),
            globals: self.globals_where(|name| name.starts_with_str(abi::PREFIX)).collect(),
        })
    }

    /// Each object has a weak definition of this global, and --no-gc-sections keeps those that have given
    /// way. Only the code tells which has not.
    fn unwinding(&self, module: &Module) -> Result<Option<u32>> {
        let candidates: HashSet<u32> = self.globals_where(|name| name == abi::UNWINDING).collect();
        for body in module.bodies.iter().filter(|_| candidates.len() > 1) {
            for instruction in Code::decode(body)?.instructions {
                if let Operator::GlobalGet { global_index } = instruction.operator
                    && candidates.contains(&global_index)
                {
                    return Ok(Some(global_index));
                }
            }
        }
        Ok(self.global(abi::UNWINDING))
    }
}

impl Symbols {
    /// Whether `operator` calls the runtime, or uses one of its globals.
    pub fn is_runtime(&self, operator: &Operator) -> bool {
        match operator {
            Operator::Call { function_index } => self.functions.contains(function_index),
            Operator::GlobalGet { global_index } | Operator::GlobalSet { global_index } => {
                self.globals.contains(global_index)
            }
            _ => false,
        }
    }

    pub fn require_stack_pointer(&self) -> Result<u32> {
        self.stack_pointer.context("it has no `__stack_pointer`; link it statically")
    }
}

impl<'a> Function<'a> {
    fn parse(input: &'a [u8]) -> Option<Self> {
        // The path and the symbol may each hold the text that separates them.
        let input = input.strip_suffix(b")")?;
        let splits: Vec<usize> = input.find_iter(":(").collect();
        let names_input = |&&at: &&usize| {
            words::as_path(&input[..at]).exists() || split_member(input[..at].as_bstr()).is_some()
        };
        let at = *splits.iter().filter(|_| splits.len() > 1).find(names_input).or(splits.first())?;
        let (file, symbol) = (input[..at].as_bstr(), input[at + ":(".len()..].as_bstr());
        Some(Self { file, symbol, aliases: Vec::new() })
    }

    pub fn names(&self) -> impl Iterator<Item = &'a BStr> {
        self.aliases.iter().copied().chain([self.symbol])
    }

    /// Whether wasm-ld has written it, as it does for a weak function that nothing defines.
    pub fn is_linkers(&self) -> bool {
        self.file == "<internal>"
    }

    /// Such a function may be called during an unwind.
    pub fn is_runtime(&self) -> bool {
        self.file.contains_str(abi::RUNTIME_LIBRARY) || self.symbol.starts_with_str(abi::PREFIX)
    }
}

/// Splits `ARCHIVE(MEMBER)`. Either path may have brackets of its own.
pub fn split_member(file: &BStr) -> Option<(&BStr, &BStr)> {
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
        assert_eq!(map.global("counter"), Some(26));
        let functions = Vec::from_iter(map.functions.iter().map(|f| (f.file, f.symbol)));
        assert_eq!(functions, [("a (1)/libc.a(exit.o)".into(), "exit".into())]);
    }
}
