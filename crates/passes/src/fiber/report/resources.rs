//! The functions that acquire and release what belongs to one thread: a lock, or the exception that
//! a `catch` handler is handling.

use wasmlower_ir::Function;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Acquire,
    Release,
}

const ACQUIRING: [&str; 8] = [
    "pthread_mutex_lock",
    "pthread_rwlock_rdlock",
    "pthread_rwlock_wrlock",
    "pthread_spin_lock",
    "mtx_lock",
    "EnterCriticalSection",
    "AcquireSRWLockExclusive",
    "AcquireSRWLockShared",
];
const RELEASING: [&str; 7] = [
    "pthread_mutex_unlock",
    "pthread_rwlock_unlock",
    "pthread_spin_unlock",
    "mtx_unlock",
    "LeaveCriticalSection",
    "ReleaseSRWLockExclusive",
    "ReleaseSRWLockShared",
];

pub(super) fn on_lock(function: Function) -> Option<Operation> {
    let symbol = function.name();
    if ACQUIRING.contains(&symbol.as_str()) {
        Some(Operation::Acquire)
    } else if RELEASING.contains(&symbol.as_str()) {
        Some(Operation::Release)
    } else {
        symbol.contains("lock").then(|| on_standard_mutex(&function.value().source_name()))?
    }
}

/// libc++ keeps these out of line, and libstdc++ has them lock only if the program has threads. So
/// their bodies would not tell.
fn on_standard_mutex(name: &str) -> Option<Operation> {
    let (path, arguments) = name.split_once('<').unwrap_or((name, ""));
    let path = path.split('[').next().unwrap_or(path);
    match standard_names(path)?[..] {
        [class, "lock" | "lock_shared"] if class.ends_with("mutex") => Some(Operation::Acquire),
        [class, "unlock" | "unlock_shared"] if class.ends_with("mutex") => Some(Operation::Release),
        // `std::lock`, which `std::scoped_lock` calls for several mutexes.
        ["lock"] => {
            let mut types = arguments.split(['<', '>', ',', ' ']).filter_map(standard_names);
            types
                .any(|names| matches!(names[..], [class] if class.ends_with("mutex")))
                .then_some(Operation::Acquire)
        }
        _ => None,
    }
}

/// The parts of a name in `std`, without the library's inline namespace.
fn standard_names(path: &str) -> Option<Vec<&str>> {
    let parts = path.strip_prefix("std::")?.split("::");
    Some(parts.skip_while(|part| part.starts_with("__")).collect())
}

/// Whether `function` waits on a condition variable, and so returns with the lock that it was given.
pub(super) fn is_wait(function: Function) -> bool {
    ["pthread_cond_", "cnd_", "condition_variable"]
        .iter()
        .any(|part| function.name().contains(part))
}

pub(super) fn on_handler(function: Function) -> Option<Operation> {
    match function.name().as_str() {
        "__cxa_begin_catch" => Some(Operation::Acquire),
        "__cxa_end_catch" => Some(Operation::Release),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_the_mutexes_of_either_library_and_no_others() {
        let acquires = |name: &str| on_standard_mutex(name) == Some(Operation::Acquire);
        assert!(acquires("std::mutex::lock"));
        assert!(acquires("std::__1::shared_mutex::lock_shared[abi:ne220108]"));
        assert!(acquires("std::lock<std::mutex, std::recursive_mutex>"));
        assert!(!acquires("std::lock<boost::fibers::mutex, boost::fibers::mutex>"));
        assert!(!acquires("std::unique_lock<boost::fibers::mutex>::lock"));
        assert!(!acquires("std::weak_ptr<std::mutex>::lock"));
    }
}
