//! What a function or a call promises about *hidden state*, which is LLVM's `inaccessiblemem`.

use super::{Attribute, Call, Function, Module, Position};
use crate::ffi::hidden_state_effects;

const MEMORY: &str = "memory";

impl Function {
    /// Whether it promises to touch no memory at all.
    pub(crate) fn is_const(self) -> bool {
        self.attribute(MEMORY).is_some_and(|effects| effects.number() == 0)
    }

    pub(crate) fn may_write_hidden_state(self) -> bool {
        // Some intrinsics claim every effect only so that they stay in place.
        allows_write(self.attribute(MEMORY))
            && !(self.is_intrinsic() && self.has_flag("nocallback"))
    }

    /// Tells whether it had promised not to read it.
    pub(crate) fn allow_hidden_reads(self) -> bool {
        let weaker = with_hidden_reads(self.module(), self.attribute(MEMORY));
        weaker.map(|weaker| self.add_attribute(weaker)).is_some()
    }

    /// Promises that it reads hidden state, does nothing else, and returns.
    pub(crate) fn only_read_hidden_state(self) {
        only_reading(self.module()).into_iter().for_each(|promise| self.add_attribute(promise));
    }
}

/// As for a function.
impl Call {
    pub(crate) fn may_write_hidden_state(self) -> bool {
        allows_write(self.attribute(Position::Function, MEMORY))
            && self.called_function().is_none_or(Function::may_write_hidden_state)
    }

    pub(crate) fn allow_hidden_reads(self) -> bool {
        let Some(promise) = self.attribute(Position::Function, MEMORY) else { return false };
        let weaker = with_hidden_reads(self.instruction().function().module(), Some(promise));
        weaker.map(|weaker| self.add_attribute(Position::Function, weaker)).is_some()
    }

    pub(crate) fn only_read_hidden_state(self) {
        for promise in only_reading(self.instruction().function().module()) {
            self.add_attribute(Position::Function, promise);
        }
    }

    /// Promises that its result depends on its operands alone, and that it returns.
    pub(crate) fn make_const(self) {
        for promise in returning_with(self.instruction().function().module(), 0) {
            self.add_attribute(Position::Function, promise);
        }
    }
}

fn allows_write(effects: Option<Attribute>) -> bool {
    effects.is_none_or(|effects| effects.number() & hidden_state_effects(true) != 0)
}

fn with_hidden_reads(module: Module, effects: Option<Attribute>) -> Option<Attribute> {
    let (old, read) = (effects?.number(), hidden_state_effects(false));
    (old & read == 0).then(|| Attribute::with_number(module, MEMORY, old | read))
}

fn only_reading(module: Module) -> [Attribute; 3] {
    returning_with(module, hidden_state_effects(false))
}

fn returning_with(module: Module, effects: u64) -> [Attribute; 3] {
    let effects = Attribute::with_number(module, MEMORY, effects);
    [effects, Attribute::flag(module, "nounwind"), Attribute::flag(module, "willreturn")]
}
