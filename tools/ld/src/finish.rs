//! The edits of a linked module, in their order.

use anyhow::{Context, Result};
use wasmparser::{Validator, WasmFeatures};

use crate::arguments::Arguments;
use crate::{origins, padding};
use wasmlower_rewrite::calls::CallGraph;
use wasmlower_rewrite::fibers::Fibers;
use wasmlower_rewrite::map::Map;
use wasmlower_rewrite::module::Module;
use wasmlower_rewrite::{abi, fold, guard, host, wrap};

pub(crate) enum Outcome {
    /// With the new module, if it differs.
    Finished(Option<Vec<u8>>),
    /// The link must be repeated with this object.
    Needs(Vec<u8>),
}

pub(crate) fn run(
    bytes: &[u8],
    map: &Map,
    arguments: &Arguments,
    may_repeat: bool,
) -> Result<Outcome> {
    let is_ours = arguments.is_portable() || map.global(abi::UNWINDING).is_some();
    if arguments.is_relocatable() || !is_ours {
        return Ok(Outcome::Finished(None));
    }
    origins::check_exemptions(map, arguments)?;
    let mut module = Module::parse(bytes)?;
    let symbols = map.symbols_of(&module)?;
    let fibers = Fibers::prepare(
        &mut module,
        map,
        &symbols,
        &arguments.suspending_imports,
        arguments.explains,
    )?;
    let switches = fibers.iter().flat_map(Fibers::unwound_switches);
    let starts: Vec<u32> = symbols.stop.iter().copied().chain(switches).collect();
    let graph = CallGraph::of(&module)?;
    let unwinds = graph.unwinds(&starts, |_| false);

    let (functions, keeps_offsets) =
        (module.bodies.len(), module.refers_to_offsets() || arguments.map.is_some());
    let origins = match symbols.stop.and(symbols.unwinding) {
        Some(unwinding) => origins::find(&module, map, unwinding, (&graph, &unwinds), arguments)?,
        None => Vec::new(),
    };
    if !keeps_offsets {
        fold::remove_needless_checks(&mut module, map, &symbols, &graph, &starts)?;
    }
    let past_wrappers = wrap::unchecked_calls(&module, map, &symbols, (&graph, &unwinds))?;
    guard::add(&mut module, map, &symbols, &unwinds, &origins, &past_wrappers)?;
    let fibers = fibers.map(|fibers| fibers.instrument(&mut module)).transpose()?;
    host::wrap_crossings(&mut module, map, &symbols, fibers.as_ref())?;

    let padding = padding::needed(functions, module.bodies.len());
    if padding > 0 && may_repeat && module.refers_to_offsets() {
        return Ok(Outcome::Needs(padding::object(padding)));
    }
    let edited = (module.has_new_code() || fibers.is_some()).then(|| module.encode());
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    validator
        .validate_all(edited.as_deref().unwrap_or(bytes))
        .context("no engine would load it")?;
    Ok(Outcome::Finished(edited))
}
