//! The symbols of docs/portable-abi.md that the linker looks for.

macro_rules! abi {
    ($name:literal) => {
        concat!("__wasmlower_portable_v1_", $name)
    };
}

pub(crate) const PREFIX: &str = abi!("");

/// The global that is not 0 during an unwind, and is odd for a longjmp.
pub(crate) const UNWINDING: &str = abi!("unwinding");
pub(crate) const LONGJMP_TAG: i32 = 1;

/// A global that each longjmp sets.
pub(crate) const JUMP_LABEL: &str = abi!("jump_label");

/// These end an unwind and return its exception, or else return null.
pub(crate) const CATCH: &str = abi!("catch");
pub(crate) const CATCH_ANY: &str = abi!("catch_any");

/// Ends the program, given the name of the function that an unwind has reached. Whatever starts an
/// unwind may call it.
pub(crate) const STOP: &str = abi!("stop");

/// These start an unwind, in a runtime of any release.
pub(crate) const LONGJMP: &str = abi!("longjmp");
pub(crate) const UNWIND: &str = abi!("unwind");

/// These clean up after a trap. They must not run as a fiber, because they abandon the running ones.
pub(crate) const RECOVERY: [&str; 3] = ["wasmlower_recover", abi!("enter"), abi!("abandon_fibers")];

/// Begins the name of the marker of a lowered object, and of that of each lowered function.
pub(crate) const LOWERED: &str = abi!("lowered");
/// Begins the name of a symbol that overrides those markers.
pub(crate) const PARTLY_LOWERED: &str = abi!("partly_lowered");

/// An object with this symbol uses every Wasm feature that the default libc does.
pub(crate) const BEYOND_MVP: &str = abi!("beyond_mvp");

/// Begins the file names of the runtime's libraries.
pub(crate) const RUNTIME_LIBRARY: &str = "libwasmlower-";

/// The fiber runtime goes with this linker, and is no part of the ABI.
pub(crate) const FIBERS_PREFIX: &str = "__wasmlower_fibers_";
pub(crate) const LONGJMP_TO_ANY_FIBER: &str = "wasmlower_longjmp_to_any_fiber";
