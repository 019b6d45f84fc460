//! Which calls may suspend the fiber.

use std::collections::{HashSet, VecDeque};

use super::libraries;
use super::marks::Marks;
use crate::analysis::calls::with_callers_except;
use wasmlower_ir::{Call, Function, Instruction, Module, Opcode};

/// What to assume of a callee whose body we cannot see. At every level, a suspend point suspends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Doubt {
    /// It does not suspend. This is for warnings, where false alarms must be rare.
    None,
    /// It suspends if it is called through a pointer, in a module in which the user has marked a
    /// suspend point. This is for the warning about saved pointers, which are seldom right.
    Indirect,
    /// It suspends unless it belongs to the C or C++ library. This is for reports under `all`.
    Foreign,
    /// It suspends. This is for rewriting, which must miss nothing.
    Opaque,
}

pub(super) struct Suspends {
    points: HashSet<Function>,
    functions: HashSet<Function>,
    indirect: bool,
    doubt: Doubt,
}

impl Suspends {
    pub(super) fn infer(module: Module, marks: &Marks, doubt: Doubt) -> Self {
        let is_suspect = |function: Function| match doubt {
            Doubt::None | Doubt::Indirect => false,
            Doubt::Foreign => function.is_declaration() && !is_runtime(function),
            Doubt::Opaque => function.is_declaration() || function.is_interposable(),
        };
        let indirect = doubt != Doubt::None && (doubt != Doubt::Indirect || marks.has_users_own());
        let points = module.functions().filter(|&function| marks.contains(function)).collect();
        let mut suspends = Self { points, functions: HashSet::new(), indirect, doubt };

        let is_source = |f: Function| {
            marks.contains(f)
                || (f.may_write_hidden_state() && is_suspect(f))
                || f.calls().any(|call| suspends.by(call))
        };
        let sources: Vec<Function> = module.functions().filter(|&f| is_source(f)).collect();
        suspends.functions =
            with_callers_except(sources, |f| doubt != Doubt::Opaque && libraries::is_round_trip(f));
        suspends
    }

    pub(super) fn at(&self, instruction: Instruction) -> bool {
        instruction.as_call().is_some_and(|call| self.by(call))
    }

    pub(super) fn within(&self, function: Function) -> bool {
        self.functions.contains(&function)
    }

    pub(super) fn is_point(&self, function: Function) -> bool {
        self.points.contains(&function)
    }

    /// The nearest call under `suspend` that is the reason why it may suspend.
    pub(super) fn innermost(&self, suspend: Instruction) -> Instruction {
        let (mut pending, mut seen) = (VecDeque::from([suspend]), HashSet::new());
        while let Some(call) = pending.pop_front() {
            let callee = call.as_call().and_then(Call::called_function);
            let Some(callee) = callee.filter(|&f| !f.is_declaration() && !self.is_point(f)) else {
                return call;
            };
            if seen.insert(callee) {
                pending.extend(callee.instructions().filter(|&inner| self.at(inner)));
            }
        }
        suspend
    }

    fn by(&self, call: Call) -> bool {
        match call.called_function() {
            Some(callee) => self.within(callee),
            None if call.callee().is_inline_asm() => {
                self.doubt == Doubt::Opaque && call.may_write_hidden_state()
            }
            None => self.indirect,
        }
    }
}

/// Whether this may suspend, as far as one can tell without looking at its callee's body.
pub(super) fn is_opaque(instruction: Instruction) -> bool {
    use Opcode::{CallBr, CatchPad, CatchRet, CleanupPad, CleanupRet};
    match instruction.opcode() {
        // On entry to a funclet and on exit from it, the unwinder itself may run constructors and
        // destructors.
        CallBr | CatchPad | CatchRet | CleanupPad | CleanupRet => true,
        _ => instruction.as_call().is_some_and(Call::may_write_hidden_state),
    }
}

/// Whether `function` belongs to the compiler or to the C or C++ library. `_ZTH` is the prefix of a
/// thread-local's initialisation function.
fn is_runtime(function: Function) -> bool {
    let name = function.name();
    function.is_intrinsic()
        || ["__cxa_", "_ZTH"].iter().any(|prefix| name.starts_with(prefix))
        || function.is_library_function()
}
