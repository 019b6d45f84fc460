//! What a module does not say of itself, and its linker knows.

use bstr::{BStr, BString};

#[derive(Default)]
pub struct Link<'a> {
    /// In the order of the module's bodies.
    pub functions: Vec<Definition<'a>>,
    pub globals: Vec<(u32, &'a BStr)>,
    /// As `MODULE.NAME`, the imports that may suspend beside those that are marked.
    pub suspending_imports: &'a [BString],
    /// Whether to say why each function may suspend.
    pub explains: bool,
    pub keeps_build_id: bool,
    pub host: Host,
}

/// What is known of the program that will run the module.
#[derive(Clone, Copy, Default)]
pub enum Host {
    #[default]
    Unknown,
    /// Emscripten's JavaScript, which always has the table, and manages the stack itself.
    Emscripten {
        has_threads: bool,
        /// Whether it can put functions of its own in the table.
        adds_functions: bool,
    },
}

pub struct Definition<'a> {
    pub symbol: &'a BStr,
    /// Each symbol that stands for it, perhaps demangled.
    pub aliases: Vec<&'a BStr>,
    pub provider: Provider,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    /// It has written the function itself, as it does for a weak one that nothing defines.
    Linker,
    /// libc's start-up code.
    Startup,
    /// Such a function may be called during an unwind.
    Runtime,
    Program,
}

impl<'a> Definition<'a> {
    pub fn names(&self) -> impl Iterator<Item = &'a BStr> {
        self.aliases.iter().copied().chain([self.symbol])
    }
}
