//! The bridge to what `cpp-shim/plugin/` knows of the host process: declarations only.

pub(crate) use bridge::*;

#[allow(clippy::missing_safety_doc, unreachable_pub)]
#[cxx::bridge(namespace = "wasmlower")]
mod bridge {
    #[namespace = "llvm"]
    unsafe extern "C++" {
        type Module = wasmlower_ir::RawModule;
    }

    unsafe extern "C++" {
        include!("plugin/host.h");

        /// The host's major version of LLVM, or 0 before LLVM 16. This works in any LLVM.
        #[cxx_name = "hostMajor"]
        fn host_major() -> u32;
        /// This works in any LLVM too.
        #[cxx_name = "removeUnfinishedFiles"]
        fn remove_unfinished_files();

        /// Has no effect in another host than clang, or in a build without clang's headers.
        #[cxx_name = "extendClang"]
        fn extend_clang();

        /// Makes later code generators in this process emit Wasm exception instructions, as
        /// `-exception-model=wasm` would. Has no effect before LLVM 21.
        #[cxx_name = "enableWasmExceptionModel"]
        fn enable_wasm_exception_model();
        /// Whether the module is for x86-64, and code generators write Intel's syntax for it.
        #[cxx_name = "writesIntelSyntax"]
        unsafe fn writes_intel_syntax(module: *mut Module) -> bool;

        #[cxx_name = "registerOption"]
        fn register_option(name: &'static str, help: &'static str, is_switch: bool);
        #[cxx_name = "registerList"]
        fn register_list(name: &'static str, help: &'static str);
        #[cxx_name = "hasOption"]
        fn has_option(name: &str) -> bool;
        #[cxx_name = "wasGiven"]
        fn was_given(name: &str) -> bool;
        /// The next four need `name` to be an option of that kind, or none of the host's.
        #[cxx_name = "readSwitch"]
        unsafe fn read_switch(name: &str) -> bool;
        #[cxx_name = "turnOnSwitch"]
        unsafe fn turn_on_switch(name: &str);
        #[cxx_name = "readText"]
        unsafe fn read_text(name: &str) -> String;
        #[cxx_name = "readList"]
        unsafe fn read_list(name: &str) -> Vec<String>;
    }
}
