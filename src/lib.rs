//! `libwasmlower.so`: the host that runs wasmlower's passes inside clang, opt and lld.
//!
//! The passes are in the crate `wasmlower-passes`. This one only loads safely, reads the command
//! line, puts the passes into LLVM's pipelines, and keeps panics on our side.
//! `docs/architecture.md` is the tour.

mod adaptors;
mod ffi;
mod options;
mod run;
mod schedule;
#[cfg(feature = "llvm18")]
mod through_llvm_plugin;
#[cfg(not(feature = "llvm18"))]
mod through_shim;

// `-fplugin=` and `-load=` call nothing in the library before the command line is parsed.
// SAFETY: the loader calls each entry of this section once, as a C function.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    require_our_llvm();
    options::register();
    ffi::extend_clang();
    adaptors::hook_code_generators();
}

/// Ends the process in another LLVM, where any further call may crash, and no interface is known to
/// carry an error back.
fn require_our_llvm() {
    let (ours, theirs) = (env!("WASMLOWER_LLVM_MAJOR"), ffi::host_major().to_string());
    if theirs == ours {
        return;
    }
    let remedy = if env!("WASMLOWER_SUPPORTED_MAJORS").split(' ').any(|major| major == theirs) {
        format!("load the build for LLVM {theirs}")
    } else {
        format!("use the tools of LLVM {ours}")
    };
    let theirs = if theirs == "0" { "15 or older" } else { &theirs };
    eprintln!(
        "error: libwasmlower.so was built for LLVM {ours}, but this program uses LLVM {theirs}; {remedy}"
    );
    ffi::remove_unfinished_files();
    std::process::exit(1)
}
