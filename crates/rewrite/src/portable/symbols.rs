//! The indices of what added code refers to.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use bstr::{BStr, ByteSlice};
use wasmlower_wasm::{Callee, Module, Op, Plain, Uses};

use super::abi;
use super::link::{Definition, Host, Link, Provider};
use crate::names;

pub(super) struct Symbols<'a> {
    pub(super) link: &'a Link<'a>,
    pub(super) unwinding: Option<u32>,
    pub(super) active_handlers: Option<u32>,
    pub(super) stack_pointer: Option<u32>,
    /// `None` if the program never unwinds.
    pub(super) stop: Option<u32>,
    pub(super) table: Table,

    /// The index of the link's first function.
    first: u32,
    functions: HashMap<&'a BStr, u32>,
    runtime_globals: HashSet<u32>,
}

/// The table that holds the functions whose address is taken.
#[derive(Default)]
pub(super) struct Table {
    pub(super) index: u32,
    /// Where those are.
    pub(super) slots: Range<u32>,
    /// Whether it may come to hold functions of the host's.
    pub(super) is_open: bool,
}

impl<'a> Symbols<'a> {
    pub(super) fn find(module: &Module, link: &'a Link) -> Result<Self> {
        let defined = module.defined_functions();
        ensure!(
            link.functions.len() == defined.len(),
            "the linker lists {} of its {} functions; rename any input or symbol whose name has a \
             line break",
            link.functions.len(),
            defined.len()
        );
        // Of several local symbols with one name, the first counts.
        let definitions = link.functions.iter().zip(defined.clone()).rev();
        let functions =
            definitions.flat_map(|(own, index)| own.names().map(move |name| (name, index)));
        let runtime_globals =
            link.globals.iter().filter(|(_, name)| name.starts_with_str(abi::PREFIX));
        let mut symbols = Self {
            link,
            unwinding: find_unwinding(module, link),
            active_handlers: globals_named(link, abi::ACTIVE_HANDLERS).next(),
            stack_pointer: globals_named(link, "__stack_pointer").next(),
            stop: None,
            table: Table::of(module, link.host)?,
            first: defined.start,
            functions: functions.collect(),
            runtime_globals: runtime_globals.map(|&(index, _)| index).collect(),
        };
        symbols.stop = symbols.function(abi::STOP);
        Ok(symbols)
    }

    pub(super) fn function(&self, name: &str) -> Option<u32> {
        self.functions.get(BStr::new(name)).copied()
    }

    pub(super) fn global(&self, name: &str) -> Option<u32> {
        globals_named(self.link, name).next()
    }

    pub(super) fn require_stack_pointer(&self) -> Result<u32> {
        self.stack_pointer.context("it has no `__stack_pointer`; link it statically")
    }

    /// Each function of the link, with its index.
    pub(super) fn definitions(&self) -> impl Iterator<Item = (u32, &'a Definition<'a>)> + use<'a> {
        (self.first..).zip(&self.link.functions)
    }

    /// `None` for an import, and for a function that we have added.
    pub(super) fn definition_of(&self, function: u32) -> Option<&'a Definition<'a>> {
        self.link.functions.get(function.checked_sub(self.first)? as usize)
    }

    pub(super) fn provider_of(&self, function: u32) -> Provider {
        self.definition_of(function).map_or(Provider::Program, |definition| definition.provider)
    }

    /// As the source spells it.
    pub(super) fn name_of(&self, module: &Module, function: u32) -> String {
        match (self.definition_of(function), module.imports().get(function as usize)) {
            (Some(definition), _) if definition.symbol == abi::LONGJMP => "longjmp".to_owned(),
            (Some(definition), _) => names::source_name(definition.symbol),
            (None, Some(import)) => import.full_name(),
            (None, None) => "added code".to_owned(),
        }
    }

    pub(super) fn is_observer(&self, function: u32) -> bool {
        abi::OBSERVERS.iter().any(|name| self.function(name) == Some(function))
    }

    /// Whether `op` calls the runtime, or uses one of its globals.
    pub(super) fn uses_runtime(&self, op: &Op) -> bool {
        match op {
            Op::Call(callee) => self.is_runtime(callee),
            Op::Plain(Plain::GlobalGet(global) | Plain::GlobalSet(global)) => {
                self.runtime_globals.contains(global)
            }
            _ => false,
        }
    }

    /// The same for a whole function.
    pub(super) fn is_runtime_among(&self, uses: &Uses) -> bool {
        uses.calls.iter().any(|callee| self.is_runtime(callee))
            || uses.reads.union(&uses.writes).any(|global| self.runtime_globals.contains(global))
    }

    fn is_runtime(&self, callee: &Callee) -> bool {
        matches!(*callee, Callee::Direct(function) if self.provider_of(function) == Provider::Runtime)
    }
}

impl Table {
    fn of(module: &Module, host: Host) -> Result<Self> {
        let mut table = Self::default();
        if let [segment, others @ ..] = module.segments() {
            let has_only_functions = segment.elements.iter().all(|e| e.function().is_some());
            ensure!(
                others.is_empty() && has_only_functions,
                "its table is filled in a way that wasm-ld does not write"
            );
            let (index, first) = (segment.table.zip(segment.first_slot()))
                .context("its functions have no fixed addresses; link it statically")?;
            (table.index, table.slots) = (index, first..first + segment.elements.len() as u32);
        }
        // A host that only calls the program's functions has control by an import, whose wrapper has
        // hidden the handlers, or else while there are none.
        let only_calls = matches!(host, Host::Emscripten { adds_functions: false, .. });
        table.is_open = module.open_tables().contains(&table.index) && !only_calls;
        Ok(table)
    }

    /// `place` counts from the first of the slots.
    pub(super) fn function_at(&self, module: &Module, place: usize) -> u32 {
        module.segments()[0].elements[place].function().expect("it has only functions")
    }
}

fn globals_named(link: &Link, name: &str) -> impl Iterator<Item = u32> {
    link.globals.iter().filter(move |(_, own)| *own == name).map(|&(index, _)| index)
}

/// Each object has a weak definition of this global, and --no-gc-sections keeps those that have given way.
/// Only the code tells which has not.
fn find_unwinding(module: &Module, link: &Link) -> Option<u32> {
    let candidates: HashSet<u32> = globals_named(link, abi::UNWINDING).collect();
    let mut read = module.defined_functions().flat_map(|function| &module.uses(function).reads);
    read.find(|global| candidates.contains(global)).or(candidates.iter().min()).copied()
}
