//! Whether each function of a link was lowered. One counts as such only if something shows it: a check,
//! a marker, or the symbols of the object that it came from.

use std::collections::{HashMap, HashSet};
use std::{fs, ptr};

use anyhow::{Context, Result, bail};
use bstr::{BStr, BString, ByteSlice};
use object::read::archive::ArchiveFile;
use wasmparser::Parser;

use crate::arguments::Arguments;
use crate::symbol_table::SymbolTable;
use wasmlower_rewrite::calls::{CallGraph, Reach};
use wasmlower_rewrite::code::Code;
use wasmlower_rewrite::map::{Function, Map, split_member};
use wasmlower_rewrite::module::Module;
use wasmlower_rewrite::{abi, guard::Origin, names};

/// The start-up code and the linker's own functions. They are not lowered, and need not be as long as
/// only the host and each other call them.
const ENTRY_POINTS: [&str; 4] = ["_start", "_initialize", "__wasm_call_dtors", "wasi_thread_start"];

/// In the name of each object that link-time optimisation makes.
const FROM_BITCODE: &str = "lto.";
const BITCODE_START: &[u8] = b"BC\xc0\xde";
const PERSONALITY: &str = "__gxx_personality_v0";

/// For each body. This must come before any check is removed.
pub(crate) fn find(
    module: &Module,
    map: &Map,
    unwinding: u32,
    (graph, unwinds): (&CallGraph, &Reach),
    arguments: &Arguments,
) -> Result<Vec<Origin>> {
    let exempt = &arguments.exempt;
    let objects = read_objects(map.functions.iter().map(|function| function.file).collect())?;
    // An archive may have several members of one name, and the map does not say which is meant.
    let definers = |function: &Function| -> Vec<&SymbolTable> {
        let candidates = objects.get(function.file).into_iter().flatten();
        candidates.filter(|object| object.functions.contains_key(function.symbol)).collect()
    };
    let outermost = outermost(module, map, graph);

    let is_from_bitcode = |function: &Function| function.file.contains_str(FROM_BITCODE);
    let may_lose_handlers = !arguments.loads_plugin()
        && map.functions.iter().any(is_from_bitcode)
        && arguments.input_files().any(|path| fs::read(path).is_ok_and(has_unlowered_handlers));

    let mut origins: Vec<Origin> = Vec::new();
    // The objects that are shown to hold code which no release lowered.
    let mut unlowered: HashSet<*const SymbolTable> = HashSet::new();
    for (body, function) in map.functions.iter().enumerate() {
        let definers = definers(function);
        let vouches = |object: &&SymbolTable| {
            object.is_wholly_lowered() || object.has_marker_for(function.symbol)
        };
        let is_visible = |object: &&SymbolTable| object.functions[function.symbol];
        origins.push(
            if outermost.contains(&body) || exempt.iter().any(|n| is_named(function, n)) {
                Origin::Exempt
            } else if function.names().any(|name| name.starts_with_str(abi::LOWERED_ALIAS))
                || (!definers.is_empty() && definers.iter().all(vouches))
                || Code::decode(&module.bodies[body])?.has_check(unwinding)
            {
                Origin::Lowered
            } else if definers.iter().any(is_visible) && unwinds.has(module.index_of(body)) {
                // Any release would have given such a function a marker.
                let parts = definers.into_iter().filter(|object| !object.is_partly_lowered);
                unlowered.extend(parts.filter(is_visible).map(ptr::from_ref));
                Origin::Unlowered
            } else if definers.is_empty() && (may_lose_handlers || !is_from_bitcode(function)) {
                Origin::Unlowered
            } else {
                Origin::Unknown
            },
        );
    }
    for (origin, function) in origins.iter_mut().zip(&map.functions) {
        let is_shown = |object: &&SymbolTable| unlowered.contains(&ptr::from_ref(*object));
        if *origin == Origin::Unknown && definers(function).iter().any(is_shown) {
            *origin = Origin::Unlowered;
        }
    }
    Ok(origins)
}

/// Whether this file is, or holds, bitcode whose handlers the linker's backend drops unless it has loaded
/// the plugin. The names of its symbols are plain text.
fn has_unlowered_handlers(file: Vec<u8>) -> bool {
    let has = |bytes: &[u8]| {
        bytes.starts_with(BITCODE_START)
            && bytes.contains_str(PERSONALITY)
            && !bytes.contains_str(abi::PREFIX)
    };
    let members = ArchiveFile::parse(&*file).into_iter().flat_map(|archive| archive.members());
    has(&file) || members.flatten().any(|member| member.data(&*file).is_ok_and(has))
}

/// Fails for a name that the user has exempted to no effect.
pub(crate) fn check_exemptions(map: &Map, arguments: &Arguments) -> Result<()> {
    // The program need not take anything from an input.
    let is_known = |name: &BString| {
        map.functions.iter().any(|function| is_named(function, name))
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

fn is_named(function: &Function, name: &BString) -> bool {
    let is_file = || {
        let (archive, member) = split_member(function.file).unzip();
        let mut paths = [Some(function.file), archive, member].into_iter().flatten();
        paths.any(|path| words::as_path(path).ends_with(words::as_path(name)))
    };
    !name.is_empty()
        && (name == function.symbol || *name == names::source_name(function.symbol) || is_file())
}

/// The bodies that no frame of the program's can be beyond.
fn outermost(module: &Module, map: &Map, graph: &CallGraph) -> HashSet<usize> {
    let is_entry = |function: &Function| {
        function.is_linkers() || ENTRY_POINTS.iter().any(|name| function.symbol == *name)
    };
    let mut bodies: HashSet<usize> =
        (0..map.functions.len()).filter(|&body| is_entry(&map.functions[body])).collect();
    loop {
        let is_called_from_within = |&body: &usize| {
            let mut callers = graph.callers_of(module.index_of(body)).into_iter();
            graph.is_in_table(module.index_of(body))
                || callers.any(|caller| !bodies.contains(&(caller - module.imports.len())))
        };
        let inner: HashSet<usize> = bodies.iter().copied().filter(is_called_from_within).collect();
        if inner.is_empty() {
            return bodies;
        }
        bodies = &bodies - &inner;
    }
}

/// Leaves out bitcode, pipes, and the files that the linker has made up.
fn read_objects(files: HashSet<&BStr>) -> Result<HashMap<&BStr, Vec<SymbolTable>>> {
    let mut objects: HashMap<&BStr, Vec<SymbolTable>> = HashMap::new();
    let mut archives: HashMap<&BStr, HashMap<&[u8], &BStr>> = HashMap::new();
    let read = |path: &[u8]| {
        fs::read(words::as_path(path)).with_context(|| format!("cannot read {}", path.as_bstr()))
    };
    let mut add = |file, bytes: &[u8]| -> Result<()> {
        if Parser::is_core_wasm(bytes) {
            let object =
                SymbolTable::parse(bytes).with_context(|| format!("cannot read {file}"))?;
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
