//! Replaces Wasm's exception instructions, of both kinds, by checked returns.
//!
//! ```text
//! try_table (catch $tag $handler)     block $try
//!                                       block $dispatch
//!   call $f                               call $f  global.get $thrown  br_if $dispatch
//!   throw $other                          call $throw_other  br $dispatch
//!                                         br $try
//!                                       end
//!                                       if thrown is $tag: push its payload, clear thrown, br $handler
//!                                       go to the dispatch around this one, or return zeros
//! end                                 end
//! ```
//!
//! The exception in flight is in globals, which `state` describes. A reference to one becomes several plain
//! values, which `values` moves about. `control` rewrites a function, and `host` stops an exception at the
//! module's edge.

mod control;
mod host;
mod state;
mod values;

use anyhow::{Context, Result, ensure};
use wasm_encoder::ExportKind;
use wasmlower_wasm::{CallGraph, Module, Typing};

use self::host::Edge;
pub use self::host::Wrapper;
use self::state::State;
use crate::Progress;

#[derive(Default)]
pub struct Lowered {
    pub warnings: Vec<String>,
    pub wrappers: Vec<Wrapper>,
    /// Whether the result uses that feature, which every engine with `exnref` has.
    pub needs_multivalue: bool,
}

pub fn lower(module: &mut Module, progress: Progress) -> Result<Lowered> {
    if !module.uses_exceptions() {
        return Ok(Lowered::default());
    }
    ensure!(
        module.imported().iter().all(|(kind, _)| *kind != ExportKind::Tag),
        "it imports a tag, and a lowered exception cannot pass between modules; link them into one"
    );
    ensure!(
        !module.shares_or_stores_exceptions(),
        "it has an `exnref` in a table, a struct, an array, an import or an export, which has room for only one value"
    );
    let (functions, typing) = (module.defined_functions(), Typing::of(module));
    let throwers = functions.clone().filter(|&function| module.uses(function).throws);
    let throws = CallGraph::of(module).reach(throwers, |_| false);
    let exported_tags = module.exports().iter().filter(|export| export.kind == ExportKind::Tag);
    let mut warnings: Vec<String> = exported_tags
        .map(|tag| format!("the export of the tag `{}` is removed", tag.name))
        .collect();

    let mut state = State::new(module);
    let mut edge = Edge::wrap(module, &state, &throws);
    for (done, function) in functions.clone().enumerate() {
        progress(done, functions.len());
        let context = control::Context {
            typing: &typing,
            throws: &throws,
            state: &mut state,
            edge: &mut edge,
        };
        let warning = control::lower(module, function, context)
            .with_context(|| format!("in {}", module.describe(function)))?;
        warnings.extend(warning.map(|text| format!("{} {text}", module.describe(function))));
    }
    module.remove_exceptions(state.types().to_vec());
    module.declare_feature("exception-handling", false);
    if state.needs_multivalue() {
        module.declare_feature("multivalue", true);
    }
    Ok(Lowered { warnings, wrappers: edge.wrappers, needs_multivalue: state.needs_multivalue() })
}
