//! What the `memory` attribute of a function or a call says about *hidden state*, which is LLVM's
//! `inaccessiblemem`.

use crate::attribute::{Attribute, Position};
use crate::ffi::hidden_state_effects;
use crate::handle::{Call, Function, Module};

const MEMORY: &str = "memory";

impl Function {
    /// Whether it has `memory(none)`.
    pub fn is_const(self) -> bool {
        self.attribute(MEMORY).is_some_and(|effects| effects.number() == 0)
    }

    pub fn may_write_hidden_state(self) -> bool {
        // Some intrinsics claim every effect only so that they stay in place.
        allows_write(self.attribute(MEMORY))
            && !(self.is_intrinsic() && self.has_flag("nocallback"))
    }

    pub fn allow_hidden_reads(self) {
        if let Some(weaker) = with_hidden_reads(self.module(), self.attribute(MEMORY)) {
            self.add_attribute(weaker);
        }
    }

    /// Adds attributes that say that it only reads hidden state, does not unwind, and returns.
    pub fn only_read_hidden_state(self) {
        only_reading(self.module()).into_iter().for_each(|attribute| self.add_attribute(attribute));
    }
}

/// These methods mean the same as those of a function.
impl Call {
    pub fn may_write_hidden_state(self) -> bool {
        allows_write(self.attribute(Position::Function, MEMORY))
            && self.called_function().is_none_or(Function::may_write_hidden_state)
    }

    pub fn allow_hidden_reads(self) {
        let effects = self.attribute(Position::Function, MEMORY);
        if let Some(weaker) = with_hidden_reads(self.block().function().module(), effects) {
            self.add_attribute(Position::Function, weaker);
        }
    }

    pub fn only_read_hidden_state(self) {
        for attribute in only_reading(self.instruction().function().module()) {
            self.add_attribute(Position::Function, attribute);
        }
    }

    /// Adds attributes that say that it accesses no memory, does not unwind, and returns.
    pub fn make_const(self) {
        for attribute in returning_with(self.instruction().function().module(), 0) {
            self.add_attribute(Position::Function, attribute);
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
