//! Version 1 of the runtime's interface, which docs/portable-abi.md specifies.

use crate::analysis::effects::Unwinds;
use crate::diagnostic::Refusal;
use crate::unwind::runtime::CType::{self, Address, Int, Pointer, Void};
use crate::unwind::runtime::{self, Routine};
use wasmlower_ir::{Builder, Function, Instruction, Module, Value};

macro_rules! abi {
    ($name:literal) => {
        concat!("__wasmlower_portable_v1_", $name)
    };
}

const LOWERED: &str = "wasmlower-portable";

/// A Wasm global, of which each thread has its own.
pub(super) struct Global {
    name: &'static str,
    ty: CType,
}

/// 0, an exception, or the frame that a longjmp is for plus [`LONGJMP_TAG`].
pub(super) const UNWINDING: Global = Global { name: abi!("unwinding"), ty: Address };
pub(super) const LONGJMP_TAG: u64 = 1;
/// Which activation with that frame it is for, which of its setjmps is to return, and what.
pub(super) const JUMP_SERIAL: Global = Global { name: abi!("jump_serial"), ty: Int };
pub(super) const JUMP_LABEL: Global = Global { name: abi!("jump_label"), ty: Int };
pub(super) const JUMP_VALUE: Global = Global { name: abi!("jump_value"), ty: Int };
pub(super) const LAST_SERIAL: Global = Global { name: abi!("last_serial"), ty: Int };

/// The kinds of unwind that some caller may take. The other bits point to the types that a caller
/// catches, or to the name of the unlowered function that hides any further callers.
pub(super) const ACTIVE_HANDLERS: Global = Global { name: abi!("takers"), ty: Address };
pub(super) const CATCHES_ALL: i64 = 1;
pub(super) const HAS_SETJMP_OR_LIST: i64 = 2;
pub(super) const NAME_ALIGNMENT: u32 = 4;

/// The stack pointer on entry to the innermost export, with flags, of which a caller gives these.
pub(super) const ENTRY: Global = Global { name: abi!("entry"), ty: Address };
pub(super) const IS_CLOSED: i64 = 1;
pub(super) const MAY_RECOVER: i64 = 2;

/// Points to the readable type and the place of the exception that is about to be made.
pub(super) const THROW_SITE: Global = Global { name: abi!("throw_site"), ty: Address };
/// The functions that read it. The second argument of each is the type.
pub(super) const MAKE_EXCEPTION: [&str; 2] = [abi!("throw"), "__cxa_init_primary_exception"];

/// Clears away what a trap has left, and sets [`ENTRY`]. Returns what that was.
pub(super) const ENTER: Routine = Routine::new(abi!("enter"), Address, &[Address], "nounwind");
/// The name in [`ACTIVE_HANDLERS`], past any lists of handlers, or null.
pub(super) const FIND_BARRIER: Routine = Routine::new(abi!("barrier"), Pointer, &[], "nounwind");
/// Traps, and lets the next [`ENTER`] know that it did.
pub(super) const ABORT: Routine = Routine::new(abi!("abort"), Void, &[], "nounwind");
pub(super) const LONGJMP: Routine =
    Routine::new(abi!("longjmp"), Void, &[Pointer, Int], "nounwind");
/// What setjmp is called in bitcode whose lowering was put off. Nothing defines it.
pub(super) const DEFERRED_SETJMP: &str = abi!("setjmp");
/// Ends the unwind and returns it if it is an exception that meets a clause in the table.
pub(super) const CATCH: Routine = Routine::new(abi!("catch"), Pointer, &[Pointer], "cold");
/// The same for any exception.
pub(super) const CATCH_ANY: Routine = Routine::new(abi!("catch_any"), Pointer, &[], "cold");
/// Sets [`ACTIVE_HANDLERS`], and stops the program unless they include one for the unwind.
pub(super) const PASS_ON: Routine = Routine::new(abi!("pass_on"), Void, &[Address], "cold");
/// Puts the name in [`ACTIVE_HANDLERS`] if the marker is null. Returns what they were.
pub(super) const RAISE_BARRIER: Routine =
    Routine::new(abi!("fence"), Address, &[Pointer, Pointer], "nounwind");
/// Stops the program if it is unwinding, in which case nothing may call the named function.
pub(super) const CHECK_ENTRY: Routine =
    Routine::new(abi!("check_entry"), Void, &[Pointer], "nounwind");

/// Library functions that the runtime's take the place of, as they may not have been lowered.
const REPLACED: [(&str, Routine); 6] = [
    ("__cxa_throw", stand_in(abi!("throw"), Void, &[Pointer, Pointer, Pointer])),
    ("__cxa_rethrow", stand_in(abi!("rethrow"), Void, &[])),
    (
        "_ZSt17rethrow_exceptionSt13exception_ptr",
        stand_in(abi!("rethrow_exception"), Void, &[Pointer]),
    ),
    (
        "_ZNKSt16nested_exception14rethrow_nestedEv",
        stand_in(abi!("rethrow_nested"), Void, &[Pointer]),
    ),
    ("qsort", stand_in(abi!("qsort"), Void, &[Pointer, Address, Address, Pointer])),
    ("bsearch", stand_in(abi!("bsearch"), Pointer, &[Pointer, Pointer, Address, Address, Pointer])),
];

const fn stand_in(name: &'static str, result: CType, parameters: &'static [CType]) -> Routine {
    Routine::new(name, result, parameters, "nobuiltin")
}

pub(super) fn check(module: Module) -> Result<(), Refusal> {
    for global in [
        UNWINDING,
        JUMP_SERIAL,
        JUMP_LABEL,
        JUMP_VALUE,
        LAST_SERIAL,
        ACTIVE_HANDLERS,
        ENTRY,
        THROW_SITE,
    ] {
        runtime::check(module, global.name, global.ty.in_module(module))?;
    }
    let routines = [
        LONGJMP,
        CATCH,
        CATCH_ANY,
        PASS_ON,
        RAISE_BARRIER,
        CHECK_ENTRY,
        ENTER,
        FIND_BARRIER,
        ABORT,
    ]
    .into_iter();
    routines.chain(REPLACED.map(|(_, routine)| routine)).try_for_each(|r| r.check(module))
}

/// Has the module call the runtime in place of each library function that it replaces.
pub(super) fn redirect(module: Module) {
    for (name, routine) in &REPLACED {
        let declared = module.symbol(name).and_then(Value::as_function);
        let Some(old) = declared.filter(|old| old.is_declaration()) else { continue };
        // One of another type is the user's own, unless its type was left out.
        if old.ty() == routine.ty(module) || old.text_attribute("no-prototype").is_some() {
            old.value().replace_uses_with(routine.get(module).value());
            old.erase();
        }
    }
}

pub(super) fn effects(name: &str) -> Option<Unwinds> {
    match name {
        abi!("setjmp") | abi!("abort") => Some(Unwinds::NEVER),
        // Each may run the terminate handler, which can leave in either way.
        abi!("longjmp") | abi!("throw") | abi!("rethrow") => Some(Unwinds::ANYHOW),
        _ => None,
    }
}

/// Whether `function` has its checks already, from this run of the pass or an earlier one.
pub(super) fn is_lowered(function: Function) -> bool {
    function.text_attribute(LOWERED).is_some()
}

pub(super) fn mark_lowered(function: Function) {
    function.set_text_attribute(LOWERED, "");
}

/// Whether it is one of the runtime's that never return, except by unwinding.
pub(super) fn starts_unwind(function: Function) -> bool {
    matches!(function.name().as_str(), abi!("longjmp") | abi!("throw") | abi!("rethrow"))
}

pub(super) fn is_runtime(function: Function) -> bool {
    function.name().starts_with(abi!(""))
}

/// The symbol that a lowered file defines beside each function that may unwind.
pub(super) fn marker_of(function: Value) -> String {
    let name = function.name();
    // The first is LLVM's way to forbid mangling, and the others are the linker's for `--wrap`.
    let symbol = ["\x01", "__real_", "__wrap_"].iter().fold(&*name, |s, p| s.trim_start_matches(p));
    format!("{}{}", abi!("lowered."), symbol.replace('\0', ""))
}

/// The symbol that makes a link fail if one object takes `function` for libc's and another defines it.
pub(super) fn claim_on(function: Function) -> String {
    format!("{}{}", abi!("compile_with_the_lto_config_to_replace."), function.name())
}

/// Returns the first instruction that it made.
pub(super) fn fill_jmp_buf(
    builder: &Builder,
    buffer: Value,
    frame: Value,
    label: Value,
    serial: Value,
) -> Instruction {
    let first = builder.store(frame, buffer);
    let numbers = second_word(builder, buffer);
    builder.store(label, numbers);
    builder.store(serial, builder.offset(numbers, builder.module().size_of(label.ty())));
    first
}

/// The type id of the clause that [`CATCH`] chose.
pub(super) fn selector_of(builder: &Builder, exception: Value) -> Value {
    builder.load(builder.module().int(32), second_word(builder, exception), "selector")
}

fn second_word(builder: &Builder, structure: Value) -> Value {
    let module = builder.module();
    builder.offset(structure, module.size_of(module.address_int()))
}

// Volatile, as the backend would narrow an access that needs only some of the bits, and then fail
// to select an instruction for it.
impl Global {
    pub(super) fn get(&self, builder: &Builder) -> Value {
        let module = builder.module();
        let ty = self.ty.in_module(module);
        let name = self.name.trim_start_matches(abi!(""));
        builder.load_volatile(ty, module.wasm_global(self.name, ty), name)
    }

    pub(super) fn set(&self, builder: &Builder, value: Value) {
        let module = builder.module();
        let ty = self.ty.in_module(module);
        builder.store_volatile(builder.cast(value, ty), module.wasm_global(self.name, ty));
    }
}
