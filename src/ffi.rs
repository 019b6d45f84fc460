//! The bridge to `cpp-shim/`: declarations only.
//!
//! Every pointer must name a live object of its type. A returned pointer is null for "none".

pub(crate) use bridge::*;

// The plugin finds LLVM in its host. Unit tests have no host.
#[cfg(test)]
#[link(name = "LLVM")]
unsafe extern "C" {}

#[allow(clippy::missing_safety_doc, unreachable_pub)]
#[cxx::bridge(namespace = "wasmlower")]
mod bridge {
    #[namespace = "llvm"]
    unsafe extern "C++" {
        type BasicBlock;
        type CallBase;
        type DominatorTree;
        type Function;
        type Instruction;
        type LoopInfo;
        type Module;
        type Value;
    }

    unsafe extern "C++" {
        include!("wasmlower/cpp-shim/shim.h");

        /// Makes later code generators in this process emit Wasm exception instructions, as
        /// `-exception-model=wasm` would. Has no effect before LLVM 21.
        #[cxx_name = "enableWasmExceptionModel"]
        fn enable_wasm_exception_model();

        /// Reports an error that has no better place than the source file.
        #[cxx_name = "reportInModule"]
        unsafe fn report_in_module(module: *mut Module, message: &str);
        #[cxx_name = "reportAt"]
        unsafe fn report_at(place: *mut Instruction, is_error: bool, message: &str);
        #[cxx_name = "wantsRemarks"]
        unsafe fn wants_remarks(module: *mut Module) -> bool;
        #[cxx_name = "remarkAt"]
        unsafe fn remark_at(
            place: *mut Instruction,
            passed: bool,
            pass: &str,
            name: &str,
            message: &str,
        );

        #[cxx_name = "registerOption"]
        fn register_option(name: &'static str, help: &'static str, is_switch: bool);
        /// The next four need `name` to be an option of that kind, or none of the host's.
        #[cxx_name = "readSwitch"]
        unsafe fn read_switch(name: &str) -> bool;
        #[cxx_name = "turnOnSwitch"]
        unsafe fn turn_on_switch(name: &str);
        #[cxx_name = "readText"]
        unsafe fn read_text(name: &str) -> String;
        #[cxx_name = "readList"]
        unsafe fn read_list(name: &str) -> Vec<String>;

        #[cxx_name = "hasExactDefinition"]
        unsafe fn has_exact_definition(function: *mut Function) -> bool;
        #[cxx_name = "writesOnlyThroughArguments"]
        unsafe fn writes_only_through_arguments(call: *mut CallBase) -> bool;
        /// Equal for two calls exactly when their attributes are.
        #[cxx_name = "attributeListIdentity"]
        unsafe fn attribute_list_identity(call: *mut CallBase) -> usize;
        #[cxx_name = "funcletOf"]
        unsafe fn funclet_of(call: *mut CallBase) -> *mut Value;
        /// `pad` must be a `catchswitch`, `catchpad` or `cleanuppad`.
        #[cxx_name = "parentPad"]
        unsafe fn parent_pad(pad: *mut Instruction) -> *mut Value;
        #[cxx_name = "firstInsertionPoint"]
        unsafe fn first_insertion_point(block: *mut BasicBlock) -> *mut Instruction;
        #[cxx_name = "computeDominators"]
        unsafe fn compute_dominators(function: *mut Function) -> UniquePtr<DominatorTree>;
        #[cxx_name = "dominatesOperand"]
        unsafe fn dominates_operand(
            tree: &DominatorTree,
            user: *mut Instruction,
            index: u32,
        ) -> bool;
        #[cxx_name = "computeLoops"]
        fn compute_loops(tree: &DominatorTree) -> UniquePtr<LoopInfo>;
        #[cxx_name = "innermostHeader"]
        unsafe fn innermost_header(loops: &LoopInfo, block: *mut BasicBlock) -> *mut BasicBlock;
        /// `header` must head a loop.
        #[cxx_name = "outerHeader"]
        unsafe fn outer_header(loops: &LoopInfo, header: *mut BasicBlock) -> *mut BasicBlock;

        #[cxx_name = "splitBefore"]
        unsafe fn split_before(instruction: *mut Instruction, name: &str) -> *mut BasicBlock;
        #[cxx_name = "splitPredecessors"]
        unsafe fn split_predecessors(
            block: *mut BasicBlock,
            predecessors: &[*mut BasicBlock],
            suffix: &str,
        ) -> *mut BasicBlock;
        #[cxx_name = "removeUnreachableBlocks"]
        unsafe fn remove_unreachable_blocks(function: *mut Function);
        #[cxx_name = "invokeToCall"]
        unsafe fn invoke_to_call(invoke: *mut Instruction) -> *mut Instruction;
        #[cxx_name = "callToInvoke"]
        unsafe fn call_to_invoke(call: *mut Instruction, pad: *mut BasicBlock);
        /// Returns a copy of `call` that runs in its place when its callee equals `callee`.
        #[cxx_name = "versionCall"]
        unsafe fn version_call(call: *mut CallBase, callee: *mut Value) -> *mut CallBase;
        /// Replaces `call`, which must have a `funclet` bundle, by one without it.
        #[cxx_name = "dropFunclet"]
        unsafe fn drop_funclet(call: *mut CallBase);
        #[cxx_name = "moveBefore"]
        unsafe fn move_before(instruction: *mut Instruction, next: *mut Instruction);
        /// `region` must start with its only entry.
        #[cxx_name = "extractRegion"]
        unsafe fn extract_region(region: &[*mut BasicBlock], suffix: &str) -> *mut Function;
        #[cxx_name = "removeDeadConstantUsers"]
        unsafe fn remove_dead_constant_users(function: *mut Function);
        #[cxx_name = "eraseContents"]
        unsafe fn erase_contents(module: *mut Module);
    }
}
