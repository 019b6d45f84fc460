//! Remarks that say why a call is guarded.

use crate::analysis::effects::{Callee, Effects, Kind};
use crate::diagnostic::Reporter;
use wasmlower_ir::Call;

/// A longer chain is cut short, or else the remarks would grow faster than the module.
const MOST_CALLEES: usize = 12;

/// Reports the chain of callees through which `call` may unwind. If the call may both throw and
/// longjmp, the remark names the longjmp only if the call `guards_setjmp` and has no landing pad.
pub(super) fn explain(call: Call, guards_setjmp: bool, effects: &Effects, reporter: &Reporter) {
    reporter.passed(call.instruction(), "MayUnwind", || {
        let unwinds = effects.of(call);
        let is_for_jump = unwinds.jumps() && guards_setjmp && call.handler().is_none();
        let first = Kind::ALL.into_iter().find(|&kind| unwinds.has(kind));
        let kind = first.filter(|_| !is_for_jump).unwrap_or(Kind::Jump);
        let chain: Vec<Callee> = effects.chain(call, kind).take(MOST_CALLEES + 1).collect();
        let names: Vec<String> = chain.iter().take(MOST_CALLEES).copied().map(name).collect();
        let ending = match chain.last() {
            Some(&last) if chain.len() <= MOST_CALLEES => ending(last, effects),
            _ => " -> ...",
        };
        format!("this call may {}: {}{ending}", kind.verb(), names.join(" -> "))
    });
}

fn name(callee: Callee) -> String {
    callee.map_or("an unknown function".to_owned(), |function| {
        format!("`{}`", function.value().source_name())
    })
}

fn ending(last: Callee, effects: &Effects) -> &'static str {
    let Some(function) = last else { return ", through a pointer or assembly" };
    if effects.knows_by_name(function) {
        ""
    } else if function.is_declaration() {
        ", which is in another file"
    } else if function.has_exact_definition() {
        ", whose body is not analysed under the option `plain`"
    } else {
        ", which the linker may take from another file"
    }
}
