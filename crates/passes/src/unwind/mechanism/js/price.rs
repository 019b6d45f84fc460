//! What trips through JavaScript and the code that saves them are worth, all in bytes of code.

use wasmlower_ir::Function;

/// The sizes are estimates of the Wasm code for each construct.
pub(super) const WRAPPED_CALL: f64 = 30.0;
/// An outlined function, its frame, and the call of it through a wrapper.
pub(super) const REGION: f64 = 110.0;
/// Storing a label or a value, and acting on it on the other side.
pub(super) const HANDOVER: f64 = 14.0;

/// How many bytes it is worth to save one trip in each activation of `function`.
pub(super) fn trip(function: Function) -> f64 {
    if function.has_flag("minsize") || function.has_flag("cold") {
        0.0
    } else if function.has_flag("optsize") {
        20.0
    } else {
        200.0
    }
}
