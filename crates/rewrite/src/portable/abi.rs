//! The symbols of docs/portable-abi.md that are looked for in a link.

macro_rules! abi {
    ($name:literal) => {
        concat!("__wasmlower_portable_v1_", $name)
    };
}

pub const PREFIX: &str = abi!("");

/// The global that is not 0 during an unwind, and is odd for a longjmp.
pub const UNWINDING: &str = abi!("unwinding");
pub const LONGJMP_TAG: i32 = 1;

/// The global that describes the handlers of all the frames on the stack, and is 0 if there are none.
pub const ACTIVE_HANDLERS: &str = abi!("takers");

/// A global that each longjmp sets.
pub const JUMP_LABEL: &str = abi!("jump_label");

/// The global that counts the calls of setjmp.
pub const LAST_SERIAL: &str = abi!("last_serial");

/// These end an unwind and return its exception, or else return null.
pub const CATCH: &str = abi!("catch");
pub const CATCH_ANY: &str = abi!("catch_any");

/// Ends the program, given the name of the function that an unwind has reached. Whatever starts an
/// unwind may call it. With no unwind under way, the name is the whole message.
pub const STOP: &str = abi!("stop");

/// The text for [`STOP`] that blames `place`, where a bare name would be called not lowered.
pub fn described(place: &str) -> String {
    format!(" {place}")
}

/// The runtime lets an unwind start only in a program that has this symbol, which we ask for.
pub const LINKED: &str = abi!("link");
/// What the runtime's messages need, and refers to only weakly.
pub const FOR_MESSAGES: [&str; 2] = ["__wasi_fd_write", abi!("write_error")];

/// The library functions that lowered code calls by another name.
pub const RENAMED: [(&str, &str); 7] = [
    ("longjmp", LONGJMP),
    ("_longjmp", abi!("_longjmp")),
    ("siglongjmp", abi!("siglongjmp")),
    ("__cxa_throw", abi!("throw")),
    ("__cxa_rethrow", abi!("rethrow")),
    ("_ZSt17rethrow_exceptionSt13exception_ptr", abi!("rethrow_exception")),
    ("_ZNKSt16nested_exception14rethrow_nestedEv", abi!("rethrow_nested")),
];

/// Other ways to unwind use these. The runtime defines them only so as to fail the link.
pub const CONFLICTING: [&str; 13] = [
    "setjmp",
    "_setjmp",
    "sigsetjmp",
    "longjmp",
    "_longjmp",
    "siglongjmp",
    "__cxa_throw",
    "__cxa_rethrow",
    "__THREW__",
    "emscripten_longjmp",
    "__wasm_setjmp",
    "__wasm_longjmp",
    "__cpp_exception",
];

/// These start an unwind.
pub const LONGJMP: &str = abi!("longjmp");
pub const UNWIND: &str = abi!("unwind");

/// Cleans up after any trap. It must not run as a fiber, because it abandons the running ones.
pub const RECOVER: &str = "wasmlower_recover";

/// Begins the name of the marker of a lowered object, and of that of each lowered function.
pub const LOWERED: &str = abi!("lowered");
/// Begins the name of a local alias, by which the plugin marks a lowered function that has no check.
pub const LOWERED_ALIAS: &str = ".wasmlower.lowered";
/// Begins the name of a symbol that overrides those markers.
pub const PARTLY_LOWERED: &str = abi!("partly_lowered");

/// An object with this symbol uses every Wasm feature that the default libc does.
pub const BEYOND_MVP: &str = abi!("beyond_mvp");

/// The rest goes with this linker, and is no part of the ABI.
pub const HIDE_EXCEPTIONS: &str = "__wasmlower_host_hide_exceptions";
pub const ABANDON_CALLS_EXCEPTIONS: &str = "__wasmlower_host_abandon_exceptions";
pub const RESTORE_EXCEPTIONS: &str = "__wasmlower_host_restore_exceptions";
pub const FIBERS_PREFIX: &str = "__wasmlower_fibers_";
/// The host may call these after a trap, and they must then find all as that has left it.
pub const OBSERVERS: [&str; 2] = ["wasmlower_fiber_caller", "wasmlower_suspended_fiber"];
pub const LONGJMP_TO_ANY_FIBER: &str = "wasmlower_longjmp_to_any_fiber";
pub const LONGJMP_WITHIN_FIBER: &str = "__wasmlower_fibers_longjmp_within_fiber";
/// The program defines this to say that it needs only the second of those.
pub const LONGJMPS_STAY_IN_FIBER: &str = "wasmlower_longjmps_stay_in_fiber";
