//! The pass's arguments, which are those of Binaryen's.

use anyhow::{Context, Result, bail, ensure};

use super::lists::List;

#[derive(Default)]
pub struct Options {
    /// `None` if any import may start an unwind.
    pub(super) imports: Option<List>,
    pub(super) ignores_indirect: bool,
    pub(super) remove: List,
    pub(super) add: List,
    pub(super) propagates_add: bool,
    pub(super) only: List,
    /// Whether to leave out the guards, which stop the program at an unwind that the lists rule out.
    pub(super) trusts_lists: bool,
    pub(super) imports_globals: bool,
    pub(super) exports_globals: bool,
    /// The name under which the buffers' memory is exported.
    pub(super) memory: Option<String>,
    /// Whether to add a memory for them, and its size in pages.
    pub(super) adds_memory: bool,
    pub(super) added_pages: Option<u64>,
    pub is_verbose: bool,
    /// Whether a warning has a list's entry in quotes.
    pub quotes_entries: bool,
    /// Whether the report is to have the bytes that each function gains.
    pub measures: bool,
}

impl Options {
    pub const PREFIX: &str = "asyncify-";

    /// Each comes after the prefix.
    pub const NAMES: [&str; 19] = [
        "imports",
        "ignore-imports",
        "ignore-indirect",
        "removelist",
        "blacklist",
        "addlist",
        "propagate-addlist",
        "onlylist",
        "whitelist",
        "trust-lists",
        "import-globals",
        "relocatable",
        "export-globals",
        "memory",
        "in-secondary-memory",
        "secondary-memory-size",
        "verbose",
        "asserts",
        "ignore-unwind-from-catch",
    ];

    /// Whether any list names functions.
    pub fn has_lists(&self) -> bool {
        [&self.remove, &self.add, &self.only].iter().any(|list| !list.is_empty())
    }

    /// Takes `--pass-arg=asyncify-NAME@VALUE`. The text of a file has replaced a value of the form `@FILE`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name {
            "imports" => {
                let list = List::of_imports(value);
                self.imports = if list.is_empty() { self.imports.take() } else { Some(list) };
            }
            "ignore-imports" => _ = self.imports.get_or_insert_default(),
            "ignore-indirect" => self.ignores_indirect = true,
            "removelist" | "blacklist" => self.remove = List::of_functions(value)?,
            "addlist" => self.add = List::of_functions(value)?,
            "propagate-addlist" => self.propagates_add = true,
            "onlylist" | "whitelist" => self.only = List::of_functions(value)?,
            "trust-lists" => self.trusts_lists = true,
            "import-globals" | "relocatable" => self.imports_globals = true,
            "export-globals" => self.exports_globals = true,
            "memory" => self.memory = Some(value.into()),
            "in-secondary-memory" => self.adds_memory = true,
            "secondary-memory-size" => {
                self.added_pages = Some(value.parse().context("it needs a number of pages")?);
            }
            "verbose" => self.is_verbose = true,
            // The guards are always there, and a handler can unwind.
            "asserts" | "ignore-unwind-from-catch" => {}
            _ => bail!("there is no such argument"),
        }
        ensure!(
            self.only.is_empty() || (self.add.is_empty() && self.remove.is_empty()),
            "an only-list cannot go with an add-list or a remove-list; give one or the other"
        );
        ensure!(
            !(self.imports_globals && self.exports_globals),
            "a module either imports the globals or exports them; give one of the two"
        );
        Ok(())
    }
}
