//! The file of `-ftime-trace`. It lists events with their times, then the total for each name, and
//! then the names of the process and its threads.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::mem;

use serde_json::{Value, json};

/// The event that spans a whole run. Tools expect one of it.
const ROOT: &str = "ExecuteCompiler";

/// Makes the trace of one process that did the work of both halves.
pub(super) fn join(front: &[u8], back: &[u8]) -> Option<Vec<u8>> {
    let read = |text: &[u8]| serde_json::from_slice::<Value>(text).ok();
    let (mut trace, mut back) = (read(front)?, read(back)?);
    let delay = back["beginningOfTime"].as_i64()? - trace["beginningOfTime"].as_i64()?;
    let (names, mut events): (Vec<Value>, Vec<Value>) =
        take_events(&mut trace)?.into_iter().partition(is_name_of_thread);
    let (process, thread) = (names.first()?["pid"].as_i64()?, names.first()?["tid"].as_i64()?);
    for mut event in take_events(&mut back)? {
        if !is_name_of_thread(&event) {
            *event.get_mut("pid")? = process.into();
            *event.get_mut("tid")? = thread.into();
            if !is_total(&event) {
                event["ts"] = (event["ts"].as_i64()? + delay).into();
            }
            events.push(event);
        }
    }

    let (totals, events): (Vec<Value>, Vec<Value>) = events.into_iter().partition(is_total);
    let (mut roots, events): (Vec<Value>, Vec<Value>) =
        events.into_iter().partition(|event| event["name"] == ROOT);
    if let [first, last] = &mut roots[..] {
        let end = last["ts"].as_i64()? + last["dur"].as_i64()?;
        first["dur"] = (end - first["ts"].as_i64()?).into();
        roots.pop();
    }
    trace["traceEvents"] =
        [events, roots, add_up(totals, thread)?, names].into_iter().flatten().collect();
    serde_json::to_vec(&trace).ok()
}

fn take_events(trace: &mut Value) -> Option<Vec<Value>> {
    trace.get_mut("traceEvents")?.as_array_mut().map(mem::take)
}

/// As clang does, puts the longest first, and each on a thread of its own after `thread`.
fn add_up(totals: Vec<Value>, thread: i64) -> Option<Vec<Value>> {
    let mut by_name: BTreeMap<String, (Value, i64, i64)> = BTreeMap::new();
    for total in totals {
        let name = total["name"].as_str()?.to_owned();
        let own = (total["dur"].as_i64()?, total["args"]["count"].as_i64()?);
        let (_, time, count) = by_name.entry(name).or_insert((total, 0, 0));
        *time += own.0;
        *count += own.1;
    }
    let mut sums: Vec<(Value, i64, i64)> = by_name.into_values().collect();
    sums.sort_by_key(|&(_, time, _)| Reverse(time));
    let finish = |((mut total, time, count), thread): ((Value, i64, i64), i64)| {
        total["tid"] = thread.into();
        total["dur"] = time.into();
        total["args"] = json!({"count": count, "avg ms": time / count.max(1) / 1000});
        total
    };
    Some(sums.into_iter().zip(thread + 1..).map(finish).collect())
}

fn is_total(event: &Value) -> bool {
    event["name"].as_str().is_some_and(|name| name.starts_with("Total "))
}

fn is_name_of_thread(event: &Value) -> bool {
    event["ph"] == "M"
}
