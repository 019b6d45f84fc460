//! Turns a formula into the contents of a pending record.

use super::widths;
use crate::coro::arithmetic;
use crate::coro::formula::{Formula, Term, narrow_bits};
use crate::coro::shielded::{Pending, Purpose};
use wasmlower_ir::debug::{Record, op};
use wasmlower_ir::{Value, llvm_major};

/// Makes `formula` exact, and has `expand` express its `crossing` values by ones that the splitter
/// will spill.
pub(super) fn prepare(
    formula: &Formula,
    record: &Record,
    crossing: &[Value],
    frame: Value,
    purpose: Purpose,
    expand: impl Fn(Value) -> Formula,
) -> Pending {
    let module = frame.as_instruction().expect("a call gives the frame").function().module();
    let mut leaves: Vec<Value> = Vec::new();
    // We can rewrite the operands only of a formula that we understand. Any other is kept as it is,
    // or dropped if one of its values crosses a suspend.
    let unchanged = || if crossing.is_empty() { formula.clone() } else { Formula::default() };
    let exact = match may_be_inverted(formula) {
        true => Formula::default(),
        false => widths::make_exact(formula, record, module).unwrap_or_else(unchanged),
    };
    let expanded = exact.substitute(|value| {
        if !crossing.contains(&value) {
            return Formula::of(value);
        }
        let expanded = expand(value);
        leaves.extend(expanded.values().filter(|leaf| !leaf.is_constant()));
        expanded
    });
    let formula = arithmetic::without_last_mask(expanded, record.bits);
    Pending { formula, frame, crossing: leaves, purpose }
}

/// Before LLVM 21, InstCombine may invert a condition and all its users, but leave its records as they
/// were. Nothing shows afterwards where it has.
fn may_be_inverted(formula: &Formula) -> bool {
    let is_condition = |term: &Term| match term {
        Term::Push(value) => narrow_bits(*value) == Some(1),
        Term::Apply(words) => (op::EQ..=op::NE).contains(&words[0]),
    };
    llvm_major() < 21 && formula.0.iter().any(is_condition)
}
