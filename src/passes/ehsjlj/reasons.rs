//! Remarks that say why a call is guarded.

use crate::analysis::effects::{Callee, Effects, Kind, Unwinds, runtime_function};
use crate::diagnostic::Reporter;
use crate::ir::Call;

/// A longer chain is cut short, or else the remarks would grow faster than the module.
const MOST_CALLEES: usize = 12;

/// `guards_setjmp` tells that a longjmp is of more interest than an exception.
pub(super) fn explain(call: Call, guards_setjmp: bool, effects: &Effects, reporter: &Reporter) {
    reporter.passed(call.instruction(), "MayUnwind", || {
        let Unwinds { throws, jumps } = effects.of(call);
        let is_jump = !throws || (jumps && guards_setjmp && call.handler().is_none());
        let (kind, verb) = if is_jump { (Kind::Jump, "longjmp") } else { (Kind::Throw, "throw") };
        let chain: Vec<Callee> = effects.chain(call, kind).take(MOST_CALLEES + 1).collect();
        let names: Vec<String> = chain.iter().take(MOST_CALLEES).copied().map(name).collect();
        let ending = match chain.last() {
            Some(&last) if chain.len() <= MOST_CALLEES => ending(last),
            _ => " -> ...",
        };
        format!("this call may {verb}: {}{ending}", names.join(" -> "))
    });
}

fn name(callee: Callee) -> String {
    callee.map_or("an unknown function".to_owned(), |function| {
        format!("`{}`", function.value().source_name())
    })
}

fn ending(last: Callee) -> &'static str {
    let Some(function) = last else { return ", through a pointer or assembly" };
    let name = function.name();
    if runtime_function(&name) != Unwinds::ANYHOW
        || super::mechanism::portable::starts_unwind(function)
    {
        ""
    } else if function.is_declaration() {
        ", which is in another file"
    } else if function.has_exact_definition() {
        ", whose body `plain` does not read"
    } else {
        ", which the linker may take from another file"
    }
}
