//! Version 1 of the runtime's interface, which docs/portable-abi.md specifies.

use crate::analysis::effects::{CALL_IN_ASSEMBLY, Unwinds};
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

/// 0 if nothing is unwinding. Otherwise the address of the exception, or for a longjmp the address
/// of the target frame plus [`LONGJMP_TAG`].
pub(super) const UNWINDING: Global = Global { name: abi!("unwinding"), ty: Address };
pub(super) const LONGJMP_TAG: u64 = 1;
/// These three describe the longjmp in progress: the serial number of the target activation, the
/// label of the setjmp in it, and the value that this setjmp is to return.
pub(super) const JUMP_SERIAL: Global = Global { name: abi!("jump_serial"), ty: Int };
pub(super) const JUMP_LABEL: Global = Global { name: abi!("jump_label"), ty: Int };
pub(super) const JUMP_VALUE: Global = Global { name: abi!("jump_value"), ty: Int };
pub(super) const LAST_SERIAL: Global = Global { name: abi!("last_serial"), ty: Int };

/// Describes the handlers of all the frames on the stack. The low two bits are the flags below. The
/// other bits are 0, or point to the innermost handler list (see `active_handlers`), or to the name
/// of a function that was not lowered (see `barriers`).
pub(super) const ACTIVE_HANDLERS: Global = Global { name: abi!("takers"), ty: Address };
/// Some frame may catch an exception of any type.
pub(super) const CATCHES_ALL: i64 = 1;
/// Some frame has a setjmp or a handler list.
pub(super) const HAS_SETJMP_OR_LIST: i64 = 2;
/// Keeps the two flag bits free in the address of a name.
pub(super) const NAME_ALIGNMENT: u32 = 4;

/// The stack pointer on entry to the innermost running export, with flags in its low bits. The
/// export passes the next two flags to [`ENTER`].
pub(super) const ENTRY: Global = Global { name: abi!("entry"), ty: Address };
/// The export reaches the host only through imports that have an unlowered-frame barrier.
pub(super) const IS_CLOSED: i64 = 1;
/// The export has no stack frame, so [`ENTER`] may reset the stack pointer.
pub(super) const MAY_RECOVER: i64 = 2;

/// Points to the type name and the source location of the exception that is about to be created.
pub(super) const THROW_SITE: Global = Global { name: abi!("throw_site"), ty: Address };
/// Points to the place of the program's call into the C++ library, while that call runs.
pub(super) const LIBRARY_CALLER: Global = Global { name: abi!("library_caller"), ty: Address };
/// The functions that read [`THROW_SITE`]. The second argument of each is the `type_info`.
pub(super) const MAKE_EXCEPTION: [&str; 2] = [abi!("throw"), "__cxa_init_primary_exception"];

/// Cleans up if a trap ended the previous call of an export. Sets [`ENTRY`], and returns its old
/// value.
pub(super) const ENTER: Routine = Routine::new(abi!("enter"), Address, &[Address], "nounwind");
/// Returns the name in the innermost unlowered-frame barrier, or null if there is none.
pub(super) const FIND_BARRIER: Routine = Routine::new(abi!("barrier"), Pointer, &[], "nounwind");
/// Traps, and lets the next [`ENTER`] know that it did.
pub(super) const ABORT: Routine = Routine::new(abi!("abort"), Void, &[], "nounwind");
pub(super) const LONGJMP: Routine = longjmp(abi!("longjmp"));
/// The same function, under names that let the linker's `--wrap` tell them apart.
const OTHER_LONGJMPS: [Routine; 2] = [longjmp(abi!("_longjmp")), longjmp(abi!("siglongjmp"))];
/// The name of setjmp in bitcode that is to be lowered in the linker. Nothing defines it.
pub(super) const DEFERRED_SETJMP: &str = abi!("setjmp");
/// If the unwind is an exception that matches a clause in the table, clears [`UNWINDING`] and
/// returns the exception. Otherwise returns null.
pub(super) const CATCH: Routine = Routine::new(abi!("catch"), Pointer, &[Pointer], "cold");
/// Like [`CATCH`], but matches every exception.
pub(super) const CATCH_ANY: Routine = Routine::new(abi!("catch_any"), Pointer, &[], "cold");
/// Restores [`ACTIVE_HANDLERS`] to its argument when an unwind leaves a function that has handlers.
/// Stops the program if none of the remaining handlers can handle the unwind.
pub(super) const PASS_ON: Routine = Routine::new(abi!("pass_on"), Void, &[Address], "cold");
/// Given a callee's marker and name, stores the name in [`ACTIVE_HANDLERS`] if the marker is null.
/// Returns the old value of that global.
pub(super) const RAISE_BARRIER: Routine =
    Routine::new(abi!("fence"), Address, &[Pointer, Pointer], "nounwind");
/// Stops the program if the named function was entered during an unwind. That shows that its caller
/// has no checks.
pub(super) const CHECK_ENTRY: Routine =
    Routine::new(abi!("check_entry"), Void, &[Pointer], "nounwind");

/// These symbols tell `wasmlower-ld` whether all of an object's functions were lowered.
pub(super) const WHOLLY_LOWERED: &str = abi!("lowered");
pub(super) const PARTLY_LOWERED: &str = abi!("partly_lowered");
/// Begins the name of an alias that tells it the same of one function.
pub(super) const LOWERED_ALIAS: &str = ".wasmlower.lowered";
/// Tells `wasmlower-ld` that the program may have the libc that needs more than Wasm's first version.
pub(super) const BEYOND_MVP: &str = abi!("beyond_mvp");

/// The name of `__cxa_get_exception_ptr` under emcc.
const GET_EXCEPTION_POINTER: &str = abi!("get_exception_ptr");

/// Library functions, each with its replacement in the runtime. The library's own versions may not
/// have been lowered, so an unwind could not start in them.
const REPLACED: [(&str, Routine); 4] = [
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
];

const fn longjmp(name: &'static str) -> Routine {
    Routine::new(name, Void, &[Pointer, Int], "nounwind")
}

/// What takes the place of libc's function of that name. Under emcc the runtime may be an earlier
/// release's, which has only the one.
pub(super) fn longjmp_for(module: Module, name: &str) -> Routine {
    let is_it = |routine: &Routine| routine.name.strip_prefix(abi!("")) == Some(name);
    OTHER_LONGJMPS
        .into_iter()
        .find(is_it)
        .filter(|_| !module.targets_emscripten())
        .unwrap_or(LONGJMP)
}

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
        LIBRARY_CALLER,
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
    .into_iter()
    .chain(OTHER_LONGJMPS);
    routines.chain(REPLACED.map(|(_, routine)| routine)).try_for_each(|r| r.check(module))
}

/// Has the module call the runtime in place of each library function that it replaces.
pub(super) fn redirect(module: Module) {
    for (name, routine) in &REPLACED {
        let declared = module.symbol(name).and_then(Value::as_function);
        let Some(old) = declared.filter(|old| old.is_declaration()) else { continue };
        // A declaration of another type is the user's own function, unless it has no prototype.
        if old.ty() == routine.ty(module) || old.text_attribute("no-prototype").is_some() {
            old.value().replace_uses_with(routine.get(module).value());
            old.erase();
        }
    }
}

/// Emscripten defines `__cxa_get_exception_ptr` beside `__dynamic_cast`, which programs need. So ours has
/// another name there.
pub(super) fn avoid_emscriptens_names(module: Module) {
    let declaration = module.symbol("__cxa_get_exception_ptr").filter(|s| s.is_undefined());
    if let Some(declaration) = declaration.filter(|_| module.targets_emscripten()) {
        declaration.set_name(GET_EXCEPTION_POINTER);
    }
}

const STARTING: [&str; 5] =
    [abi!("longjmp"), abi!("_longjmp"), abi!("siglongjmp"), abi!("throw"), abi!("rethrow")];

pub(super) fn effects(name: &str) -> Option<Unwinds> {
    match name {
        abi!("setjmp") | abi!("abort") => Some(Unwinds::NEVER),
        CALL_IN_ASSEMBLY => Some(Unwinds::ANYHOW),
        // Each may run the terminate handler, which can itself throw or longjmp.
        _ if STARTING.contains(&name) => Some(Unwinds::ANYHOW),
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

/// Whether `function` is one of the runtime's throw and longjmp functions, which always unwind.
pub(super) fn starts_unwind(function: Function) -> bool {
    STARTING.contains(&function.name().as_str())
}

pub(super) fn is_runtime(function: Function) -> bool {
    function.name().starts_with(abi!(""))
}

/// The name of the marker of `function`: the symbol that a lowered file defines beside each
/// function that may unwind.
pub(super) fn marker_of(function: Value) -> String {
    let name = function.name();
    // `\x01` is LLVM's prefix to forbid mangling, and the other two come from the linker's
    // `--wrap`.
    let symbol = ["\x01", "__real_", "__wrap_"].iter().fold(&*name, |s, p| s.trim_start_matches(p));
    format!("{}{}", abi!("lowered."), symbol.replace('\0', ""))
}

/// The name of a symbol that fails the link if one object assumes that `function` is libc's and
/// another defines a version that may unwind. See `link_time::trust_libc`.
pub(super) fn claim_on(function: Function) -> String {
    format!("{}{}", abi!("compile_with_the_lto_config_to_replace."), function.name())
}

pub(super) fn comdat_of_runtime(part: &str) -> String {
    format!("{}{part}", abi!("runtime."))
}

/// Emits the stores of a setjmp, and returns the first.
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

// The accesses are volatile because the backend would otherwise narrow one that needs only some of
// the bits, and then fail to select an instruction for it.
impl Global {
    /// `None` if the module has no use for it.
    pub(super) fn symbol(&self, module: Module) -> Option<Value> {
        module.symbol(self.name).filter(|symbol| symbol.is_used())
    }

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
