//! The suspend points: the functions that the user has named, and those of the libraries we know.

use std::collections::HashSet;

use super::libraries;
use super::patterns::Patterns;
use wasmlower_ir::{Function, Module};

/// The name of the function attribute. The source attribute reaches the IR as an annotation with
/// the same text.
const MARK: &str = "user_fiber_suspendpoint";

pub(super) struct Marks {
    functions: HashSet<Function>,
    known: HashSet<Function>,
    /// Whether the source declares a suspend point that is reached only through a pointer.
    is_annotated: bool,
}

impl Marks {
    /// `names` are matched against symbols, and against qualified C++ names without parameters.
    pub(super) fn find(module: Module, names: &Patterns) -> Self {
        let is_named = |function: Function| {
            let spellings = || [function.name(), function.value().source_name()];
            !names.is_empty()
                && !function.is_intrinsic()
                && spellings().iter().any(|name| names.matches(name))
        };
        let is_referred_to = |f: &Function| !f.is_declaration() || f.value().is_used();
        let marked =
            module.functions().filter(|&f| f.text_attribute(MARK).is_some() || is_named(f));

        let annotated = module.annotated_with(MARK);
        let by_annotation = annotated.iter().filter_map(|symbol| symbol.as_function());
        // On Wasm, a fiber can change threads only where `on_wasi_threads` has all files treated.
        let candidates =
            module.functions().filter(|f| !module.targets_wasm() && f.value().is_used());
        Self {
            known: candidates.filter(|&function| libraries::is_suspend_point(function)).collect(),
            functions: marked.filter(is_referred_to).chain(by_annotation).collect(),
            is_annotated: !annotated.is_empty(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.known.is_empty() && !self.has_users_own()
    }

    pub(super) fn has_users_own(&self) -> bool {
        !self.functions.is_empty() || self.is_annotated
    }

    pub(super) fn contains(&self, function: Function) -> bool {
        self.functions.contains(&function) || self.known.contains(&function)
    }

    /// Turns each mark into the attribute, because an annotation keeps a dead function alive.
    pub(super) fn record(&self, module: Module) {
        self.functions.iter().for_each(|function| function.set_text_attribute(MARK, ""));
        // The backend lists annotated functions for the linker, which must know these imports.
        if !self.functions.iter().any(|function| function.is_wasm_import()) {
            module.remove_annotations(MARK);
        }
    }
}

pub(super) fn unmark(function: Function) {
    function.remove_text_attribute(MARK);
}
