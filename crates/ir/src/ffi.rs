//! The bridge to `cpp-shim/ir/`: declarations only.
//!
//! Every pointer must name a live object of its type. A returned pointer is null for "none".

pub use bridge::*;

#[allow(clippy::missing_safety_doc, unreachable_pub)]
#[cxx::bridge(namespace = "wasmlower")]
mod bridge {
    /// A debug record. `ir::debug::Record` explains the fields.
    struct RawRecord {
        handle: usize,
        next: *mut Instruction,
        /// A `compat::RecordKind`.
        kind: u8,
        variable: *mut Metadata,
        location: *mut Metadata,
        operands: Vec<RawOperand>,
        expression: Vec<u64>,
        address: *mut Value,
        address_expression: Vec<u64>,
        stores: Vec<RawOperand>,
    }

    /// Which records to read. Reading a record costs far more than skipping it.
    enum Selection {
        All,
        /// Those of the variables that the function itself declares.
        NotInlined,
        DeclaredValues,
        /// Those with several operands, of which the first is an integer constant.
        ConstantFirst,
    }

    struct RawOperand {
        value: *mut Value,
    }

    #[namespace = "llvm"]
    unsafe extern "C++" {
        type BasicBlock;
        type CallBase;
        type DominatorTree;
        type Function;
        type Instruction;
        type LoopInfo;
        type Metadata;
        type Module;
        type Type;
        type Value;
    }

    unsafe extern "C++" {
        include!("ir/shim.h");

        #[cxx_name = "recordsIn"]
        unsafe fn records_in(function: *mut Function, which: Selection) -> Vec<RawRecord>;
        /// Reads a call with three arguments as a record. An argument of the wrong kind is left
        /// out, and the handle is 0 if the expression is of the wrong kind.
        #[cxx_name = "readMarker"]
        unsafe fn read_marker(call: *mut CallBase) -> RawRecord;
        /// `record` must be a value or a declare, and have an operand.
        #[cxx_name = "insertRecord"]
        unsafe fn insert_record(record: &RawRecord, next: *mut Instruction);
        /// Whether the function of `near` has this record. The handle is only compared.
        #[cxx_name = "hasRecord"]
        unsafe fn has_record(near: *mut Instruction, handle: usize) -> bool;
        #[cxx_name = "eraseRecord"]
        unsafe fn erase_record(handle: usize);
        /// Gives the function's debug info, if it has any, the function's name.
        #[cxx_name = "renameSubprogram"]
        unsafe fn rename_subprogram(function: *mut Function);
        /// How many of `words`, which must not be empty, make up the first DWARF operation.
        #[cxx_name = "operationLength"]
        unsafe fn operation_length(words: &[u64]) -> usize;

        /// The name of a variable, a type, a field or a subprogram.
        #[cxx_name = "debugName"]
        unsafe fn debug_name(node: *mut Metadata) -> String;
        /// 0 if its size is unknown.
        #[cxx_name = "variableBits"]
        unsafe fn variable_bits(variable: *mut Metadata) -> u64;
        #[cxx_name = "variableEncoding"]
        unsafe fn variable_encoding(variable: *mut Metadata) -> u32;
        #[cxx_name = "isParameter"]
        unsafe fn is_parameter(variable: *mut Metadata) -> bool;
        /// Null for a subprogram.
        #[cxx_name = "parentScope"]
        unsafe fn parent_scope(scope: *mut Metadata) -> *mut Metadata;
        /// Replaces a parameter in its subprogram by a local variable that is otherwise the same.
        #[cxx_name = "asLocal"]
        unsafe fn as_local(variable: *mut Metadata) -> *mut Metadata;
        /// The type of a variable or a field, or the one from which a type is derived, or null.
        #[cxx_name = "typeOf"]
        unsafe fn type_of(node: *mut Metadata) -> *mut Metadata;
        /// Does nothing where `type_of` is null.
        #[cxx_name = "setTypeOf"]
        unsafe fn set_type_of(node: *mut Metadata, ty: *mut Metadata);
        /// Does nothing for a type or a field that has no name.
        #[cxx_name = "setTypeName"]
        unsafe fn set_type_name(node: *mut Metadata, name: &str);
        /// The addresses of a class's members, or of the types in a subprogram's signature.
        #[cxx_name = "elementsOf"]
        unsafe fn elements_of(node: *mut Metadata) -> Vec<usize>;
        /// Null unless the function's metadata of that kind is a type.
        #[cxx_name = "attachedType"]
        unsafe fn attached_type(function: *mut Function, kind: u32) -> *mut Metadata;
        /// Their addresses. `function` must have a subprogram.
        #[cxx_name = "retainedVariables"]
        unsafe fn retained_variables(function: *mut Function) -> Vec<usize>;
        #[cxx_name = "retainVariable"]
        unsafe fn retain_variable(function: *mut Function, variable: *mut Metadata);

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

        /// Adds to a counter that `-stats` prints.
        #[cxx_name = "addToStatistic"]
        fn add_to_statistic(pass: &str, name: &str, description: &str, amount: u64);
        #[cxx_name = "isBisecting"]
        unsafe fn is_bisecting(module: *mut Module) -> bool;
        /// Must be called only while bisecting.
        #[cxx_name = "mayRunStep"]
        unsafe fn may_run_step(module: *mut Module, step: &str, subject: &str) -> bool;

        /// The value's serial number, which it gets now if it has none.
        #[cxx_name = "assignSerial"]
        unsafe fn assign_serial(value: *mut Value) -> u64;
        /// 0 if no live value at this address has one.
        #[cxx_name = "findSerial"]
        unsafe fn find_serial(address: *mut Value) -> u64;
        #[cxx_name = "forgetSerials"]
        fn forget_serials();

        #[cxx_name = "opcodeNumber"]
        unsafe fn opcode_number(instruction: *mut Instruction) -> u32;
        /// How IR text spells each opcode, by its number.
        #[cxx_name = "opcodeMnemonics"]
        fn opcode_mnemonics() -> Vec<String>;
        #[cxx_name = "isFlagAttribute"]
        fn is_flag_attribute(kind: u32) -> bool;
        /// Whether the loader may bind its name to another body.
        #[cxx_name = "isScalable"]
        unsafe fn is_scalable(ty: *mut Type) -> bool;
        #[cxx_name = "namesItsComdat"]
        unsafe fn names_its_comdat(global: *mut Value) -> bool;
        #[cxx_name = "makePreemptible"]
        unsafe fn make_preemptible(global: *mut Value);
        #[cxx_name = "isPreemptible"]
        unsafe fn is_preemptible(function: *mut Function) -> bool;
        #[cxx_name = "hasExactDefinition"]
        unsafe fn has_exact_definition(function: *mut Function) -> bool;
        #[cxx_name = "writesOnlyThroughArguments"]
        unsafe fn writes_only_through_arguments(call_or_function: *mut Value) -> bool;
        /// The bit of the `memory` attribute that allows writing, or else reading, of
        /// `inaccessiblemem`.
        #[cxx_name = "hiddenStateEffects"]
        fn hidden_state_effects(writes: bool) -> u64;
        #[cxx_name = "underlyingObject"]
        unsafe fn underlying_object(pointer: *mut Value) -> *mut Value;
        #[cxx_name = "stripOffsets"]
        unsafe fn strip_offsets(
            module: *mut Module,
            pointer: *mut Value,
            offset: &mut i64,
        ) -> *mut Value;
        /// Equal for two calls exactly when their attributes are.
        #[cxx_name = "attributeListIdentity"]
        unsafe fn attribute_list_identity(call: *mut CallBase) -> usize;
        #[cxx_name = "caseValues"]
        unsafe fn case_values(switch_instruction: *mut Instruction) -> Vec<RawOperand>;
        /// In bytes, where the result of an `extractvalue` lies in its operand.
        #[cxx_name = "extractedOffset"]
        unsafe fn extracted_offset(extraction: *mut Instruction) -> u64;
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
        unsafe fn dominates(
            tree: &DominatorTree,
            definition: *mut Instruction,
            place: *mut Instruction,
        ) -> bool;
        /// Null for the entry, and for a block that nothing reaches.
        #[cxx_name = "immediateDominator"]
        unsafe fn immediate_dominator(
            tree: &DominatorTree,
            block: *mut BasicBlock,
        ) -> *mut BasicBlock;
        /// For each block, its frequency and then that of each edge out of it.
        #[cxx_name = "blockFrequencies"]
        unsafe fn block_frequencies(function: *mut Function) -> Vec<f64>;
        #[cxx_name = "partlyUsedIntegers"]
        unsafe fn partly_used_integers(function: *mut Function) -> Vec<RawOperand>;
        #[cxx_name = "returnsNewObject"]
        unsafe fn returns_new_object(instruction: *mut Instruction) -> bool;
        /// Also true for a pointer that has more than `most_uses` uses.
        #[cxx_name = "mayBeCaptured"]
        unsafe fn may_be_captured(pointer: *mut Instruction, most_uses: u32) -> bool;
        #[cxx_name = "mayBeCapturedBefore"]
        unsafe fn may_be_captured_before(
            tree: &DominatorTree,
            pointer: *mut Value,
            place: *mut Instruction,
        ) -> bool;
        #[cxx_name = "computeLoops"]
        fn compute_loops(tree: &DominatorTree) -> UniquePtr<LoopInfo>;
        #[cxx_name = "innermostHeader"]
        unsafe fn innermost_header(loops: &LoopInfo, block: *mut BasicBlock) -> *mut BasicBlock;
        #[cxx_name = "outerHeader"]
        unsafe fn outer_header(loops: &LoopInfo, header: *mut BasicBlock) -> *mut BasicBlock;

        #[cxx_name = "setModuleNote"]
        unsafe fn set_module_note(module: *mut Module, name: &str, is_set: bool);
        #[cxx_name = "moduleAssembly"]
        unsafe fn module_assembly(module: *mut Module) -> String;
        #[cxx_name = "aliasedObject"]
        unsafe fn aliased_object(alias: *mut Value) -> *mut Value;
        #[cxx_name = "constantContents"]
        unsafe fn constant_contents(value: *mut Value) -> *mut Value;
        #[cxx_name = "isInterposable"]
        unsafe fn is_interposable(function: *mut Function) -> bool;
        #[cxx_name = "isLibraryFunction"]
        unsafe fn is_library_function(function: *mut Function) -> bool;
        /// The demangled name, without a function's parameters.
        #[cxx_name = "sourceName"]
        fn source_name(symbol: &str) -> String;
        #[cxx_name = "expandConstantUsers"]
        unsafe fn expand_constant_users(global: *mut Value);
        #[cxx_name = "appendToCompilerUsed"]
        unsafe fn append_to_compiler_used(module: *mut Module, globals: &[*mut Value]);
        /// Takes a variable off the `used` lists, and erases it if nothing else uses it.
        #[cxx_name = "eraseVariable"]
        unsafe fn erase_variable(variable: *mut Value);

        /// Does nothing unless the block has one predecessor, and is that block's only successor.
        #[cxx_name = "mergeIntoPredecessor"]
        unsafe fn merge_into_predecessor(block: *mut BasicBlock);
        #[cxx_name = "splitBefore"]
        unsafe fn split_before(instruction: *mut Instruction, name: &str) -> *mut BasicBlock;
        #[cxx_name = "splitPredecessors"]
        unsafe fn split_predecessors(
            block: *mut BasicBlock,
            predecessors: &[*mut BasicBlock],
            suffix: &str,
        ) -> *mut BasicBlock;
        /// Returns whether it removed any block.
        #[cxx_name = "removeUnreachableBlocks"]
        unsafe fn remove_unreachable_blocks(function: *mut Function) -> bool;
        #[cxx_name = "replaceWithReaching"]
        unsafe fn replace_with_reaching(old: &[*mut Value], definitions: &[*mut Value]);
        #[cxx_name = "invokeToCall"]
        unsafe fn invoke_to_call(invoke: *mut Instruction) -> *mut Instruction;
        #[cxx_name = "callBeforeInvoke"]
        unsafe fn call_before_invoke(invoke: *mut Instruction) -> *mut Instruction;
        #[cxx_name = "callToInvoke"]
        unsafe fn call_to_invoke(call: *mut Instruction, pad: *mut BasicBlock);
        /// Returns a copy of `call` that runs in its place when its callee equals `callee`.
        #[cxx_name = "versionCall"]
        unsafe fn version_call(call: *mut CallBase, callee: *mut Value) -> *mut CallBase;
        /// Replaces `call`, which must have a `funclet` bundle, by one without it.
        #[cxx_name = "dropFunclet"]
        unsafe fn drop_funclet(call: *mut CallBase);
        #[cxx_name = "salvageRecords"]
        unsafe fn salvage_records(instruction: *mut Instruction);
        #[cxx_name = "moveBefore"]
        unsafe fn move_before(instruction: *mut Instruction, next: *mut Instruction);
        /// `region` must start with its only entry.
        #[cxx_name = "extractRegion"]
        unsafe fn extract_region(
            region: &[*mut BasicBlock],
            suffix: &str,
            in_structure: bool,
        ) -> *mut Function;
        #[cxx_name = "removeDeadConstantUsers"]
        unsafe fn remove_dead_constant_users(function: *mut Function);
        #[cxx_name = "eraseContents"]
        unsafe fn erase_contents(module: *mut Module);
    }
}
