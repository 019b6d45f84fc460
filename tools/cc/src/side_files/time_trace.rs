//! The file of `-ftime-trace`. It lists events with their times, then the total for each name, and
//! then the names of the process and its threads.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::json::{self, Object};

/// The event that spans a whole run. Tools expect one of it.
const ROOT: &[u8] = b"\"ExecuteCompiler\"";

/// Makes the trace of one process that did the work of both halves.
pub(super) fn join(front: &[u8], back: &[u8]) -> Option<Vec<u8>> {
    let (mut trace, back) = (Object::parse(front)?, Object::parse(back)?);
    let delay = back.number("beginningOfTime")? - trace.number("beginningOfTime")?;
    let (names, mut events): (Vec<Object>, Vec<Object>) =
        json::objects_in(trace.get("traceEvents")?)?.into_iter().partition(is_name_of_thread);
    let (process, thread) = (names.first()?.number("pid")?, names.first()?.number("tid")?);
    for mut event in json::objects_in(back.get("traceEvents")?)? {
        if !is_name_of_thread(&event) {
            event.set("pid", process.to_string());
            event.set("tid", thread.to_string());
            if !is_total(&event) {
                event.set("ts", (event.number("ts")? + delay).to_string());
            }
            events.push(event);
        }
    }

    let (totals, events): (Vec<Object>, Vec<Object>) = events.into_iter().partition(is_total);
    let (mut roots, events): (Vec<Object>, Vec<Object>) =
        events.into_iter().partition(|event| event.get("name") == Some(ROOT));
    if let [first, last] = &mut roots[..] {
        let end = last.number("ts")? + last.number("dur")?;
        first.set("dur", (end - first.number("ts")?).to_string());
        roots.pop();
    }
    let all = [events, roots, add_up(totals, thread)?, names].concat();
    trace.set(
        "traceEvents",
        [b"[", &bstr::join(",", all.iter().map(Object::text))[..], b"]"].concat(),
    );
    Some(trace.text())
}

/// As clang does, puts the longest first, and each on a thread of its own after `thread`.
fn add_up(totals: Vec<Object>, thread: i64) -> Option<Vec<Object>> {
    let mut by_name: BTreeMap<Vec<u8>, (Object, i64, i64)> = BTreeMap::new();
    for total in totals {
        let name = total.get("name")?.to_vec();
        let own = (total.number("dur")?, Object::parse(total.get("args")?)?.number("count")?);
        let (_, time, count) = by_name.entry(name).or_insert((total, 0, 0));
        *time += own.0;
        *count += own.1;
    }
    let mut sums: Vec<(Object, i64, i64)> = by_name.into_values().collect();
    sums.sort_by_key(|&(_, time, _)| Reverse(time));
    let finish = |((mut total, time, count), thread): ((Object, i64, i64), i64)| {
        total.set("tid", thread.to_string());
        total.set("dur", time.to_string());
        total
            .set("args", format!(r#"{{"count":{count},"avg ms":{}}}"#, time / count.max(1) / 1000));
        total
    };
    Some(sums.into_iter().zip(thread + 1..).map(finish).collect())
}

fn is_total(event: &Object) -> bool {
    event.get("name").is_some_and(|name| name.starts_with(b"\"Total "))
}

fn is_name_of_thread(event: &Object) -> bool {
    event.get("ph") == Some(b"\"M\"")
}
