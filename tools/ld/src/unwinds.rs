//! Which calls of a linked module may unwind.
//!
//! Whatever starts an unwind may call the runtime's `stop`, so a function may unwind if calls lead
//! from it to that one. An indirect call may reach each function of its type that is in a table.

use anyhow::Result;
use wasmparser::Operator;

use crate::module::{Code, Module};

pub(crate) struct Unwinds {
    /// For each function, and then for the indirect calls of each type.
    may_unwind: Vec<bool>,
    functions: usize,
}

impl Unwinds {
    pub(crate) fn find(module: &Module, stop: Option<u32>) -> Result<Self> {
        let functions = module.function_types.len();
        let mut found = Self { may_unwind: vec![false; functions + module.types.len()], functions };
        let Some(stop) = stop else { return Ok(found) };

        let mut callers: Vec<Vec<usize>> = vec![Vec::new(); found.may_unwind.len()];
        let mut edits_table = module.shares_table;
        for (body, caller) in module.bodies.iter().zip(module.imports.len()..) {
            for instruction in Code::decode(body)?.instructions {
                use Operator::{TableCopy, TableFill, TableGrow, TableInit, TableSet};
                edits_table |= matches!(
                    instruction.operator,
                    TableSet { .. }
                        | TableFill { .. }
                        | TableGrow { .. }
                        | TableCopy { .. }
                        | TableInit { .. }
                );
                if let Some(callee) = found.callee(&instruction.operator) {
                    callers[callee].push(caller);
                }
            }
        }
        for &function in &module.elements {
            let ty = module.function_types[function as usize];
            callers[function as usize].push(functions + ty as usize);
        }

        // The host may call back from any import but WASI's.
        let is_wasi = |name: &str| name == "wasi_snapshot_preview1" || name.starts_with("wasi:");
        let imports = module.imports.iter().enumerate().filter(|(_, name)| !is_wasi(name));
        let mut pending: Vec<usize> =
            imports.map(|(index, _)| index).chain([stop as usize]).collect();
        if edits_table {
            pending.extend(functions..found.may_unwind.len());
        }
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut found.may_unwind[node], true) {
                pending.append(&mut callers[node]);
            }
        }
        Ok(found)
    }

    /// Whether `operator` is a call that may unwind.
    pub(crate) fn after(&self, operator: &Operator) -> bool {
        self.callee(operator).is_some_and(|callee| self.may_unwind[callee])
    }

    fn callee(&self, operator: &Operator) -> Option<usize> {
        match *operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                Some(function_index as usize)
            }
            Operator::CallIndirect { type_index, .. }
            | Operator::ReturnCallIndirect { type_index, .. } => {
                Some(self.functions + type_index as usize)
            }
            _ => None,
        }
    }
}
