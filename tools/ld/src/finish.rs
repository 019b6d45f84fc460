//! The edits of a linked module, in their order.

use anyhow::Result;

use crate::arguments::Arguments;
use crate::calls::CallGraph;
use crate::fibers::Fibers;
use crate::map::Map;
use crate::module::Module;
use crate::origins::{Origin, Origins};
use crate::{abi, fold, guard, padding};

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
    if arguments.is_relocatable() {
        // The result would have the marker of its lowered parts, and pass for wholly lowered.
        let is_mixed = may_repeat && Origins::find(map, arguments, |_| false)?.has_unlowered();
        return Ok(match is_mixed {
            true => Outcome::Needs(padding::object(abi::PARTLY_LOWERED, 1)),
            false => Outcome::Finished(None),
        });
    }
    let Some(unwinding) = map.global(abi::UNWINDING) else { return Ok(Outcome::Finished(None)) };

    let mut module = Module::parse(bytes)?;
    let symbols = map.symbols_of(&module, unwinding)?;
    let fibers = Fibers::prepare(&mut module, map, &symbols, arguments)?;
    let switches = fibers.iter().flat_map(Fibers::unwound_switches);
    let starts: Vec<u32> = symbols.stop.iter().copied().chain(switches).collect();
    let graph = CallGraph::of(&module)?;
    let unwinds = graph.unwinds(&module, &starts, |_| false);

    let (functions, keeps_offsets) =
        (module.bodies.len(), module.refers_to_offsets() || !arguments.maps.is_empty());
    let once_checked = match keeps_offsets {
        true => Vec::new(),
        false => fold::remove_needless_checks(&mut module, map, &symbols, &graph, &starts)?,
    };
    if symbols.stop.is_some() {
        let mut origins = Origins::find(map, arguments, |body| unwinds.has(module.index_of(body)))?;
        // A check shows that its function was lowered, even if it is gone now.
        once_checked.into_iter().for_each(|body| origins.0[body] = Origin::Trusted);
        guard::add(&mut module, map, &symbols, &unwinds, &origins)?;
    }
    if let Some(fibers) = fibers {
        return Ok(Outcome::Finished(Some(fibers.instrument(module)?)));
    }
    Ok(match padding::needed(functions, module.bodies.len()) {
        count @ 1.. if keeps_offsets && may_repeat => {
            Outcome::Needs(padding::object("wasmlower.padding", count))
        }
        _ => Outcome::Finished(module.has_new_code().then(|| module.encode())),
    })
}
