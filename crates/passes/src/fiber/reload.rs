//! The `reload` strategy: computes each thread-local address in a way that LLVM cannot reuse after
//! a call that may suspend.
//!
//! A *reload* replaces a call of `llvm.threadlocal.address` or `llvm.thread.pointer`. Its
//! attributes say that it reads `inaccessiblemem`, which any opaque call may write (see
//! `constants`). So LLVM can still merge two reloads with no such call between them, and hoist one
//! out of a loop that has no such call.
//!
//! The backend ignores those attributes, so a reload must be opaque to it too. It is either
//! volatile inline assembly that reads the thread pointer, or a call of an *accessor*, a `noinline`
//! function that returns the address.
//!
//! In a shared library, each thread may have a variable at another distance from its thread
//! pointer. On x86-64 the assembly then asks the variable's *TLS descriptor*, a function of the
//! loader's that preserves the registers, and that usually just returns a constant.

use std::collections::HashMap;

use super::config::{Config, Strategy};
use super::thread;
use crate::analysis::funclets;
use crate::diagnostic::{Reporter, Statistic};
use wasmlower_ir::{Builder, Call, Function, Module, Type, Value};

const RELOADS: Statistic = Statistic {
    name: "NumReloads",
    description: "Number of thread-local addresses computed again after a call",
};

/// LLVM's numbers for the small and medium code models.
const ORDINARY_CODE_MODELS: [u64; 2] = [1, 3];

/// The attribute by which `share` recognises a reload later in the pipeline.
const TAG: &str = "wasmlower-reload";

/// A target's assembly for the initial-exec TLS model. The thread pointer and the offset are
/// separate, so that the addressing mode of a load or a store can add them.
struct Target {
    architecture: &'static str,
    thread_pointer: &'static str,
    /// Loads the variable's offset, which is the same on every thread. The linker turns it into a
    /// constant where it can.
    offset: &'static str,
    offset_constraints: &'static str,
    /// Computes the whole address through the TLS descriptor.
    by_descriptor: Option<&'static str>,
}

static TARGETS: [Target; 2] = [
    Target {
        architecture: "x86_64-",
        thread_pointer: "movq %fs:0, $0",
        offset: "movq ${1:p}@GOTTPOFF(%rip), $0",
        offset_constraints: "=r,^Ws",
        by_descriptor: Some(
            "leaq ${1:p}@TLSDESC(%rip), %rax\n\tcall *${1:p}@TLSCALL(%rax)\n\taddq %fs:0, %rax",
        ),
    },
    Target {
        architecture: "aarch64-",
        thread_pointer: "mrs $0, TPIDR_EL0",
        offset: "adrp $0, :gottprel:$1\n\tldr $0, [$0, :gottprel_lo12:$1]",
        offset_constraints: "=r,S",
        by_descriptor: None,
    },
];

/// A [`Target`]'s assembly, adapted to the syntax that the compiler emits.
struct Sequence {
    thread_pointer: String,
    offset: String,
    offset_constraints: &'static str,
    by_descriptor: Option<String>,
}

impl Sequence {
    fn new(target: &Target, is_intel: bool) -> Self {
        // An external assembler gets our text unchanged, in the middle of the compiler's output, so
        // the text must switch to AT&T syntax and back.
        let spell = |text: &str| {
            if is_intel {
                format!(".att_syntax\n\t{text}\n\t.intel_syntax noprefix")
            } else {
                text.to_owned()
            }
        };
        Self {
            thread_pointer: spell(target.thread_pointer),
            offset: spell(target.offset),
            offset_constraints: target.offset_constraints,
            by_descriptor: target.by_descriptor.map(spell),
        }
    }

    fn thread_pointer(&self, builder: &Builder, ty: Type) -> Value {
        let call = builder.volatile_asm(ty, &self.thread_pointer, "=r", &[]);
        call.only_read_hidden_state();
        tagged(call)
    }

    fn address(&self, builder: &Builder, variable: Value) -> Value {
        let word = builder.module().int(64);
        let offset = builder.asm(word, &self.offset, self.offset_constraints, &[variable]);
        offset.make_const();
        builder.displace(self.thread_pointer(builder, variable.ty()), offset.value())
    }
}

fn ask_descriptor(builder: &Builder, text: &str, variable: Value) -> Value {
    // Before glibc 2.40, a descriptor that has to allocate does not preserve these registers.
    let vectors = (0..32).map(|number| format!(",~{{xmm{number}}}"));
    let clobbers: String = vectors.chain((0..8).map(|number| format!(",~{{k{number}}}"))).collect();
    let call = builder.asm(
        variable.ty(),
        text,
        &format!("={{rax}},^Ws,~{{flags}}{clobbers}"),
        &[variable],
    );
    call.allow_asm_to_call();
    call.only_read_hidden_state();
    tagged(call)
}

pub(super) struct Reloader {
    /// `None` if every address goes through an accessor.
    sequence: Option<Sequence>,
    is_shared_library: bool,
    /// The accessors made so far, keyed by their variable or by the `llvm.thread.pointer`
    /// intrinsic.
    accessors: HashMap<Value, Function>,
}

impl Reloader {
    pub(super) fn new(module: Module, config: &Config) -> Self {
        let triple = module.triple();
        let has_plain_tls = triple.contains("-linux")
            && !["android", "ohos", "x32", "ilp32"].iter().any(|word| triple.contains(word))
            && module.flag("Code Model").is_none_or(|model| ORDINARY_CODE_MODELS.contains(&model));
        let target = TARGETS.iter().find(|target| triple.starts_with(target.architecture));
        let is_set = |flag: &str| module.flag(flag).is_some_and(|level| level != 0);
        Self {
            sequence: target
                .filter(|_| has_plain_tls && config.strategy == Strategy::Reload)
                .map(|target| Sequence::new(target, config.has_intel_syntax)),
            is_shared_library: is_set("PIC Level") && !is_set("PIE Level"),
            accessors: HashMap::new(),
        }
    }

    pub(super) fn run(&mut self, function: Function, reporter: &Reporter) {
        let reads: Vec<Call> =
            function.calls().filter(|call| thread::is_plain_read(call.instruction())).collect();
        if let Some(first) = reads.first() {
            reporter.passed(first.instruction(), "Reloaded", || {
                format!("{} thread-local address(es) are computed again after a call", reads.len())
            });
        }
        reporter.count(&RELOADS, reads.len());
        // `-mtp=` moves the thread pointer to another register.
        let features = function.text_attribute("target-features").unwrap_or_default();
        let is_inline = !features.contains("+tpidr");
        // A descriptor is called through a pointer, and an old one may change registers that these add.
        let may_ask =
            !["+retpoline", "+lvi", "+egpr", "+amx"].iter().any(|name| features.contains(name));
        let funclets = funclets::of_blocks(function);
        for read in reads {
            let builder = Builder::before(read.instruction());
            let variable = thread::variable_of(read);
            let address = match (self.sequence.as_ref().filter(|_| is_inline), variable) {
                (Some(sequence), None) => sequence.thread_pointer(&builder, read.value().ty()),
                (Some(sequence), Some(variable)) if self.has_fixed_offset(variable) => {
                    sequence.address(&builder, variable)
                }
                (Some(Sequence { by_descriptor: Some(text), .. }), Some(variable))
                    if may_ask && !variable.may_be_absent() =>
                {
                    ask_descriptor(&builder, text, variable)
                }
                _ => {
                    let builder = builder.within(funclets.get(&read.block()).copied());
                    tagged(builder.call(self.accessor(read), &[]))
                }
            };
            read.instruction().replace_with(address);
        }
    }

    /// Whether every thread has the variable at the same distance from its thread pointer.
    fn has_fixed_offset(&self, variable: Value) -> bool {
        (!self.is_shared_library || variable.has_static_tls_model()) && !variable.may_be_absent()
    }

    fn accessor(&mut self, read: Call) -> Function {
        let subject = thread::variable_of(read).unwrap_or(read.callee());
        *self.accessors.entry(subject).or_insert_with(|| {
            let (user, ty) = (read.instruction().function(), read.value().ty());
            let accessor = user.add_helper("wasmlower.thread_local", ty.function(&[], false));
            accessor.only_read_hidden_state();
            thread::seal(accessor);
            let builder = Builder::at_end(accessor.append_block(""));
            let address = builder.call_as(read.function_type(), read.callee(), &read.arguments());
            builder.ret(Some(pin(&builder, address.value())));
            accessor
        })
    }
}

fn tagged(reload: Call) -> Value {
    reload.add_tag(TAG);
    reload.value()
}

/// Equal for two reloads if they compute the same address.
pub(super) type Subject = (Value, Option<Value>);

pub(super) fn subject_of(reload: Call) -> Subject {
    (reload.callee(), reload.arguments().pop())
}

pub(super) fn is_reload(call: Call) -> bool {
    call.has_tag(TAG)
}

/// Passes `address` through empty volatile assembly, which fixes where it is computed. LLVM can
/// then neither reuse the result across a call nor delay its computation.
pub(super) fn pin(builder: &Builder, address: Value) -> Value {
    let call = builder.volatile_asm(address.ty(), "", "=r,0", &[address]);
    call.only_read_hidden_state();
    call.value()
}
