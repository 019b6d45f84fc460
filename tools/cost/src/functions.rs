//! Sizes of modules and of their functions.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use wasmparser::{KnownCustom, Linking, Parser, Payload, SymbolFlags, SymbolInfo, TypeRef};

/// Bytes of code, by the name that the user would know a function by.
pub(crate) type Sizes = BTreeMap<String, u64>;

/// Without names and debug information.
pub(crate) fn stripped_size(module: &[u8]) -> Result<u64> {
    let mut size = module.len();
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::CustomSection(section) = payload? {
            size -= section.range().count();
        }
    }
    Ok(size as u64)
}

/// From objects, where no optimiser has moved code between functions yet. Bitcode has none to count.
pub(crate) fn sizes(objects: &[PathBuf]) -> Result<Sizes> {
    let mut sizes = Sizes::new();
    for path in objects {
        let object = fs::read(path)?;
        if Parser::is_core_wasm(&object) {
            let own =
                sizes_in(&object).with_context(|| format!("cannot read {}", path.display()))?;
            // The linker keeps one copy of an inline function.
            for (name, size) in own {
                sizes.entry(name).and_modify(|other| *other = size.max(*other)).or_insert(size);
            }
        }
    }
    Ok(sizes)
}

fn sizes_in(object: &[u8]) -> Result<Sizes> {
    // By index, where imports come first. Each is taken once, as an alias is another name for it.
    let mut bodies: Vec<Option<u64>> = Vec::new();
    let mut sizes = Sizes::new();
    for payload in Parser::new(0).parse_all(object) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    bodies.extend(matches!(import?.ty, TypeRef::Func(_)).then_some(None));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(Some(body.as_bytes().len() as u64)),
            Payload::CustomSection(section) => {
                for Symbol { index, name, .. } in function_symbols(section.as_known())? {
                    if let Some(size) = bodies.get_mut(index).and_then(Option::take) {
                        *sizes.entry(source_name(name)).or_default() += size;
                    }
                }
            }
            _ => {}
        }
    }
    Ok(sizes)
}

pub(crate) struct Symbol<'a> {
    index: usize,
    pub(crate) name: &'a str,
    pub(crate) flags: SymbolFlags,
}

pub(crate) fn function_symbols(section: KnownCustom<'_>) -> Result<Vec<Symbol<'_>>> {
    let KnownCustom::Linking(subsections) = section else { return Ok(Vec::new()) };
    let mut symbols = Vec::new();
    for subsection in subsections {
        let Linking::SymbolTable(table) = subsection? else { continue };
        for symbol in table {
            if let SymbolInfo::Func { index, name: Some(name), flags } = symbol? {
                symbols.push(Symbol { index: index as usize, name, flags });
            }
        }
    }
    Ok(symbols)
}

/// The parts that the plugin makes of a function count as that function.
fn source_name(symbol: &str) -> String {
    let whole = [".guarded", ".noexcept", ".export"]
        .iter()
        .fold(symbol, |name, suffix| name.split_once(suffix).map_or(name, |(whole, _)| whole));
    let demangled =
        whole.starts_with("_Z").then(|| cpp_demangle::Symbol::new(whole).ok()?.demangle().ok());
    demangled.flatten().unwrap_or_else(|| whole.to_owned())
}

#[cfg(test)]
mod tests {
    use super::source_name;

    #[test]
    fn parts_count_as_their_function() {
        assert_eq!(source_name("_Z4worki.noexcept.guarded.1"), "work(int)");
        assert_eq!(source_name("f.guarded"), "f");
    }
}
