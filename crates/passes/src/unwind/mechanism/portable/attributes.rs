//! Drops the attributes that stop being true when an unwind becomes a return.
//!
//! A function that unwinds writes a global and returns a meaningless value, even if it is
//! `noreturn`. The backend and link-time optimisation would rely on the attributes, and delete
//! checks.

use std::collections::HashSet;

use crate::analysis::effects::{Unwinds, declared_by};
use wasmlower_ir::{AttributeKind, Call, Function, Module, Position};

/// `builtin`, `allockind` and `allocsize` are here because LLVM infers a callee's behaviour from
/// them.
const OF_FUNCTIONS: &[&str] =
    &["noreturn", "memory", "nosync", "builtin", "allockind", "allocsize"];
const OF_RESULTS: &[&str] = &[
    "noundef",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
    "align",
    "range",
    "nofpclass",
];
const OF_PARAMETERS: &[&str] = &["returned", "initializes", "dead_on_return"];

pub(super) struct BrokenAttributes {
    /// The three lists above, without the attributes that this version of LLVM lacks.
    kinds: [Vec<AttributeKind>; 3],
    functions: HashSet<Function>,
}

impl BrokenAttributes {
    pub(super) fn new() -> Self {
        let known =
            |names: &[&str]| names.iter().copied().filter_map(AttributeKind::named).collect();
        Self {
            kinds: [OF_FUNCTIONS, OF_RESULTS, OF_PARAMETERS].map(known),
            functions: HashSet::new(),
        }
    }

    /// Notes the declarations whose address is taken, as link-time optimisation may turn a call
    /// through the pointer into a direct one.
    pub(super) fn add_address_taken(&mut self, module: Module) {
        let may_unwind = |&f: &Function| f.is_declaration() && declared_by(f) != Unwinds::NEVER;
        self.functions
            .extend(module.functions().filter(may_unwind).filter(|f| f.has_address_taken()));
    }

    /// Drops the attributes from `calls`, which are those of `caller` that may unwind. Notes the
    /// caller and the callees for [`Self::drop_from_functions`].
    pub(super) fn drop_from_calls(&mut self, caller: Function, calls: &[Call]) {
        self.functions.insert(caller);
        for &call in calls {
            for (position, kind) in self.broken(call.arguments().len()) {
                call.remove_attribute(position, kind);
            }
            self.functions.extend(call.called_function().filter(|callee| !callee.is_intrinsic()));
        }
    }

    /// Drops the attributes from the functions that were noted. This must come last, because the
    /// analysis of which calls unwind reads their attributes.
    pub(super) fn drop_from_functions(&self) {
        for &function in &self.functions {
            for (position, kind) in self.broken(function.parameters().count()) {
                function.remove_attribute(position, kind);
            }
            if !function.value().has_local_linkage() {
                // Otherwise LLVM would infer the attributes again for a library function.
                function.add_flag("nobuiltin");
            }
        }
    }

    fn broken(&self, parameters: usize) -> impl Iterator<Item = (Position, AttributeKind)> {
        let [functions, results, arguments] = &self.kinds;
        let parameters =
            (0..parameters as u32).map(move |index| (Position::Param(index), arguments));
        let places = [(Position::Function, functions), (Position::Return, results)].into_iter();
        places.chain(parameters).flat_map(|(at, kinds)| kinds.iter().map(move |&kind| (at, kind)))
    }
}
