//! What we know of fiber libraries without being told.

use wasmlower_ir::Function;

/// The functions that switch stacks, in libc and in Boost.Context's assembly.
const SWITCHES: [&str; 3] = ["swapcontext", "jump_fcontext", "ontop_fcontext"];

/// The namespaces of the libraries, below `boost::`.
const NAMESPACES: [&str; 3] = ["context::", "fibers::", "coroutines2::"];

/// The functions that suspend and whose bodies are not in Boost's headers.
const BOOST_SUSPENDS: [&str; 20] = [
    "context::detail::jump_fcontext",
    "context::detail::ontop_fcontext",
    "fibers::barrier::wait",
    "fibers::context::join",
    "fibers::context::resume",
    "fibers::context::suspend",
    "fibers::context::suspend_with_cc",
    "fibers::context::wait_until",
    "fibers::context::yield",
    "fibers::fiber::join",
    "fibers::mutex::lock",
    "fibers::recursive_mutex::lock",
    "fibers::recursive_timed_mutex::lock",
    "fibers::recursive_timed_mutex::try_lock_until_",
    "fibers::scheduler::wait_until",
    "fibers::scheduler::yield",
    "fibers::timed_mutex::lock",
    "fibers::timed_mutex::try_lock_until_",
    "fibers::wait_queue::suspend_and_wait",
    "fibers::wait_queue::suspend_and_wait_until",
];

/// These switch to a fiber only to set it up, to destroy it or to get its next value, or lock a mutex
/// that nobody holds for long. A warning for them would be a false alarm.
const BOOST_ROUND_TRIPS: [&str; 8] = [
    "context::continuation::~continuation",
    "context::detail::create_context",
    "context::detail::create_fiber",
    "context::fiber::~fiber",
    "coroutines2::detail::pull_coroutine<",
    "fibers::detail::promise_base<",
    "fibers::intrusive_ptr_release",
    "fibers::promise<",
];

pub(super) fn is_suspend_point(function: Function) -> bool {
    SWITCHES.contains(&function.name().as_str())
        || name_in_boost(function).is_some_and(|name| BOOST_SUSPENDS.contains(&name.as_str()))
}

/// Whether `function` returns on the thread that called it, though it reaches a suspend point.
pub(super) fn is_round_trip(function: Function) -> bool {
    name_in_boost(function)
        .is_some_and(|name| BOOST_ROUND_TRIPS.iter().any(|start| name.starts_with(start)))
}

pub(super) fn is_part_of_one(function: Function) -> bool {
    name_in_boost(function)
        .is_some_and(|name| NAMESPACES.iter().any(|start| name.starts_with(start)))
}

fn name_in_boost(function: Function) -> Option<String> {
    // Most functions of most files are not worth demangling.
    function.name().contains("5boost").then_some(())?;
    function.value().source_name().strip_prefix("boost::").map(str::to_owned)
}
