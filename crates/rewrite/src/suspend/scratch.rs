//! Keeps an interpreter's loop from carrying its temporaries from one round to the next.
//!
//! Each site saves every local that any site needs, and a resume brings them all in through the loop's top.
//! So to an engine they are live throughout, and crowd the interpreter's own state out of the registers. A
//! *scratch* local is one that the loop writes, and that was dead at its top. It is cleared there, and a
//! resume passes it in a global. The loop's own sites test for a suspend before their landings, and so keep it
//! dead there too.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use wasm_encoder::ValType;
use wasmlower_wasm::{Label, Module, Op, Plain, live_at};

use super::layout::Layout;
use super::normalize::Normal;
use super::results::{Results, slots};

/// A loop is taken for an interpreter's if it has a `br_table` of this many cases.
const FEWEST_CASES: usize = 16;
/// The search takes a pass over the function for each loop and each 64 locals.
const MOST_LOOPS: usize = 4;
const MOST_LOCALS: usize = 2048;

#[derive(Default)]
pub(super) struct Scratch {
    by_loop: HashMap<Label, Vec<u32>>,
    landings: HashSet<Label>,
    /// By their locals.
    globals: BTreeMap<u32, u32>,
}

impl Scratch {
    /// `saved` is in order.
    pub(super) fn find(
        module: &mut Module,
        results: &mut Results,
        normal: &Normal,
        layout: &Layout,
        saved: &[(u32, ValType)],
    ) -> Self {
        // The way into a legacy handler restores its exception, through the same globals.
        if !normal.handlers.is_empty() || normal.body.locals.len() > MOST_LOCALS {
            return Self::default();
        }
        let mut by_loop: HashMap<Label, Vec<u32>> = HashMap::new();
        let mut landings: HashSet<Label> = HashSet::new();
        for label in interpreters(normal, layout).into_iter().take(MOST_LOOPS) {
            landings.extend(layout.sites_in(normal, label));
            let (live, written) = (live_at(&normal.body, [label]), written_in(normal, label));
            let scratch = saved.iter().filter(|(local, ty)| {
                !ty.is_reference() && written.contains(local) && live.binary_search(local).is_err()
            });
            by_loop.insert(label, scratch.map(|&(local, _)| local).collect());
        }
        let locals: BTreeSet<u32> = by_loop.values().flatten().copied().collect();
        let types: Vec<ValType> =
            locals.iter().map(|&local| normal.body.locals[local as usize]).collect();
        let globals = slots(&types).into_iter().map(|slot| results.carrier(module, slot));
        Self { by_loop, landings, globals: locals.into_iter().zip(globals).collect() }
    }

    pub(super) fn of(&self, region: Label) -> &[u32] {
        self.by_loop.get(&region).map_or(&[], Vec::as_slice)
    }

    pub(super) fn tests_first(&self, landing: Label) -> bool {
        self.landings.contains(&landing)
    }

    /// For when the frame has been restored.
    pub(super) fn set_aside(&self) -> impl Iterator<Item = Plain<'static>> {
        self.globals
            .iter()
            .flat_map(|(&local, &global)| [Plain::LocalGet(local), Plain::GlobalSet(global)])
    }

    pub(super) fn fetch(&self, region: Label) -> impl Iterator<Item = Plain<'static>> {
        self.of(region)
            .iter()
            .flat_map(|local| [Plain::GlobalGet(self.globals[local]), Plain::LocalSet(*local)])
    }
}

/// Only those that hold a site. A check must follow its landing, so with many the clearing would be in vain.
fn interpreters(normal: &Normal, layout: &Layout) -> BTreeSet<Label> {
    let (mut open, mut found): (Vec<Label>, BTreeSet<Label>) = Default::default();
    for instruction in &normal.body.instructions {
        match instruction.op {
            Op::Open(label, ..) if instruction.op.opens_loop() => open.push(label),
            Op::End(label) if open.last() == Some(&label) => _ = open.pop(),
            Op::BrTable(ref cases) if cases.len() >= FEWEST_CASES => found.extend(open.last()),
            _ => {}
        }
    }
    found.retain(|&label| {
        let checks: Vec<bool> = layout
            .sites_in(normal, label)
            .map(|site| normal.sites[&site].check.is_some())
            .collect();
        layout.regions.contains_key(&label)
            && 2 * checks.iter().filter(|&&has| has).count() <= checks.len()
    });
    found
}

fn written_in(normal: &Normal, label: Label) -> BTreeSet<u32> {
    let code = normal.body.instructions.iter().map(|instruction| &instruction.op);
    let inside = code
        .skip_while(|op| !matches!(op, Op::Open(own, ..) if *own == label))
        .take_while(|op| op.continues() != Some(label));
    let written = inside.filter_map(|op| match op {
        Op::Plain(Plain::LocalSet(local) | Plain::LocalTee(local)) => Some(*local),
        _ => None,
    });
    written.collect()
}
