//! Makes sure that the backend compiles the catches that we add for longjmp.
//!
//! Without `-wasm-enable-eh`, the backend silently turns every invoke into a call, and a longjmp
//! then misses its setjmp. If the backend runs in the same process as this pass, the plugin sets
//! that flag. For any other case we add a [`Sentinel`], which turns a lost catch into a compile
//! error.

use crate::diagnostic::Refusal;
use crate::unwind::config::Config;
use crate::unwind::frame::Frame;
use crate::unwind::plan::FunctionPlan;
use crate::unwind::reentry::demote_phis;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Opcode};

const SENTINEL: &str = "wasmlower.keep_catch";
const PERSONALITY: &str = "__gxx_wasm_personality_v0";
const FEATURE: &str = "+exception-handling";

pub(super) fn check(plan: &FunctionPlan, config: &Config) -> Result<(), Refusal> {
    if !config.precedes_lto(plan.function.module()) {
        return Ok(());
    }
    // Other files mark functions that may longjmp as `nounwind`, so link-time optimisation would
    // delete the catch.
    Err(Refusal::new(
        "Wasm setjmp cannot be lowered before link-time optimisation, which would delete its catch",
        "compile this file with -fno-lto, or with -mllvm -wasmlower-unwind=link and link with \
         -Wl,-mllvm,-load=libwasmlower.so",
    )
    .at(plan.first_place()))
}

/// Gives `function` the personality and the target feature that a Wasm catch needs.
pub(super) fn prepare(function: Function) {
    let module = function.module();
    if function.personality().is_none_or(|personality| personality.name() != PERSONALITY) {
        let declare = || module.add_function(PERSONALITY, module.int(32).function(&[], true));
        function.set_personality(module.symbol(PERSONALITY).unwrap_or_else(|| declare().value()));
    }
    match function.text_attribute("target-features") {
        // Features on a function replace those on llc's command line.
        None => {}
        Some(features) if features.split(',').any(|feature| feature == FEATURE) => {}
        Some(features) => {
            function.set_text_attribute("target-features", &format!("{features},{FEATURE}"));
        }
    }
}

/// Works around a bug in the backend. It moves the phis of each `catchswitch` to memory, but stores
/// poison where one such phi is an operand of another. In that case we move them to memory first.
pub(super) fn demote_chained_phis(function: Function) {
    let pads: Vec<Block> = function.pads().map(Instruction::block).collect();
    let is_switch = |block: Block| block.terminator().opcode() == Opcode::CatchSwitch;
    let mut operands = pads
        .iter()
        .filter(|&&pad| is_switch(pad))
        .flat_map(|pad| pad.phis())
        .flat_map(Instruction::incoming);
    let is_chained =
        operands.any(|(value, _)| value.as_instruction().is_some_and(|phi| is_switch(phi.block())));
    if is_chained {
        demote_phis(&pads, &mut Frame::new(function, "handler.values"));
    }
}

pub(super) fn has_our_catch(function: Function) -> bool {
    function.calls().filter_map(Call::called_function).any(is_sentinel)
}

pub(super) fn is_sentinel(function: Function) -> bool {
    function.name().starts_with(SENTINEL)
}

/// An empty function that we invoke, and that is marked `dontcall-error`. LLVM reports that error
/// for a call but not for an invoke, so compilation fails if our invokes are turned into calls.
///
/// The function is weak, so only link-time optimisation can learn that it never throws. That would
/// delete our catches too, and it causes the same error. As the function is not `nounwind`, an
/// invoke of it also keeps alive an unwind edge that the backend would otherwise not see.
#[derive(Clone, Copy)]
pub(super) struct Sentinel(Function);

impl Sentinel {
    /// It is named after `user`, the first function that needs it.
    pub(super) fn define(user: Function) -> Self {
        // FastISel leaves a variadic call to SelectionDAG, which alone reports `dontcall-error`.
        let ty = user.module().void().function(&[], true);
        let function = user.add_helper(&format!("{SENTINEL}.{}", user.name()), ty);
        function.make_replaceable();
        function.add_flag("noinline");
        let message = format!(
            "wasmlower: the catch that setjmp needs in `{}` has been deleted; link objects and not \
             bitcode, and give the backend -wasm-enable-eh -exception-model=wasm -mattr={FEATURE}, \
             or compile the source with -mllvm -wasm-enable-sjlj",
            user.name()
        );
        function.set_text_attribute("dontcall-error", &message);
        let builder = Builder::at_end(function.append_block(""));
        builder.call(function.module().intrinsic("llvm.sideeffect"), &[]);
        builder.ret(None);
        Self(function)
    }

    /// The caller must make the call an invoke.
    pub(super) fn call(self, builder: &Builder) -> Call {
        builder.call(self.0, &[])
    }
}
