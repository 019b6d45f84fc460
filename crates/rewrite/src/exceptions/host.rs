//! Turns an exception that reaches the host into a trap, as the host would take its zeros for a result.
//!
//! Each function that the host can call gets a wrapper. If the host can also get at the functions in a
//! table, the wrappers go there too. The module's own indirect calls then *announce* themselves in a global,
//! so that a wrapper knows to let an exception pass.

use std::collections::{BTreeSet, HashMap};

use wasm_encoder::{ExportKind, ValType};
use wasmlower_wasm::{Body, Callee, Construct, Module, Op, Plain, Reach};

use super::state::State;

pub(super) struct Edge {
    /// The global, if there is need of one.
    announced: Option<u32>,
    /// The tables whose first slots the module has filled, and in which any later ones are the host's.
    fixed_tables: BTreeSet<u32>,
    announcers: HashMap<u32, u32>,
}

impl Edge {
    pub(super) fn wrap(module: &mut Module, state: &State, throws: &Reach) -> Self {
        let announced =
            module.shares_function_references().then(|| module.add_global(ValType::I32));
        let mut fixed_tables: BTreeSet<u32> = (0..module.tables().len() as u32).collect();
        let imported = module.imported().iter().filter(|(kind, _)| *kind == ExportKind::Table);
        for table in imported.map(|&(_, table)| table).chain(module.tables_used_by_code()) {
            fixed_tables.remove(&table);
        }
        let edge = Self { announced, fixed_tables, announcers: HashMap::new() };

        let mut entries: BTreeSet<u32> =
            module.exported_functions().chain(module.start()).collect();
        entries.retain(|&function| throws.has(function));
        if announced.is_some() {
            // One that cannot throw must still take the announcement, or the host's next call would.
            let is_announced =
                |&f: &u32| throws.has_callee(Callee::Reference { ty: module.type_of(f) });
            entries.extend(module.functions_with_addresses().into_iter().filter(is_announced));
        }
        let has_tail_calls =
            module.defined_functions().any(|f| !module.uses(f).tail_calls.is_empty());
        let add =
            |function: u32| (function, edge.add_wrapper(module, state, function, has_tail_calls));
        let wrappers: Vec<(u32, u32)> = entries.into_iter().map(add).collect();
        if announced.is_some() {
            wrappers
                .into_iter()
                .for_each(|(function, wrapper)| module.redirect_references(function, wrapper));
            return edge;
        }
        let wrappers: HashMap<u32, u32> = wrappers.into_iter().collect();
        for export in
            module.exports_mut().iter_mut().filter(|export| export.kind == ExportKind::Func)
        {
            export.index = *wrappers.get(&export.index).unwrap_or(&export.index);
        }
        if let Some(&wrapper) = module.start().and_then(|start| wrappers.get(&start)) {
            module.replace_start(wrapper);
        }
        edge
    }

    fn add_wrapper(
        &self,
        module: &mut Module,
        state: &State,
        function: u32,
        has_tail_calls: bool,
    ) -> u32 {
        use Plain::*;
        let mut body = Body::new(&state.expanded(&module.signature_of(function).parameters));
        if let Some(announced) = self.announced {
            let (own, callee) =
                (body.push(GlobalGet(announced)).open(Construct::If), Callee::Direct(function));
            body.extend([I32Const(0), GlobalSet(announced)]).push_parameters();
            if has_tail_calls {
                body.push(Op::TailCall(callee))
            } else {
                body.push(Op::Call(callee)).push(Return)
            };
            body.push(Op::End(own));
        }
        body.push_parameters().push(Op::call(function)).push(GlobalGet(state.thrown));
        body.push_if(state.clear().into_iter().chain([Unreachable])).end();
        module.add_body_of_type("exceptions.trap_if_uncaught", module.type_of(function), &body)
    }

    /// The code to put just before a call that may throw.
    pub(super) fn announce(&mut self, module: &mut Module, callee: Callee) -> Vec<Op> {
        use Plain::*;
        match (self.announced, callee) {
            (None, _) | (_, Callee::Direct(_)) => Vec::new(),
            (Some(announced), Callee::Indirect { table, .. })
                if self.fixed_tables.contains(&table) =>
            {
                vec![Op::call(*self.announcers.entry(table).or_insert_with(|| {
                    let ty = module.tables()[table as usize];
                    let mut body = Body::new(&[ty.index_type()]);
                    body.push_parameters().push_parameters().extend(match ty.table64 {
                        true => [I64Const(ty.minimum as i64), I64LtU],
                        false => [I32Const(ty.minimum as i32), I32LtU],
                    });
                    module.add_body(
                        "exceptions.announce",
                        &[ty.index_type()],
                        body.push(GlobalSet(announced)).end(),
                    )
                }))]
            }
            (Some(announced), _) => vec![I32Const(1).into(), GlobalSet(announced).into()],
        }
    }
}
