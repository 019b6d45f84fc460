//! What kind of module a set of objects makes, and the flags that link it.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use wasmparser::{Parser, Payload, SymbolFlags};

use crate::functions::function_symbols;
use crate::variant::Toolchain;

const MAINS: [&str; 3] = ["main", "__main_argc_argv", "__main_void"];

#[derive(PartialEq)]
pub(crate) enum Shape {
    Command,
    /// A reactor or a library, with the functions that the linker must be told to keep.
    Callable(BTreeSet<String>),
}

impl Shape {
    /// A reactor marks its exports. Of a library, every external function counts, except the inline
    /// ones.
    pub(crate) fn of(objects: &[PathBuf], invoked: Option<&str>) -> Result<Self> {
        let mut symbols: Vec<(String, SymbolFlags)> = Vec::new();
        for path in objects {
            let object = fs::read(path)?;
            if !Parser::is_core_wasm(&object) {
                return Ok(Self::Command);
            }
            for payload in Parser::new(0).parse_all(&object) {
                let Payload::CustomSection(section) = payload? else { continue };
                let own = function_symbols(section.as_known())?.into_iter();
                symbols.extend(own.map(|symbol| (symbol.name.to_owned(), symbol.flags)));
            }
        }
        symbols.retain(|(_, flags)| {
            !flags.intersects(SymbolFlags::UNDEFINED | SymbolFlags::BINDING_LOCAL)
        });
        if invoked.is_none() && symbols.iter().any(|(name, _)| MAINS.contains(&name.as_str())) {
            return Ok(Self::Command);
        }
        let is_reactor = symbols.iter().any(|(_, flags)| flags.contains(SymbolFlags::EXPORTED));
        symbols.retain(|(name, flags)| {
            !is_reactor
                && !flags.contains(SymbolFlags::BINDING_WEAK)
                && !MAINS.contains(&name.as_str())
        });
        Ok(Self::Callable(symbols.into_iter().map(|(name, _)| name).collect()))
    }

    /// What the files leave undefined becomes an import.
    pub(crate) fn link_flags(&self, toolchain: Toolchain) -> Vec<String> {
        let Self::Callable(kept) = self else { return Vec::new() };
        let flags: &[&str] = match toolchain {
            Toolchain::Wasi => &["-mexec-model=reactor", "-Wl,--allow-undefined"],
            Toolchain::Emscripten => {
                &["--no-entry", "-sERROR_ON_UNDEFINED_SYMBOLS=0", "-sWASM_ASYNC_COMPILATION=0"]
            }
        };
        let mut flags: Vec<String> = flags.iter().map(|&flag| flag.to_owned()).collect();
        match toolchain {
            Toolchain::Wasi => flags.extend(kept.iter().map(|name| format!("-Wl,--export={name}"))),
            Toolchain::Emscripten if kept.is_empty() => {}
            Toolchain::Emscripten => {
                let names: Vec<String> = kept.iter().map(|name| format!("_{name}")).collect();
                flags.push(format!("-sEXPORTED_FUNCTIONS={}", names.join(",")));
            }
        }
        flags
    }
}
