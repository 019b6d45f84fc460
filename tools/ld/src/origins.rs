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
    /// The functions that it defines, each with whether other files can see it.
    functions: HashMap<BString, bool>,
    /// The functions that have a marker.
    marked: HashSet<BString>,
}

impl Origins {
    /// `may_unwind` takes the index of a body.
    pub(crate) fn find(
        map: &Map,
        arguments: &Arguments,
        may_unwind: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let files: HashSet<&BStr> = map.functions.iter().map(|function| function.file).collect();
        let objects = read_objects(files)?;
        // An archive may have several members of one name, and the map does not say which is meant.
        let definers = |function: &Function| {
            let candidates = objects.get(function.file).into_iter().flatten();
            Vec::from_iter(
                candidates.filter(|object| object.functions.contains_key(function.symbol)),
            )
        };
        // Any release would have given such a function a marker.
        let mut unlowered: HashSet<*const Object> = HashSet::new();
        for (_, function) in map.functions.iter().enumerate().filter(|&(body, _)| may_unwind(body))
        {
            let is_proof =
                |object: &&Object| !object.has_markers() && object.functions[function.symbol];
            unlowered
                .extend(definers(function).into_iter().filter(is_proof).map(std::ptr::from_ref));
        }

        let origin_in = |object: &Object, function: &Function| match object {
            _ if object.is_lowered && !object.is_partly_lowered => Origin::Trusted,
            _ if object.marked.contains(function.symbol) => Origin::Trusted,
            _ if unlowered.contains(&std::ptr::from_ref(object)) => Origin::Unlowered,
            _ => Origin::Unknown,
        };
        let lowers_bitcode = arguments.loads_plugin();
        let origin_of = |function: &Function| {
            let origin =
                definers(function).into_iter().map(|object| origin_in(object, function)).max();
            // Otherwise the linker made it, or compiled it from bitcode.
            let is_trusted = match origin {
                Some(origin) => origin == Origin::Trusted,
                None if objects.contains_key(function.file) => false,
                None => lowers_bitcode || function.file == "<internal>",
            };
            match is_trusted || is_exempt(function, &arguments.exempt) {
                true => Origin::Trusted,
                false => origin.unwrap_or(Origin::Unknown),
            }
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
        self.marked.extend(
            name.strip_prefix(abi::LOWERED)
                .and_then(|rest| rest.strip_prefix('.'))
                .filter(|_| !flags.contains(SymbolFlags::UNDEFINED))
                .map(BString::from),
        );
        if matches!(symbol, SymbolInfo::Func { .. }) && !flags.contains(SymbolFlags::UNDEFINED) {
            self.functions.insert(name.into(), !flags.contains(SymbolFlags::BINDING_LOCAL));
        }
    }

    fn has_markers(&self) -> bool {
        self.is_lowered || self.is_partly_lowered
    }
}
