//! The call graph of a linked module, and which calls lead to a given set of functions.
//!
//! An indirect call may reach each function of its type that is in a table.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use wasmparser::Operator;

use crate::code::Code;
use crate::module::Module;

/// A function's index, or for the indirect calls of a type, the number of functions plus the type's.
pub(crate) type Node = usize;

pub(crate) struct CallGraph {
    callers: Vec<Vec<Node>>,
    functions: usize,
    /// Whether a table may come to hold functions that it does not start with.
    has_open_table: bool,
}

/// The nodes from which calls lead to some root.
pub(crate) struct Reach {
    /// For each of those, the callee on a shortest way there. A root has itself.
    next: Vec<Option<Node>>,
    functions: usize,
}

impl CallGraph {
    pub(crate) fn of(module: &Module) -> Result<Self> {
        let functions = module.function_types.len();
        let mut callers: Vec<Vec<Node>> = vec![Vec::new(); functions + module.types.len()];
        let mut has_open_table = module.shares_table;
        for (body, caller) in module.bodies.iter().zip(module.imports.len()..) {
            for instruction in Code::decode(body)?.instructions {
                use Operator::{TableCopy, TableFill, TableGrow, TableInit, TableSet};
                has_open_table |= matches!(
                    instruction.operator,
                    TableSet { .. }
                        | TableFill { .. }
                        | TableGrow { .. }
                        | TableCopy { .. }
                        | TableInit { .. }
                );
                if let Some(callee) = callee_of(&instruction.operator, functions) {
                    callers[callee].push(caller);
                }
            }
        }
        for &function in &module.elements {
            let ty = module.function_types[function as usize];
            callers[function as usize].push(functions + ty as usize);
        }
        Ok(Self { callers, functions, has_open_table })
    }

    /// The functions that call `function` directly.
    pub(crate) fn callers_of(&self, function: u32) -> BTreeSet<Node> {
        self.callers[function as usize]
            .iter()
            .copied()
            .filter(|&node| node < self.functions)
            .collect()
    }

    /// The search does not go through a function for which `is_barrier` holds.
    pub(crate) fn reach(
        &self,
        roots: impl IntoIterator<Item = Node>,
        is_barrier: impl Fn(Node) -> bool,
    ) -> Reach {
        let mut reach = Reach { next: vec![None; self.callers.len()], functions: self.functions };
        let mut pending: VecDeque<Node> = roots.into_iter().collect();
        pending.iter().for_each(|&root| reach.next[root] = Some(root));
        while let Some(node) = pending.pop_front() {
            for &caller in &self.callers[node] {
                if reach.next[caller].is_none() && !is_barrier(caller) {
                    reach.next[caller] = Some(node);
                    pending.push_back(caller);
                }
            }
        }
        reach
    }

    /// The calls that may unwind. Whatever starts an unwind may call the runtime's `stop`, so `starts`
    /// need hold only that, and the functions that an unwind comes out of without being started there.
    pub(crate) fn unwinds(
        &self,
        module: &Module,
        starts: &[u32],
        is_barrier: impl Fn(Node) -> bool,
    ) -> Reach {
        if starts.is_empty() {
            return self.reach([], |_| false);
        }
        // The host may call back from an import.
        let imports = module.imports.iter().enumerate().filter(|(_, import)| !import.is_wasi());
        let indirect = (self.functions..self.callers.len()).filter(|_| self.has_open_table);
        let roots =
            starts.iter().map(|&start| start as Node).chain(imports.map(|(index, _)| index));
        self.reach(roots.chain(indirect), is_barrier)
    }
}

impl Reach {
    pub(crate) fn has(&self, function: u32) -> bool {
        self.next[function as usize].is_some()
    }

    /// Whether `operator` is a call that may lead to a root.
    pub(crate) fn has_call(&self, operator: &Operator) -> bool {
        callee_of(operator, self.functions).is_some_and(|callee| self.next[callee].is_some())
    }

    /// The way from `function` to a root. `None` stands for an indirect call.
    pub(crate) fn chain(&self, function: u32) -> impl Iterator<Item = Option<u32>> {
        let next = |&node: &Node| self.next[node].filter(|&next| next != node);
        std::iter::successors(Some(function as Node), next)
            .map(|node| (node < self.functions).then_some(node as u32))
    }
}

fn callee_of(operator: &Operator, functions: usize) -> Option<Node> {
    match *operator {
        Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
            Some(function_index as Node)
        }
        Operator::CallIndirect { type_index, .. }
        | Operator::ReturnCallIndirect { type_index, .. } => Some(functions + type_index as usize),
        _ => None,
    }
}
