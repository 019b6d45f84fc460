//! Builds the control flow around wrapped calls. It tests `__THREW__`, and sends an unwind to a
//! landing pad, to a setjmp or on to the caller.

use super::abi::{self, THREW, THREW_VALUE};
use super::region::{self, Region};
use super::strategy::Strategy;
use super::wrapper::Wrappers;
use crate::analysis::group::group;
use crate::diagnostic::Refusal;
use crate::unwind::config::Config;
use crate::unwind::frame::Frame;
use crate::unwind::mechanism::emscripten;
use crate::unwind::plan::{GuardedCalls, Role};
use crate::unwind::reentry::{self, Reentry};
use crate::unwind::runtime::ThreadLocal;
use wasmlower_ir::{Block, Builder, Call, Function, Instruction, Module, Value, outline};

/// What the guards of one module share.
pub(super) struct Guards {
    module: Module,
    lowers_setjmp: bool,
    /// The part of a function that the dispatch block leads into, when nothing is outlined.
    in_place: reentry::Region,
    /// Whether the C++ runtime is sure to be linked, so that a guard may call it to resume an
    /// exception.
    resumes: bool,
    wrappers: Wrappers,
}

/// What the guards of one function share, each made when first needed.
#[derive(Default)]
struct Shared {
    scratch: Option<Frame>,
    pass_exception: Option<Block>,
    pass_longjmp: Option<Block>,
    catch_longjmp: Option<Block>,
}

impl Guards {
    pub(super) fn new(module: Module, config: &Config, resumes: bool) -> Self {
        let (lowers_setjmp, in_place) = (config.setjmp, reentry::Region::in_place(config));
        Self { module, lowers_setjmp, in_place, resumes, wrappers: Wrappers::default() }
    }

    pub(super) fn resumes(&self) -> bool {
        self.resumes
    }

    pub(super) fn install(
        &mut self,
        calls: GuardedCalls,
        strategy: Strategy,
    ) -> Result<(), Refusal> {
        let GuardedCalls { function, setjmps, guarded, .. } = calls;
        if guarded.is_empty() {
            return Ok(());
        }
        // The guards write `__THREW__`, which the attribute may rule out.
        function.remove_flag("memory");
        // If a later optimiser inlined this into a caller of setjmp, LLVM's pass would rewrite our
        // guards.
        function.forbid_inlining();
        let mut shared = Shared::default();
        if setjmps.is_empty() {
            let regions =
                if let Strategy::Regions(regions) = strategy { regions } else { Vec::new() };
            let mut others = guarded;
            others.retain(|(call, _)| !regions.iter().any(|region| region.contains(call.block())));
            self.wrap_regions(function, regions, &mut shared);
            self.wrap_each(&others, None, &mut shared);
            return Ok(());
        }

        let is_whole = matches!(strategy, Strategy::Activation);
        let mut reentry = Reentry::new(function, &setjmps, emscripten::register);
        let (outlined, wrapped): (Vec<_>, Vec<_>) =
            (guarded.into_iter()).partition(|&(_, role)| is_whole && role == Role::GuardsSetjmp);
        self.wrap_each(&wrapped, Some(&reentry), &mut shared);
        let invokes = outlined.into_iter().filter_map(|(call, _)| Some((call.handler()?, call)));
        for (handler, invokes) in group(invokes) {
            reentry.add_handler(handler, invokes);
        }
        if !is_whole {
            return reentry.connect(self.in_place);
        }
        reentry.connect(reentry::Region::Outlined)?;
        self.wrap_activation(function, reentry, &mut shared);
        Ok(())
    }

    fn wrap_each(
        &mut self,
        calls: &[(Call, Role)],
        reentry: Option<&Reentry>,
        shared: &mut Shared,
    ) {
        let mut wrap = |&(call, role): &(Call, Role)| {
            let function = call.instruction().function();
            let handler = call.handler().unwrap_or_else(|| self.pass_exception(function, shared));
            ((handler, role == Role::GuardsSetjmp), self.wrap(call, handler, shared))
        };
        let mut branches: Vec<_> = calls.iter().rev().map(&mut wrap).collect();
        branches.reverse();
        for ((handler, follows_setjmp), branches) in group(branches) {
            let on_longjmp = match reentry.filter(|_| follows_setjmp) {
                Some(reentry) => self.catch_longjmp(handler.function(), reentry, shared),
                None => self.pass_longjmp(handler.function(), shared),
            };
            tell_kinds_apart(&branches, handler, on_longjmp);
        }
    }

    fn wrap_regions(&mut self, function: Function, regions: Vec<Region>, shared: &mut Shared) {
        if regions.is_empty() {
            return;
        }
        regions.iter().for_each(|region| outline::copy_arguments_early(region.blocks()));
        let mut frame = region::gather_objects(function);
        for region in regions {
            let unhandled =
                region.has_unhandled_calls().then(|| self.pass_exception(function, shared));
            let (call, on_exception) = region.outline(&mut frame, unhandled);
            let branch = self.wrap(call, on_exception, shared);
            tell_kinds_apart(&[branch], on_exception, self.pass_longjmp(function, shared));
        }
    }

    fn wrap_activation(&mut self, function: Function, mut reentry: Reentry, shared: &mut Shared) {
        let call = reentry.outline();
        let on_exception = function.append_block("exception.catch");
        let unhandled = self.pass_exception(function, shared);
        reentry.catch_exception(&Builder::at_end(on_exception), unhandled);
        let branch = self.wrap(call, on_exception, shared);
        tell_kinds_apart(&[branch], on_exception, self.catch_longjmp(function, &reentry, shared));
    }

    /// Replaces `call` by a wrapped call. Returns the branch after it, which goes to `unwound` if
    /// the callee unwound.
    fn wrap(&mut self, call: Call, unwound: Block, shared: &mut Shared) -> Instruction {
        let (old, block) = (call.instruction(), call.block());
        let returned = call.normal_destination().unwrap_or_else(|| {
            let rest = call.next().split_before("returned");
            block.terminator().erase();
            rest
        });
        let builder = Builder::before(old);
        clear_threw(&builder);
        let result = self.wrappers.call(&builder, call, &mut shared.scratch);
        let threw = read(&builder, &THREW);
        if !self.lowers_setjmp && self.module_has_setjmp() {
            // LLVM's pass will lower the setjmps. It recognises a wrapped call by the store of 0
            // that follows, and adds its longjmp test there. Our guard still needs the value, so we
            // store it back.
            clear_threw(&builder);
            builder.store(threw, THREW.get(self.module));
        }
        builder.branch_if(builder.is_zero(threw), returned, unwound);
        let name = old.value().name();
        old.replace_with(result);
        result.set_name(&name);
        block.terminator()
    }

    fn module_has_setjmp(&self) -> bool {
        ["setjmp", "_setjmp"].iter().any(|name| self.module.symbol(name).is_some())
    }

    fn pass_exception(&self, function: Function, shared: &mut Shared) -> Block {
        make_once(&mut shared.pass_exception, function, "exception.pass", |builder| {
            if self.resumes {
                let exception = builder.call(abi::find_catch(self.module, 0), &[]);
                builder.call(abi::RESUME.get(self.module), &[exception.value()]);
            } else {
                builder.call(abi::UNWIND.get(self.module), &[]);
            }
            builder.unreachable();
        })
    }

    fn pass_longjmp(&self, function: Function, shared: &mut Shared) -> Block {
        make_once(&mut shared.pass_longjmp, function, "longjmp.pass", |builder| {
            let is_new = self.module.symbol(&abi::LONGJMP.name).is_none();
            let raise = abi::LONGJMP.get(self.module);
            if is_new && !self.lowers_setjmp {
                // The program may be linked without longjmp support, and then this block never
                // runs.
                raise.make_weak();
            }
            builder.call(raise, &[read(builder, &THREW), read(builder, &THREW_VALUE)]);
            builder.unreachable();
        })
    }

    fn catch_longjmp(&self, function: Function, reentry: &Reentry, shared: &mut Shared) -> Block {
        make_once(&mut shared.catch_longjmp, function, "longjmp.catch", |builder| {
            let (env, value) = (read(builder, &THREW), read(builder, &THREW_VALUE));
            clear_threw(builder);
            emscripten::catch_longjmp(builder, reentry, env, value, abi::LONGJMP.get(self.module));
        })
    }
}

/// Inserts one block on the edges from `branches` to `on_exception`, which sends a longjmp to
/// `on_longjmp` instead.
fn tell_kinds_apart(branches: &[Instruction], on_exception: Block, on_longjmp: Block) {
    let blocks: Vec<Block> = branches.iter().map(|branch| branch.block()).collect();
    let test = on_exception.split_predecessors(&blocks, ".unwound");
    let exception = test.terminator().split_before("exception");
    clear_threw(&Builder::at_start(exception));

    let builder = Builder::replacing_terminator(test);
    let threw = read(&builder, &THREW);
    let is_exception = builder.equal(threw, threw.ty().constant(abi::EXCEPTION));
    builder.branch_if(is_exception, exception, on_longjmp);
}

fn read(builder: &Builder, variable: &ThreadLocal) -> Value {
    let module = builder.module();
    builder.load(variable.ty.in_module(module), variable.get(module), "threw")
}

fn clear_threw(builder: &Builder) {
    let module = builder.module();
    builder.store(module.address_int().zero(), THREW.get(module));
}

fn make_once(
    cache: &mut Option<Block>,
    function: Function,
    name: &str,
    fill: impl FnOnce(&Builder),
) -> Block {
    *cache.get_or_insert_with(|| {
        let block = function.append_block(name);
        fill(&Builder::at_end(block));
        block
    })
}
