//! Turns a formula into the contents of a pending record.

use super::widths;
use crate::coro::arithmetic;
use crate::coro::formula::Formula;
use crate::coro::shielded::{Pending, Purpose};
use wasmlower_ir::Value;
use wasmlower_ir::debug::Record;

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
    let expanded =
        widths::make_exact(formula, record, module).unwrap_or_else(unchanged).substitute(|value| {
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
