//! The table of passes, from which every host registers or calls them.

use wasmlower_ir::{Function, Module};

use crate::config::{
    ASYNC_TRACE_SETTINGS, CORO_SETTINGS, Config, FIBER_SETTINGS, Setting, UNWIND_SETTINGS,
};
use crate::diagnostic::{Refusal, Reporter};
use crate::request::{Request, Requirements, Stage};
use crate::{async_trace, coro, fiber, unwind};

pub struct Pass {
    /// Its name in `-passes=`, in `-print-after=` and in diagnostics.
    pub name: &'static str,
    /// Further names for `-passes=`.
    pub aliases: &'static [&'static str],
    /// Where it runs in a default pipeline.
    pub stages: &'static [Stage],
    pub settings: &'static [Setting],
    run: fn(Module, &Config, &Request, &Reporter) -> Result<Requirements, Refusal>,
}

impl Pass {
    /// After a refusal, the host must not generate code from the module.
    pub fn run(
        &self,
        module: Module,
        config: &Config,
        request: &Request,
    ) -> Result<Requirements, Refusal> {
        (self.run)(module, config, request, &Reporter::new(module, self.name))
    }
}

/// In the order in which they run at one stage.
pub static PASSES: [&Pass; 4] = [&ASYNC_TRACE, &CORO, &FIBER, &UNWIND];

static ASYNC_TRACE: Pass = Pass {
    name: "coro-async-trace",
    aliases: &[],
    stages: &[Stage::Start],
    settings: &ASYNC_TRACE_SETTINGS,
    run: |module, config, request, _| {
        async_trace::run(module, &config.async_trace, request).map(|()| Requirements::default())
    },
};

pub static CORO: Pass = Pass {
    name: "coro-frame-entry-fixup",
    aliases: &[],
    stages: &[Stage::Start, Stage::LinkStart, Stage::OptimizerLast],
    settings: &CORO_SETTINGS,
    run: |module, config, request, reporter| {
        coro::run(module, &config.coro, request, reporter).map(|()| Requirements::default())
    },
};

pub static FIBER: Pass = Pass {
    name: "fiber-suspend-split",
    aliases: &[],
    stages: &[Stage::Start, Stage::LinkStart],
    settings: &FIBER_SETTINGS,
    run: |module, config, request, reporter| {
        fiber::run(module, &config.fiber, request, reporter).map(|()| Requirements::default())
    },
};

pub static UNWIND: Pass = Pass {
    name: "wasm-lower-em-ehsjlj",
    // From LLVM 24, the name above selects LLVM's own pass.
    aliases: &["wasmlower-unwind"],
    stages: &[Stage::OptimizerLast, Stage::CodeGenerator],
    settings: &UNWIND_SETTINGS,
    run: |module, config, request, reporter| unwind::run(module, &config.unwind, request, reporter),
};

/// A part of a pass that works on one function at a time, between LLVM's own simplifications.
pub struct FunctionStep {
    /// Its name in a function pipeline. `-print-after=` selects it by the name of its pass.
    pub name: &'static str,
    pub pass: &'static Pass,
    pub hook: Hook,
    /// If it is not required, `optnone` and `-opt-bisect-limit` skip it.
    pub is_required: bool,
    pub preserves: Preserves,
    applies_to: fn(Function) -> bool,
    run: fn(Function, &Config, &Reporter),
}

/// A place in an optimising pipeline, which splits coroutines as it inlines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    /// SROA or the inliner has shown which allocas the code writes to, and nothing has deleted a write.
    BeforeSimplification,
    /// After each run of LLVM's peephole optimiser.
    Peephole,
    /// The coroutine splitter is next.
    BeforeSplit,
    /// The inliner has just run, and nothing has simplified what it or the splitter made.
    AfterSplit,
}

/// The analyses that a step leaves valid when it edits. The coroutine steps change only debug records
/// and unused loads. To claim less for them would have LLVM simplify the function again, and so make
/// `-g` change its code.
#[derive(Clone, Copy)]
pub enum Preserves {
    All,
    AllButMemorySsa,
    ControlFlow,
}

impl FunctionStep {
    /// A quick test that spares most functions the step, and keeps it out of LLVM's reports on them.
    pub fn applies_to(&self, function: Function) -> bool {
        (self.applies_to)(function)
    }

    /// The step must apply to `function`.
    pub fn run(&self, function: Function, config: &Config) {
        (self.run)(function, config, &Reporter::new(function.module(), self.pass.name));
    }
}

/// In the order in which they run at one hook.
pub static FUNCTION_STEPS: [FunctionStep; 6] = [
    FunctionStep {
        name: "coro-async-trace<keep-apart>",
        pass: &ASYNC_TRACE,
        hook: Hook::Peephole,
        is_required: false,
        preserves: Preserves::All,
        applies_to: async_trace::may_be_inlined,
        run: |function, _, _| async_trace::keep_apart(function),
    },
    FunctionStep {
        name: "coro-frame-entry-fixup<lost-stores>",
        pass: &CORO,
        hook: Hook::BeforeSimplification,
        is_required: true,
        preserves: Preserves::All,
        applies_to: coro::is_being_simplified,
        run: |function, config, _| coro::before_simplification(function, &config.coro),
    },
    FunctionStep {
        name: "fiber-suspend-split<share-reloads>",
        pass: &FIBER,
        hook: Hook::Peephole,
        is_required: false,
        preserves: Preserves::ControlFlow,
        applies_to: fiber::has_reloads,
        run: |function, _, reporter| fiber::share_reloads(function, reporter),
    },
    FunctionStep {
        name: "coro-frame-entry-fixup<empty-blocks>",
        pass: &CORO,
        hook: Hook::Peephole,
        is_required: false,
        preserves: Preserves::All,
        applies_to: coro::is_being_simplified,
        run: |function, config, _| coro::before_simplify_cfg(function, &config.coro),
    },
    FunctionStep {
        name: "coro-frame-entry-fixup<before-split>",
        pass: &CORO,
        hook: Hook::BeforeSplit,
        is_required: true,
        preserves: Preserves::AllButMemorySsa,
        applies_to: coro::is_unsplit_with_debug_info,
        run: |function, config, reporter| coro::before_split(function, &config.coro, reporter),
    },
    FunctionStep {
        name: "coro-frame-entry-fixup<after-split>",
        pass: &CORO,
        hook: Hook::AfterSplit,
        is_required: true,
        preserves: Preserves::AllButMemorySsa,
        applies_to: coro::may_have_split_code,
        run: |function, _, _| coro::after_split(function),
    },
];
