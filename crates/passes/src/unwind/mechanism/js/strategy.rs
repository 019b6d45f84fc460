//! Chooses which calls of a function share a wrapper, and reports the choice in remarks.

use wasmlower_ir::{Call, Function, Instruction, outline};

use super::host::Host;
use super::price::TripPrices;
use super::region::{self, Region};
use crate::analysis::effects::Effects;
use crate::diagnostic::{Reporter, Statistic};
use crate::unwind::mechanism::Context;
use crate::unwind::plan::{FunctionPlan, GuardedCalls, Role};

const OUTLINED: Statistic = Statistic {
    name: "NumOutlinedRegions",
    description: "Number of regions moved behind one JavaScript wrapper",
};
const BISECTED: &str = "-opt-bisect-limit has been reached";

pub(super) enum Strategy {
    /// One wrapper for each of these regions, and one for each guarded call outside them. The list
    /// is empty for a function that a longjmp can come back to.
    Regions(Vec<Region>),
    /// One wrapper around all that follows a setjmp.
    Activation,
}

const EACH_CALL: Strategy = Strategy::Regions(Vec::new());

/// For a function to which no longjmp can come back.
pub(super) fn for_handlers(
    Context { config, reporter, .. }: Context,
    guarded: &GuardedCalls,
    effects: &Effects,
    host: &Host,
    prices: &TripPrices,
) -> Strategy {
    let calls: Vec<Call> = guarded.guarded.iter().map(|&(call, _)| call).collect();
    let Some(first) = calls.first().map(|call| call.instruction()) else { return EACH_CALL };
    let obstacle = region::obstacle(guarded.function, config, host)
        .or_else(|| bisected(guarded.function, reporter));
    let trip = prices.within(guarded.function);
    let chosen = obstacle.map_or_else(|| region::choose(&calls, config, effects, host, trip), Err);
    let regions = chosen.unwrap_or_else(|reason| {
        report_not_outlined(reporter, first, reason);
        Vec::new()
    });
    for region in &regions {
        reporter.passed(region.calls()[0].instruction(), "Outlined", || {
            format!("one wrapper guards {} call(s) from here on", region.calls().len())
        });
    }
    reporter.count(&OUTLINED, regions.len());
    let outlined: usize = regions.iter().map(|region| region.calls().len()).sum();
    report_wrapped(reporter, first, calls.len() - outlined);
    Strategy::Regions(regions)
}

pub(super) fn for_setjmp(
    Context { config, reporter, .. }: Context,
    plan: &FunctionPlan,
    host: &Host,
) -> Strategy {
    let Some(place) = plan.first_place() else { return EACH_CALL };
    let obstacle = region::obstacle(plan.function, config, host)
        .or_else(|| (!plan.repeats()).then_some(region::WOULD_NOT_PAY))
        .or_else(|| outline::obstacle(plan.function, &plan.instructions_after_setjmp()))
        .or_else(|| bisected(plan.function, reporter));
    if let Some(reason) = obstacle {
        report_not_outlined(reporter, place, reason);
        report_wrapped(reporter, place, plan.guarded_calls().count());
        return EACH_CALL;
    }
    reporter.passed(place, "Outlined", || {
        let calls = plan.calls_in(Role::GuardsSetjmp).count();
        format!("one wrapper per activation guards {calls} call(s) after setjmp")
    });
    reporter.count(&OUTLINED, 1);
    Strategy::Activation
}

fn bisected(function: Function, reporter: &Reporter) -> Option<&'static str> {
    (!reporter.may_run("outline", Some(function))).then_some(BISECTED)
}

fn report_not_outlined(reporter: &Reporter, place: Instruction, reason: &str) {
    reporter.missed(place, "NotOutlined", || {
        format!("this function keeps one wrapper per call, because {reason}")
    });
}

fn report_wrapped(reporter: &Reporter, place: Instruction, calls: usize) {
    if calls > 0 {
        reporter.passed(place, "Wrapped", || format!("{calls} call(s) have a wrapper each"));
    }
}
