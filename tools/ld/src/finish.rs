//! Hands a linked module to the rewriter, with what only the linker knows of it.

use anyhow::Result;
use wasmlower_rewrite::portable::{self, Host, abi};

use crate::arguments::Arguments;
use crate::map::{self, Map};
use crate::provenance;

pub(crate) struct Linked {
    pub(crate) module: Vec<u8>,
    pub(crate) map: Vec<u8>,
}

pub(crate) fn run(linked: Linked, arguments: &Arguments) -> Result<Linked> {
    let mut map = Map::parse(&linked.map);
    let is_ours =
        arguments.is_portable() || map.link.globals.iter().any(|(_, name)| *name == abi::UNWINDING);
    if arguments.is_relocatable() || !is_ours {
        return Ok(linked);
    }
    provenance::check_exemptions(&map, arguments)?;
    map.link.suspending_imports = &arguments.suspending_imports;
    map.link.explains = arguments.explains;
    if arguments.is_for_emscripten {
        map.link.host = Host::Emscripten {
            has_threads: arguments.has(&["shared-memory"]),
            adds_functions: arguments.has(&["growable-table"]),
        };
    }
    map.link.keeps_build_id = arguments.chooses_build_id();

    let finished = portable::finish(&linked.module, &map.link, |bodies| {
        provenance::find(bodies, &map, arguments)
    })?;
    let output = finished.output;
    finished.remarks.iter().for_each(|remark| eprintln!("wasmlower-ld: remark: {remark}"));
    for warning in &output.warnings {
        eprintln!("wasmlower-ld: warning: {}: {warning}", words::file_name(&arguments.output));
    }
    let map = match arguments.map {
        Some(_) => map::correct(&linked.map, &output.bytes, &output.added_functions)?,
        None => Vec::new(),
    };
    Ok(Linked { module: output.bytes, map })
}
