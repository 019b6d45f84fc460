//! Whether each function of a link was lowered, going by the symbols of the object that it came from.

use std::collections::{HashMap, HashSet};
use std::fs;

use anyhow::{Context, Result};
use bstr::{BStr, BString, ByteSlice};
use object::read::archive::ArchiveFile;
use wasmparser::{KnownCustom, Linking, Parser, Payload, SymbolFlags, SymbolInfo};

use crate::arguments::Arguments;
use crate::map::{Function, Map};
use crate::{abi, names};

/// Only the host and `_start` call these, so no handler is beyond them.
const ENTRY_POINTS: [&str; 4] = ["_start", "_initialize", "__wasm_call_dtors", "wasi_thread_start"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// It was lowered, or the user vouches for it.
    Trusted,
    /// Its object has no marker, or holds both kinds of function. The first release left no marker in
    /// an object whose only calls that may unwind were tail calls in `static` functions.
    Unknown,
    Unlowered,
}

/// For each body.
pub(crate) struct Origins(pub(crate) Vec<Origin>);

/// What the symbols of an object say.
#[derive(Default)]
struct Object {
    is_lowered: bool,
    is_partly_lowered: bool,
    external_functions: HashSet<BString>,
}

impl Origins {
    pub(crate) fn find(map: &Map, arguments: &Arguments) -> Result<Self> {
        let files: HashSet<&BStr> = map.functions.iter().map(|function| function.file).collect();
        let objects = read_objects(files)?;
        let lowers_bitcode = arguments.loads_plugin();
        let origin_of = |function: &Function| {
            let origin = match objects.get(function.file) {
                // An archive may have several members of one name, and the map does not say which.
                Some(candidates) => match candidates.as_slice() {
                    [object] => object.origin_of(function),
                    _ if candidates.iter().all(Object::is_wholly_lowered) => Origin::Trusted,
                    _ => Origin::Unknown,
                },
                // The linker made it, or compiled it from bitcode.
                None if lowers_bitcode || function.file == "<internal>" => Origin::Trusted,
                None => Origin::Unknown,
            };
            let is_trusted = origin == Origin::Trusted || is_exempt(function, &arguments.exempt);
            if is_trusted { Origin::Trusted } else { origin }
        };
        Ok(Self(map.functions.iter().map(origin_of).collect()))
    }

    pub(crate) fn has_unlowered(&self) -> bool {
        self.0.iter().any(|&origin| origin != Origin::Trusted)
    }
}

fn is_exempt(function: &Function, exempt: &[BString]) -> bool {
    let is_file = |name: &BString| {
        let (archive, member) = split_member(function.file).unzip();
        let mut paths = [Some(function.file), archive, member].into_iter().flatten();
        paths.any(|path| words::as_path(path).ends_with(words::as_path(name)))
    };
    let is_function =
        |name: &BString| name == function.symbol || *name == names::source_name(function.symbol);
    ENTRY_POINTS.iter().any(|name| function.symbol == *name)
        || exempt.iter().any(|name| !name.is_empty() && (is_function(name) || is_file(name)))
}

/// Splits `ARCHIVE(MEMBER)`. Either path may have brackets of its own.
fn split_member(file: &BStr) -> Option<(&BStr, &BStr)> {
    let inner = file.strip_suffix(b")")?;
    let mut splits =
        inner.find_iter("(").map(|at| (inner[..at].as_bstr(), inner[at + 1..].as_bstr()));
    splits.find(|(archive, _)| words::as_path(archive).is_file())
}

/// Leaves out bitcode, and the files that the linker has made up.
fn read_objects(files: HashSet<&BStr>) -> Result<HashMap<&BStr, Vec<Object>>> {
    let mut objects: HashMap<&BStr, Vec<Object>> = HashMap::new();
    let mut archives: HashMap<&BStr, HashMap<&[u8], &BStr>> = HashMap::new();
    let read = |path: &[u8]| {
        fs::read(words::as_path(path)).with_context(|| format!("cannot read {}", path.as_bstr()))
    };
    let mut add = |file, bytes: &[u8]| -> Result<()> {
        if Parser::is_core_wasm(bytes) {
            let object = Object::parse(bytes).with_context(|| format!("cannot read {file}"))?;
            objects.entry(file).or_default().push(object);
        }
        Ok(())
    };
    for file in files {
        if words::as_path(file).is_file() {
            add(file, &read(file)?)?;
        } else if let Some((archive, member)) = split_member(file) {
            archives.entry(archive).or_default().insert(words::file_name(member), file);
        }
    }
    for (path, wanted) in archives {
        let bytes = read(path)?;
        let archive = ArchiveFile::parse(&*bytes).with_context(|| format!("cannot read {path}"))?;
        for member in archive.members() {
            let member = member?;
            match wanted.get(&**words::file_name(member.name())) {
                Some(file) if member.is_thin() => {
                    let beside = words::as_path(path).with_file_name(words::as_path(member.name()));
                    add(file, &read(&words::from_path(&beside))?)?;
                }
                Some(file) => add(file, member.data(&*bytes)?)?,
                None => {}
            }
        }
    }
    Ok(objects)
}

impl Object {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let mut object = Self::default();
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                // Of what the first release lowered, this finds all that has a check.
                Payload::ImportSection(imports) => {
                    for import in imports {
                        object.is_lowered |= import?.name == abi::UNWINDING;
                    }
                }
                Payload::CustomSection(section) => {
                    let KnownCustom::Linking(subsections) = section.as_known() else { continue };
                    for subsection in subsections {
                        let Linking::SymbolTable(table) = subsection? else { continue };
                        table.into_iter().try_for_each(|symbol| symbol.map(|s| object.note(s)))?;
                    }
                }
                _ => {}
            }
        }
        Ok(object)
    }

    fn note(&mut self, symbol: SymbolInfo) {
        let (SymbolInfo::Data { flags, name, .. }
        | SymbolInfo::Func { flags, name: Some(name), .. }) = symbol
        else {
            return;
        };
        self.is_lowered |= name.starts_with(abi::LOWERED);
        self.is_partly_lowered |= name.starts_with(abi::PARTLY_LOWERED);
        if matches!(symbol, SymbolInfo::Func { .. }) && !flags.contains(SymbolFlags::BINDING_LOCAL)
        {
            self.external_functions.insert(name.into());
        }
    }

    fn is_wholly_lowered(&self) -> bool {
        self.is_lowered && !self.is_partly_lowered
    }

    fn origin_of(&self, function: &Function) -> Origin {
        if self.is_wholly_lowered() {
            Origin::Trusted
        } else if !self.is_partly_lowered && self.external_functions.contains(function.symbol) {
            Origin::Unlowered
        } else {
            Origin::Unknown
        }
    }
}
