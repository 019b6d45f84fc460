//! The call graph of a linked module, and which calls lead to a given set of functions.
//!
//! An indirect call may reach each function of its type that is in a table.

use std::collections::{BTreeSet, VecDeque};

use anyhow::Result;
use wasm_encoder::{InstructionSink, ValType};
use wasmparser::Operator;

use crate::code::Code;
use crate::module::{Module, Signature};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(u32),
    Indirect { ty: u32, table: u32 },
}

/// A function's index, or for the indirect calls of a type, the number of functions plus the type's.
pub type Node = usize;

pub struct CallGraph {
    callers: Vec<Vec<Node>>,
    functions: usize,
}

/// The nodes from which calls lead to some root.
pub struct Reach {
    /// For each of those, the callee on a shortest way there. A root has itself.
    next: Vec<Option<Node>>,
    functions: usize,
}

impl Callee {
    pub fn of(operator: &Operator) -> Option<Self> {
        use Operator::*;
        match *operator {
            Call { function_index } | ReturnCall { function_index } => {
                Some(Self::Direct(function_index))
            }
            CallIndirect { type_index: ty, table_index: table }
            | ReturnCallIndirect { type_index: ty, table_index: table } => {
                Some(Self::Indirect { ty, table })
            }
            _ => None,
        }
    }

    /// That of a function which can stand in for the call. It takes an indirect call's slot last.
    pub fn signature(self, module: &Module) -> Signature {
        match self {
            Self::Direct(function) => module.signature_of(function).clone(),
            Self::Indirect { ty, .. } => {
                let mut signature = module.types[ty as usize].clone();
                signature.parameters.push(ValType::I32);
                signature
            }
        }
    }

    pub fn call<'a, 'b>(self, code: &'a mut InstructionSink<'b>) -> &'a mut InstructionSink<'b> {
        match self {
            Self::Direct(function) => code.call(function),
            Self::Indirect { ty, table } => code.call_indirect(table, ty),
        }
    }
}

impl CallGraph {
    pub fn of(module: &Module) -> Result<Self> {
        let functions = module.function_types.len();
        let mut callers: Vec<Vec<Node>> = vec![Vec::new(); functions + module.types.len()];
        for (body, caller) in module.bodies.iter().zip(module.imports.len()..) {
            for instruction in Code::decode(body)?.instructions {
                if let Some(callee) = callee_of(&instruction.operator, functions) {
                    callers[callee].push(caller);
                }
            }
        }
        for &function in &module.elements {
            let ty = module.function_types[function as usize];
            callers[function as usize].push(functions + ty as usize);
        }
        Ok(Self { callers, functions })
    }

    /// The functions that call `function` directly.
    pub fn callers_of(&self, function: u32) -> BTreeSet<Node> {
        self.callers[function as usize]
            .iter()
            .copied()
            .filter(|&node| node < self.functions)
            .collect()
    }

    pub fn is_in_table(&self, function: u32) -> bool {
        self.callers[function as usize].iter().any(|&node| node >= self.functions)
    }

    /// The search does not go through a function for which `is_barrier` holds.
    pub fn reach(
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
    /// None comes out of the host, because a call from there sees no handler beyond it.
    pub fn unwinds(&self, starts: &[u32], is_barrier: impl Fn(Node) -> bool) -> Reach {
        self.reach(starts.iter().map(|&start| start as Node), is_barrier)
    }
}

impl Reach {
    pub fn has(&self, function: u32) -> bool {
        self.next[function as usize].is_some()
    }

    /// Whether `operator` is a call that may lead to a root.
    pub fn has_call(&self, operator: &Operator) -> bool {
        callee_of(operator, self.functions).is_some_and(|callee| self.next[callee].is_some())
    }

    /// The way from `function` to a root. `None` stands for an indirect call.
    pub fn chain(&self, function: u32) -> impl Iterator<Item = Option<u32>> {
        let next = |&node: &Node| self.next[node].filter(|&next| next != node);
        std::iter::successors(Some(function as Node), next)
            .map(|node| (node < self.functions).then_some(node as u32))
    }
}

fn callee_of(operator: &Operator, functions: usize) -> Option<Node> {
    Some(match Callee::of(operator)? {
        Callee::Direct(function) => function as Node,
        Callee::Indirect { ty, .. } => functions + ty as usize,
    })
}
