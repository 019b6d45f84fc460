//! What the objects of a link show of a function that has no check. Nothing is assumed without a sign.

use std::collections::{HashMap, HashSet};
use std::fs;

use anyhow::{Context, Result, bail};
use bstr::{BStr, BString, ByteSlice};
use object::read::archive::ArchiveFile;
use wasmlower_rewrite::names::source_name;
use wasmlower_rewrite::portable::{Provenance, Provider, abi};
use wasmparser::Parser;

use crate::arguments::Arguments;
use crate::map::{Map, archive_name, split_member};
use crate::object_file::ObjectFile;

/// The words that Emscripten may put after `libc` in the name of that library.
const LIBC_VARIATIONS: [&str; 4] = ["asan", "debug", "mt", "ww"];

/// In the name of each object that link-time optimisation makes.
const FROM_BITCODE: &str = "lto.";
const BITCODE_START: &[u8] = b"BC\xc0\xde";
const PERSONALITY: &str = "__gxx_personality_v0";

/// For each of these places in the map's list of functions.
pub(crate) fn find(bodies: &[usize], map: &Map, arguments: &Arguments) -> Result<Vec<Provenance>> {
    let objects = read_objects(bodies.iter().map(|&body| map.files[body]).collect())?;
    let is_from_bitcode = |body: usize| map.files[body].contains_str(FROM_BITCODE);
    let bitcode_has_lost_handlers = !arguments.loads_plugin()
        && bodies.iter().copied().any(is_from_bitcode)
        && arguments
            .input_files()
            .any(|path| fs::read(path).is_ok_and(|file| has_unlowered_handlers(&file, arguments)));

    let provenance = |&body: &usize| {
        let (function, file) = (&map.link.functions[body], map.files[body]);
        // An archive may have several members of one name, and the map does not say which is meant.
        let candidates = objects.get(file).into_iter().flatten();
        let definers: Vec<&ObjectFile> =
            candidates.filter(|o| o.functions.contains(function.symbol)).collect();
        let all = |holds: &dyn Fn(&ObjectFile) -> bool| {
            !definers.is_empty() && definers.iter().all(|o| holds(o))
        };
        if arguments.exempt.iter().any(|name| is_named(map, body, name)) {
            Provenance::Exempt
        } else if function.provider == Provider::Runtime
            || function.names().any(|name| name.starts_with_str(abi::LOWERED_ALIAS))
            || all(&|object| object.is_wholly_lowered() || object.has_marker_for(function.symbol))
        {
            Provenance::Lowered
        } else if all(&ObjectFile::has_no_handlers)
            || is_libc(file)
            || (definers.is_empty() && is_from_bitcode(body) && !bitcode_has_lost_handlers)
        {
            Provenance::WithoutHandlers
        } else {
            Provenance::Unknown
        }
    };
    Ok(bodies.iter().map(provenance).collect())
}

fn is_libc(file: &BStr) -> bool {
    let Some(stem) = archive_name(file).and_then(|name| name.strip_suffix(b".a")) else {
        return false;
    };
    match Vec::from_iter(stem.split_str("-"))[..] {
        [b"libzigc"] | [b"libwasi", b"emulated", ..] => true,
        [b"libc", ref rest @ ..] => {
            rest.iter().all(|word| LIBC_VARIATIONS.iter().any(|known| known.as_bytes() == *word))
        }
        _ => false,
    }
}

/// Whether this file is, or holds, bitcode whose handlers are lost unless the linker has loaded the plugin.
/// The names of its symbols are plain text. emcc has its front end drop them by default, with no trace.
fn has_unlowered_handlers(file: &[u8], arguments: &Arguments) -> bool {
    let has = |bytes: &[u8]| {
        bytes.starts_with(BITCODE_START)
            && (arguments.is_for_emscripten || bytes.contains_str(PERSONALITY))
            && !bytes.contains_str(abi::PREFIX)
    };
    let members = ArchiveFile::parse(file).into_iter().flat_map(|archive| archive.members());
    has(file) || members.flatten().any(|member| member.data(file).is_ok_and(has))
}

/// Fails for a name that the user has exempted to no effect.
pub(crate) fn check_exemptions(map: &Map, arguments: &Arguments) -> Result<()> {
    // The program need not take anything from an input.
    let is_known = |name: &BString| {
        (0..map.files.len()).any(|body| is_named(map, body, name))
            || (!name.is_empty()
                && arguments.input_files().any(|path| path.ends_with(words::as_path(name))))
    };
    match arguments.exempt.iter().find(|name| !is_known(name)) {
        Some(name) => bail!(
            "--wasmlower-exempt={name} names no function of the program, and no object or archive \
             of the link; correct the name, or leave the option out"
        ),
        None => Ok(()),
    }
}

fn is_named(map: &Map, body: usize, name: &BString) -> bool {
    let (symbol, file) = (map.link.functions[body].symbol, map.files[body]);
    let is_file = || {
        let (archive, member) = split_member(file).unzip();
        let mut paths = [Some(file), archive, member].into_iter().flatten();
        paths.any(|path| words::as_path(path).ends_with(words::as_path(name)))
    };
    !name.is_empty() && (name == symbol || *name == source_name(symbol) || is_file())
}

/// Leaves out bitcode, pipes, and the files that the linker has made up.
fn read_objects(files: HashSet<&BStr>) -> Result<HashMap<&BStr, Vec<ObjectFile>>> {
    let mut objects: HashMap<&BStr, Vec<ObjectFile>> = HashMap::new();
    let mut archives: HashMap<&BStr, HashMap<&[u8], &BStr>> = HashMap::new();
    let read = |path: &[u8]| {
        fs::read(words::as_path(path)).with_context(|| format!("cannot read {}", path.as_bstr()))
    };
    let mut add = |file, bytes: &[u8]| -> Result<()> {
        if Parser::is_core_wasm(bytes) {
            let object = ObjectFile::parse(bytes).with_context(|| format!("cannot read {file}"))?;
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
