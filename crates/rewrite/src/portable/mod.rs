//! Finishes a linked program of the `portable` mechanism, whose runtime docs/portable-abi.md describes.
//!
//! 1. `unlowered` gives checks to the functions that the plugin has not lowered, where an unwind may
//!    leave them. With none such, it adds nothing.
//! 2. [`checks::fold`] removes the checks that follow calls which cannot unwind.
//! 3. `fibers` lets the program switch stacks, if it has the runtime for that.
//! 4. `host` wraps each way between the module and its host.
//! 5. [`threads`] lowers the threads of a program that has both those and fibers.
//!
//! A module does not say what its symbols are, or where its functions came from. The caller does, in a
//! [`Link`], from which `symbols` takes the runtime's indices.

pub mod abi;
mod complaint;
mod fibers;
mod host;
mod link;
mod sequel;
mod symbols;
mod unlowered;
mod wrap;

use anyhow::Result;
use wasmlower_wasm::{CallGraph, Module, Output};

use self::fibers::Fibers;
pub use self::link::{Definition, Host, Link, Provider};
use self::symbols::Symbols;
pub use self::unlowered::Provenance;
use crate::checks;
use crate::threads::{self, Known};

pub struct Finished {
    pub output: Output,
    pub remarks: Vec<String>,
}

/// `provenances` is asked about the functions whose provenance matters, by their places in the link's list.
pub fn finish(
    input: &[u8],
    link: &Link,
    provenances: impl FnOnce(&[usize]) -> Result<Vec<Provenance>>,
) -> Result<Finished> {
    let mut module = Module::parse(input)?;
    if link.keeps_build_id {
        module.keep_build_id();
    }
    let symbols = Symbols::find(&module, link)?;
    let fibers = Fibers::prepare(&mut module, &symbols)?;

    // No unwind comes out of the host, because a call from there sees no handler beyond it.
    let starts = [abi::UNWIND, abi::LONGJMP, abi::STOP].map(|name| symbols.function(name));
    let switches = fibers.iter().flat_map(Fibers::unwound_switches);
    let (graph, sources): (_, Vec<u32>) =
        (CallGraph::of(&module), starts.into_iter().flatten().chain(switches).collect());
    unlowered::add_checks(&mut module, &symbols, &graph, &sources, provenances)?;
    if !module.pins_its_code() {
        remove_needless_checks(&mut module, &symbols, &graph, sources);
    }

    let mut remarks: Vec<String> = Vec::new();
    let fibers = fibers.map(|fibers| fibers.instrument(&mut module, &mut remarks)).transpose()?;
    host::wrap_crossings(&mut module, &symbols, fibers.as_ref().map(|fibers| &fibers.host))?;
    if let Some(fibers) = fibers {
        // A fiber may move between threads, with its setjmps.
        let known = Known { shared: symbols.global(abi::LAST_SERIAL), flag: symbols.unwinding };
        threads::lower_with(&mut module, &known, &mut |_, _| {})?;
        fibers.write_addresses(&mut module)?;
    }
    Ok(Finished { output: module.finish()?, remarks })
}

fn remove_needless_checks(
    module: &mut Module,
    symbols: &Symbols,
    graph: &CallGraph,
    sources: Vec<u32>,
) {
    let Some(flag) = symbols.unwinding else { return };
    let catch_any = symbols.function(abi::CATCH_ANY);
    let protocol = checks::Protocol {
        flag,
        sources,
        may_catch: symbols.function(abi::CATCH).into_iter().chain(catch_any).collect(),
        always_catches: catch_any.filter(|_| symbols.global(abi::JUMP_LABEL).is_none()),
    };
    let mut lowered: Vec<u32> = Vec::new();
    for (function, definition) in symbols.definitions() {
        if definition.provider == Provider::Runtime && symbols.stop.is_some() {
            // It may start during an unwind, so its checks stay. Emitting it again drops the linker's padding.
            module.replace_body(function, &module.body(function));
        } else if symbols.is_runtime_among(module.uses(function)) {
            lowered.push(function);
        }
    }
    checks::fold(module, lowered, graph, &protocol);
}
