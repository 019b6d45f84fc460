//! Turns an exception that reaches the host into a trap, as the host would take its zeros for a result.
//!
//! Each export that may throw gets a wrapper. If the host can get at the functions in a table, wrappers go
//! there too. The module's own indirect calls then *announce* their table, type and slot in a global, by which
//! such a wrapper knows to let an exception pass. A flag would not do, as it stays set if the callee has no
//! wrapper, or if the call traps.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail};
use wasm_encoder::{ExportKind, ValType};
use wasmlower_wasm::{Body, Callee, Construct, Module, Op, Plain, Reach};

use super::state::State;

/// An added function that only calls another for the host.
#[derive(Clone, Copy)]
pub struct Wrapper {
    pub function: u32,
    pub callee: u32,
}

pub(super) struct Edge {
    pub(super) wrappers: Vec<Wrapper>,
    /// The global, if there is need of one. It has an [`announcement`], or 0.
    announced: Option<u32>,
    /// The tables in which a function may have other slots than its segments give it.
    changing_tables: BTreeSet<u32>,
    announcers: HashMap<Callee, u32>,
}

impl Edge {
    pub(super) fn wrap(module: &mut Module, state: &State, throws: &Reach) -> Self {
        let announced =
            module.shares_function_references().then(|| module.add_global(ValType::I64));
        let changing_tables = module.computed_tables().collect();
        let mut edge =
            Self { wrappers: Vec::new(), announced, changing_tables, announcers: HashMap::new() };
        edge.wrap_exports(module, state, throws);
        if let Some(announced) = announced {
            edge.wrap_references(module, state, throws, announced);
        }
        edge
    }

    fn wrap_exports(&mut self, module: &mut Module, state: &State, throws: &Reach) {
        let entries: BTreeSet<u32> = module.exported_functions().chain(module.start()).collect();
        let mut wrappers: HashMap<u32, u32> = HashMap::new();
        for function in entries.into_iter().filter(|&function| throws.has(function)) {
            let body = Body::new(&state.expanded(&module.signature_of(function).parameters));
            wrappers.insert(function, self.add_wrapper(module, state, function, body));
        }
        for export in
            module.exports_mut().iter_mut().filter(|export| export.kind == ExportKind::Func)
        {
            export.index = *wrappers.get(&export.index).unwrap_or(&export.index);
        }
        if let Some(&wrapper) = module.start().and_then(|start| wrappers.get(&start)) {
            module.set_start(wrapper);
        }
    }

    fn wrap_references(
        &mut self,
        module: &mut Module,
        state: &State,
        throws: &Reach,
        announced: u32,
    ) {
        use Plain::*;
        let has_tail_calls =
            module.defined_functions().any(|f| !module.uses(f).tail_calls.is_empty());
        let mut slots = slots_by_function(module);
        for function in module.functions_with_addresses().into_iter().filter(|&f| throws.has(f)) {
            let mut body = Body::new(&state.expanded(&module.signature_of(function).parameters));
            body.push(I32Const(0));
            for announcement in slots.remove(&function).unwrap_or_default() {
                body.extend(announcement).extend([GlobalGet(announced), I64Eq, I32Or]);
            }
            let is_own = body.open(Construct::If);
            body.extend([I64Const(0), GlobalSet(announced)]).push_parameters();
            if has_tail_calls {
                body.push(Op::TailCall(Callee::Direct(function)));
            } else {
                body.push(Op::call(function)).push(Return);
            }
            body.push(Op::End(is_own));
            let wrapper = self.add_wrapper(module, state, function, body);
            module.redirect_references(function, wrapper);
        }
    }

    /// Ends `body` with a call for the host. A trap may have left the globals set, and a function that the host
    /// has put in place of a wrapper leaves its announcement standing.
    fn add_wrapper(
        &mut self,
        module: &mut Module,
        state: &State,
        callee: u32,
        mut body: Body,
    ) -> u32 {
        let withdraw = self.announced.map(|global| [Plain::I64Const(0), Plain::GlobalSet(global)]);
        body.extend(state.clear()).extend(withdraw.iter().flatten().cloned());
        body.push_parameters().push(Op::call(callee));
        body.extend(withdraw.into_iter().flatten()).push(Plain::GlobalGet(state.thrown));
        body.push_if(state.clear().into_iter().chain([Plain::Unreachable])).end();
        let function =
            module.add_body_of_type("exceptions.trap_if_uncaught", module.type_of(callee), &body);
        self.wrappers.push(Wrapper { function, callee });
        function
    }

    /// What to put before a call that may throw.
    pub(super) fn announce(&mut self, module: &mut Module, callee: Callee) -> Result<Option<Op>> {
        match (self.announced, callee) {
            (None, _) | (_, Callee::Direct(_)) => Ok(None),
            (Some(announced), Callee::Indirect { ty, table })
                if !self.changing_tables.contains(&table) =>
            {
                let add = || add_announcer(module, table, ty, announced);
                Ok(Some(Op::call(*self.announcers.entry(callee).or_insert_with(add))))
            }
            // With no slot to announce, a wrapper cannot tell this call from one that the host makes inside it.
            _ => bail!(
                "a `call_ref`, or a call through a table that the module changes, may throw, and may also lead \
                 through the host unseen; keep the module's table and its function references from the host"
            ),
        }
    }
}

/// For each function, code that pushes the announcement of each call that reaches it.
fn slots_by_function(module: &Module) -> BTreeMap<u32, Vec<Vec<Plain<'static>>>> {
    let mut slots: BTreeMap<u32, Vec<Vec<Plain>>> = BTreeMap::new();
    let mut filled: HashSet<(u32, u32)> = HashSet::new();
    // A later segment overwrites an earlier one.
    for segment in module.segments().iter().rev() {
        let Some(table) = segment.table else { continue };
        for (element, place) in segment.elements.iter().zip(0..) {
            let stays = segment
                .first_slot()
                .is_none_or(|first| filled.insert((table, first.wrapping_add(place))));
            let Some(function) = element.function().filter(|_| stays) else { continue };
            for ty in module.supertypes(module.type_of(function)) {
                let code =
                    segment.offset.iter().cloned().chain(announcement(module, table, ty, place));
                slots.entry(function).or_default().push(code.collect());
            }
        }
    }
    slots
}

/// It takes a slot, and returns it.
fn add_announcer(module: &mut Module, table: u32, ty: u32, announced: u32) -> u32 {
    let slot = [module.tables()[table as usize].index_type()];
    let (mut body, ty) = (Body::new(&slot), module.canonical_type(ty));
    body.push_parameters()
        .extend(announcement(module, table, ty, 0))
        .push(Plain::GlobalSet(announced));
    module.add_body("exceptions.announce", &slot, body.push_parameters().end())
}

/// Takes a slot, and leaves the announcement of the one that is `distance` after it. That has the slot plus one
/// in its lower half. The table and the type are above, as a valid module has at most 100 and a million.
fn announcement(
    module: &Module,
    table: u32,
    ty: u32,
    distance: u32,
) -> impl Iterator<Item = Plain<'static>> + use<> {
    let widen = (!module.tables()[table as usize].table64).then_some(Plain::I64ExtendI32U);
    let call = (i64::from(table) << 52) + (i64::from(ty) << 32);
    widen.into_iter().chain([Plain::I64Const(call + i64::from(distance) + 1), Plain::I64Add])
}
