//! The constants of the cost model, all in bytes of Wasm code. The sizes are estimates.
//!
//! A *trip* is one call through a JavaScript wrapper at run time.

use wasmlower_ir::Function;

/// A call through a wrapper, with the test that follows it.
pub(super) const WRAPPED_CALL: f64 = 30.0;
/// An outlined function, its frame, and the call of it through a wrapper.
pub(super) const REGION: f64 = 110.0;
/// Storing a label or a value on one side of a region's boundary, and using it on the other.
pub(super) const HANDOVER: f64 = 14.0;

/// How many bytes of code we would add to save one trip in each activation of `function`.
pub(super) fn trip(function: Function) -> f64 {
    if function.has_flag("minsize") || function.has_flag("cold") {
        0.0
    } else if function.has_flag("optsize") {
        20.0
    } else {
        200.0
    }
}
