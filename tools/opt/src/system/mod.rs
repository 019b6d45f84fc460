//! What WASI lacks, and a host therefore does for the program there.

#[cfg(not(target_os = "wasi"))]
mod native;
#[cfg(target_os = "wasi")]
mod wasi;

#[cfg(not(target_os = "wasi"))]
pub(crate) use self::native::*;
#[cfg(target_os = "wasi")]
pub(crate) use self::wasi::*;
