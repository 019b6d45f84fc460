//! The instructions whose result depends on which thread runs them.

use std::collections::{HashMap, HashSet};

use wasmlower_ir::{Call, Function, Instruction, Module, Opcode, Value};

const ADDRESS: &str = "llvm.threadlocal.address";
const THREAD_POINTER: &str = "llvm.thread.pointer";
/// The words in inline assembly that name or read the thread pointer's register: on x86, on Arm, on
/// RISC-V and LoongArch, on MIPS and on SystemZ.
const THREAD_REGISTERS: [&str; 9] =
    ["fs", "gs", "rdfsbase", "rdgsbase", "c13", "__aeabi_read_tp", "tp", "rdhwr", "ear"];
/// The prefix of AArch64's thread pointer registers.
const THREAD_REGISTER_PREFIX: &str = "tpidr";
/// The attribute of a *sealed* function: one whose ordinary thread-local accesses are safe as long
/// as it is not inlined. See [`seal`].
const SEALED: &str = "wasmlower-fiber-sealed";

/// An instruction that depends on the thread, and its *subject*: the thread-local, function or
/// inline assembly through which it does so.
pub(super) type ThreadUse = (Instruction, Value);

/// The *sources* of a module: the instructions that depend on the thread, each with its subject.
/// Thread-local accesses in sealed functions are left out, because they are already safe.
pub(super) struct Sources {
    named: HashMap<Instruction, Value>,
    /// The functions that use a thread-local or the thread pointer's intrinsic.
    to_rewrite: HashSet<Function>,
}

impl Sources {
    pub(super) fn find(module: Module) -> Self {
        let mut named: HashMap<Instruction, Value> = HashMap::new();
        for variable in module.thread_locals() {
            let users = variable.instruction_users().into_iter();
            named.extend(users.filter(|&user| !is_asm(user)).map(|user| (user, variable)));
        }
        for callee in module.functions().filter(|f| f.name().starts_with(THREAD_POINTER)) {
            named.extend(callee.call_sites().map(|call| (call.instruction(), callee.value())));
        }
        named.retain(|source, _| source.function().text_attribute(SEALED).is_none());
        let to_rewrite = named.keys().map(|source| source.function()).collect();

        for callee in module.functions().filter(|&function| is_thread_constant(function)) {
            named.extend(callee.call_sites().map(|call| (call.instruction(), callee.value())));
        }
        let assembly = module
            .definitions()
            .flat_map(Function::calls)
            .filter(|&call| is_movable_asm(call) && names_register(call));
        named.extend(assembly.map(|call| (call.instruction(), call.callee())));
        Self { named, to_rewrite }
    }

    pub(super) fn named_by(&self, instruction: Instruction) -> Option<Value> {
        self.named.get(&instruction).copied()
    }

    /// In module order.
    pub(super) fn list(&self, module: Module) -> Vec<ThreadUse> {
        let functions: HashSet<Function> = self.named.keys().map(|i| i.function()).collect();
        let functions = module.definitions().filter(|function| functions.contains(function));
        let instructions = functions.flat_map(Function::instructions);
        instructions.filter_map(|source| Some((source, self.named_by(source)?))).collect()
    }

    pub(super) fn functions_to_rewrite(&self, module: Module) -> Vec<Function> {
        module.definitions().filter(|function| self.to_rewrite.contains(function)).collect()
    }
}

/// Whether `function` is assumed to return a property of the thread, as `pthread_self` does. A
/// `const` function without parameters has nothing else to depend on.
fn is_thread_constant(function: Function) -> bool {
    function.is_declaration()
        && !function.is_intrinsic()
        && function.is_const()
        && function.ty().parameters().is_empty()
}

/// Whether this is assembly that may read the thread pointer, and that LLVM is free to move.
///
/// Assembly without inputs can only be reading the machine's state, whatever it calls the register,
/// and even if it has no text and binds its result to one.
pub(super) fn is_loose_asm(call: Call) -> bool {
    is_movable_asm(call) && (call.arguments().is_empty() || names_register(call))
}

fn is_movable_asm(call: Call) -> bool {
    call.callee().is_inline_asm() && !call.callee().is_volatile_asm()
}

fn names_register(call: Call) -> bool {
    let text = call.callee().asm_text().unwrap_or_default().to_lowercase();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.any(|word| THREAD_REGISTERS.contains(&word) || word.starts_with(THREAD_REGISTER_PREFIX))
}

/// Describes a subject for a diagnostic.
pub(super) fn describe(subject: Value) -> String {
    if subject.is_thread_local() {
        format!("thread-local `{}`", subject.source_name())
    } else if subject.is_inline_asm() || subject.name().starts_with(THREAD_POINTER) {
        "the thread pointer".to_owned()
    } else {
        format!("what `{}` returns", subject.source_name())
    }
}

/// Whether `instruction` is inline assembly. A thread-local operand of assembly, including ours,
/// stands for the symbol and must not be replaced by an address.
pub(super) fn is_asm(instruction: Instruction) -> bool {
    instruction.as_call().is_some_and(|call| call.callee().is_inline_asm())
}

/// The variable whose address `call` computes, if it does that.
pub(super) fn variable_of(call: Call) -> Option<Value> {
    call.is_intrinsic(ADDRESS).then(|| call.arguments()[0])
}

/// Whether this is a call of `llvm.threadlocal.address` or `llvm.thread.pointer`.
pub(super) fn is_plain_read(instruction: Instruction) -> bool {
    let is_one = |call: Call| call.is_intrinsic(ADDRESS) || call.is_intrinsic(THREAD_POINTER);
    instruction.as_call().is_some_and(is_one)
}

/// Whether the result is the address in operand 0, with an offset added or cast to another type.
pub(super) fn is_offset(instruction: Instruction) -> bool {
    use Opcode::{AddrSpaceCast, BitCast, GetElementPtr};
    matches!(instruction.opcode(), GetElementPtr | BitCast | AddrSpaceCast)
}

/// Whether `user` only reads or writes memory through this operand, and does not capture the
/// pointer.
pub(super) fn is_dereference(user: Instruction, operand: u32) -> bool {
    match user.opcode() {
        Opcode::Load | Opcode::AtomicRmw | Opcode::AtomicCmpXchg => operand == 0,
        Opcode::Store => operand == 1,
        _ => user.as_call().is_some_and(|call| call.is_intrinsic("llvm.mem")),
    }
}

/// Keeps LLVM from merging the thread-local addresses in `function` with those of a caller, or with
/// those of another call of `function`.
pub(super) fn seal(function: Function) {
    function.forbid_inlining();
    // LLVM would turn tail recursion into a loop, and hoist the address out of it.
    function.set_text_attribute("disable-tail-calls", "true");
    function.set_text_attribute(SEALED, "");
}
