//! The call graph of a module, and which calls lead to a given set of functions.
//!
//! A call through a table or a reference may reach each function of its type, or of a subtype, whose
//! address is taken. If the host may have chosen the callee, it may reach each such export too.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use crate::body::{Callee, Op};
use crate::module::Module;

/// An index into the graph's tables, as [`Nodes`] numbers them.
type Node = usize;

/// It knows nothing of what is added to the module afterwards.
pub struct CallGraph {
    nodes: Rc<Nodes>,
    callers: Vec<Vec<Node>>,
}

/// The functions come first. Then each type has two nodes, for the calls whose callees the module has
/// chosen, and for those whose callees the host may have.
struct Nodes {
    functions: usize,
    /// For each type, the first that is the same.
    canonical_types: Vec<u32>,
    open_tables: BTreeSet<u32>,
}

/// Where a search of the graph begins.
#[derive(Clone, Copy)]
pub enum Root {
    Function(u32),
    /// The indirect calls that may reach this function, and not the direct ones.
    AddressOf(u32),
    /// The indirect calls that may reach a function of the host's, or of another module's.
    Foreign,
}

impl From<u32> for Root {
    fn from(function: u32) -> Self {
        Self::Function(function)
    }
}

/// The functions and calls that lead to some root.
pub struct Reach {
    nodes: Rc<Nodes>,
    /// For each of those, the callee on a shortest way there. A root has itself.
    next: Vec<Option<Node>>,
}

impl Nodes {
    fn of_type(&self, ty: u32, is_open: bool) -> Node {
        self.functions + 2 * self.canonical_types[ty as usize] as usize + usize::from(is_open)
    }

    fn of_callee(&self, callee: Callee) -> Node {
        match callee {
            Callee::Direct(function) => function as Node,
            Callee::Indirect { ty, table } => self.of_type(ty, self.open_tables.contains(&table)),
            Callee::Reference { ty } => self.of_type(ty, true),
        }
    }

    fn function(&self, node: Node) -> Option<u32> {
        (node < self.functions).then_some(node as u32)
    }
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let nodes = Nodes {
            functions: module.function_types.len(),
            canonical_types: module.types.iter().map(|ty| ty.canonical).collect(),
            open_tables: module.open_tables(),
        };
        let mut callers: Vec<Vec<Node>> =
            vec![Vec::new(); nodes.functions + 2 * module.types.len()];
        for function in module.defined_functions() {
            for callee in module.uses(function).callees() {
                callers[nodes.of_callee(callee)].push(function as Node);
            }
        }
        let taken = module.functions_with_addresses().into_iter().map(|function| (function, false));
        for (function, is_open) in taken.chain(module.exported_functions().map(|f| (f, true))) {
            callers[function as usize].push(nodes.of_type(module.type_of(function), is_open));
        }
        for (ty, index) in module.types.iter().zip(0..).filter(|(ty, index)| ty.canonical == *index)
        {
            callers[nodes.of_type(index, false)].push(nodes.of_type(index, true));
            for is_open in [false, true] {
                let wider = ty.supertype.map(|supertype| nodes.of_type(supertype, is_open));
                callers[nodes.of_type(index, is_open)].extend(wider);
            }
        }
        Self { nodes: Rc::new(nodes), callers }
    }

    /// The functions that call `function` directly, in order.
    pub fn callers_of(&self, function: u32) -> impl Iterator<Item = u32> {
        self.callers[function as usize].iter().filter_map(|&node| self.nodes.function(node))
    }

    /// The search does not go through a function for which `is_barrier` holds.
    pub fn reach(
        &self,
        roots: impl IntoIterator<Item: Into<Root>>,
        is_barrier: impl Fn(u32) -> bool,
    ) -> Reach {
        let mut next: Vec<Option<Node>> = vec![None; self.callers.len()];
        let mut pending: VecDeque<Node> =
            roots.into_iter().flat_map(|root| self.nodes_of(root.into())).collect();
        pending.iter().for_each(|&root| next[root] = Some(root));
        while let Some(node) = pending.pop_front() {
            for &caller in &self.callers[node] {
                if next[caller].is_none() && !self.nodes.function(caller).is_some_and(&is_barrier) {
                    next[caller] = Some(node);
                    pending.push_back(caller);
                }
            }
        }
        Reach { nodes: Rc::clone(&self.nodes), next }
    }

    fn nodes_of(&self, root: Root) -> Vec<Node> {
        let is_call = |&node: &Node| self.nodes.function(node).is_none();
        match root {
            Root::Function(function) => vec![function as Node],
            Root::AddressOf(function) => {
                self.callers[function as usize].iter().copied().filter(is_call).collect()
            }
            Root::Foreign => {
                self.nodes.canonical_types.iter().map(|&ty| self.nodes.of_type(ty, true)).collect()
            }
        }
    }
}

impl Reach {
    pub fn has(&self, function: u32) -> bool {
        self.has_callee(Callee::Direct(function))
    }

    pub fn has_callee(&self, callee: Callee) -> bool {
        let is_newer = matches!(callee, Callee::Direct(f) if f as usize >= self.nodes.functions);
        !is_newer && self.next[self.nodes.of_callee(callee)].is_some()
    }

    /// Whether `op` is a call that may lead to a root, and not a tail call.
    pub fn has_call(&self, op: &Op) -> bool {
        matches!(*op, Op::Call(callee) if self.has_callee(callee))
    }

    /// The way from `function` to a root. `None` stands for an indirect call.
    pub fn chain(&self, function: u32) -> impl Iterator<Item = Option<u32>> {
        let next = |&node: &Node| self.next[node].filter(|&next| next != node);
        let mut previous: Option<u32> = Some(function);
        std::iter::successors(Some(function as Node), next)
            .map(|node| self.nodes.function(node))
            .filter(move |&step| std::mem::replace(&mut previous, step).or(step).is_some())
    }
}
