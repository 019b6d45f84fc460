//! Handles a block-scope `thread_local`, which is constructed when control passes its declaration.
//!
//! A fiber that passes the declaration and then changes threads would use an object that its new
//! thread has never constructed. So each use tests the running thread's guard variable. If the
//! guard is not set, the use falls back on the object of the thread that passed the declaration:
//!
//! ```text
//! declared = &object; if (!guard) construct(&object);
//! yield();
//! use(guard ? &object : declared);
//! ```

use std::collections::HashSet;

use super::thread;
use super::{recompute, suspends};
use crate::analysis::flow::Flow;
use crate::analysis::group::group;
use wasmlower_ir::{Block, Builder, Function, Instruction, Module, Opcode, Value};

/// The prefixes of the mangled names of such a variable and of its guard, in the Itanium ABI.
const VARIABLE_PREFIX: &str = "_ZZ";
const GUARD_PREFIX: &str = "_ZGVZ";

/// Rewrites the uses in `functions`, which must not use a thread-local through a constant
/// expression.
pub(super) fn protect(module: Module, functions: &[Function]) {
    let functions: HashSet<Function> = functions.iter().copied().collect();
    let with_guard = |variable: Value| {
        let name = format!("{GUARD_PREFIX}{}", variable.name().strip_prefix(VARIABLE_PREFIX)?);
        Some((variable, module.symbol(&name).filter(|guard| guard.is_thread_local())?))
    };
    let mut recomputed: HashSet<Function> = HashSet::new();
    for (variable, guard) in Vec::from_iter(module.thread_locals().filter_map(with_guard)) {
        let users = || {
            let all = [variable, guard].into_iter().flat_map(Value::instruction_users);
            all.filter(|user| functions.contains(&user.function())).collect::<Vec<Instruction>>()
        };
        // The guard is tested where the address is computed, so first move each address past the
        // calls that come before its use.
        for function in Vec::from_iter(users().into_iter().map(Instruction::function)) {
            if recomputed.insert(function) {
                recompute::run(function, suspends::is_opaque);
            }
        }
        let addresses = users().into_iter().filter(|&user| thread::is_plain_read(user));
        let uses = group(addresses.map(|address| (address.function(), address)));
        let mut local = Local { variable, guard, for_lambdas: None };
        let uses: Vec<Uses> = uses.into_iter().map(|(_, all)| local.classify(all)).collect();
        if !uses.iter().any(|uses| local.is_constructed_in(&uses.initializer)) {
            continue;
        }
        if uses.iter().any(|uses| uses.tests.is_empty()) {
            local.for_lambdas = Some(ForLambdas {
                latest: module.add_companion(variable, ".latest", false),
                reached: module.add_companion(variable, ".reached", true),
            });
        }
        uses.into_iter().for_each(|uses| local.rewrite(uses));
    }
}

struct Local {
    variable: Value,
    guard: Value,
    for_lambdas: Option<ForLambdas>,
}

/// Extra variables for a lambda that uses the thread-local. The lambda does not pass the
/// declaration, and cannot see the address that the enclosing function saved there.
struct ForLambdas {
    /// A global that points to the object of the thread that most recently passed the declaration.
    latest: Value,
    /// A thread-local that is set once this thread has begun to construct its object.
    reached: Value,
}

/// How one function uses a variable and its guard.
struct Uses {
    addresses: Vec<Instruction>,
    /// The loads of the guard, one for each copy of the declaration.
    tests: Vec<Instruction>,
    /// The blocks from a failed test to the store that sets the guard.
    initializer: HashSet<Block>,
}

impl Local {
    fn classify(&self, addresses: Vec<Instruction>) -> Uses {
        let accesses = |opcode: Opcode| -> Vec<Instruction> {
            let of_guard = addresses.iter().filter(|address| address.operand(0) == self.guard);
            let users = of_guard.flat_map(|address| address.value().uses());
            users.map(|(user, _)| user).filter(|user| user.opcode() == opcode).collect()
        };
        let tests = accesses(Opcode::Load);
        let flow = Flow::of(addresses[0].function());
        let is_test = |node: usize| tests.iter().any(|test| test.block() == flow.blocks[node]);
        let ends = accesses(Opcode::Store).into_iter().map(|store| flow.node(store.block()));
        let backwards = flow.graph.reversed();
        let nodes = backwards.spread(ends.collect(), |node| !is_test(node));
        let initializer =
            nodes.filter(|&node| !is_test(node)).map(|node| flow.blocks[node]).collect();
        Uses { addresses, tests, initializer }
    }

    /// Whether the `initializer` blocks construct the object. An object with a constant initialiser
    /// is ready on every thread, and its guard serves only to register its destructor.
    fn is_constructed_in(&self, initializer: &HashSet<Block>) -> bool {
        let constructs = |step: Instruction| match step.as_call() {
            Some(call) => {
                !thread::is_plain_read(step)
                    && !step.is_debug_record()
                    && !call.callee().name().ends_with("_atexit")
            }
            None if step.opcode() == Opcode::Store => {
                step.operand(1).as_call().and_then(thread::variable_of) != Some(self.guard)
            }
            None => false,
        };
        initializer.iter().flat_map(|block| block.instructions()).any(constructs)
    }

    fn rewrite(&self, Uses { addresses, tests, initializer }: Uses) {
        let function = addresses[0].function();
        // Two allocas save the addresses that the variable and its guard had when control passed
        // the declaration.
        let declared = (!tests.is_empty()).then(|| {
            [self.variable, self.guard].map(|symbol| {
                let slot = function.allocate(symbol.ty(), "declared").value();
                Builder::before(function.hoist_allocas()).store(symbol.ty().zero(), slot);
                slot
            })
        });
        for address in addresses {
            let (is_guard, uses) = (address.operand(0) == self.guard, address.value().uses());
            let builder = Builder::before(address.next_real());
            let chosen = match declared {
                // A constructor that suspends still finishes the object that it began.
                Some(slots) if initializer.contains(&address.block()) => {
                    builder.load(address.ty(), slots[usize::from(is_guard)], "declared")
                }
                _ if is_guard => continue,
                _ => self.choose(&builder, address.value(), declared.map(|[object, _]| object)),
            };
            uses.into_iter().for_each(|(user, operand)| user.set_operand(operand, chosen));
        }
        for (test, [object_slot, guard_slot]) in
            tests.into_iter().filter_map(|test| Some((test, declared?)))
        {
            let builder = Builder::before(test);
            let object = builder.thread_local_address(self.variable);
            builder.store(object, object_slot);
            builder.store(builder.thread_local_address(self.guard), guard_slot);
            if let Some(ForLambdas { latest, reached }) = self.for_lambdas {
                builder.store_relaxed(object, latest);
                builder.store(object, builder.thread_local_address(reached));
            }
        }
    }

    /// Emits the choice of object. The result is `own`, the running thread's object, unless that
    /// has not been constructed and there is another to fall back on.
    fn choose(&self, builder: &Builder, own: Value, declared: Option<Value>) -> Value {
        let is_unset = |symbol: Value, ty| {
            builder.is_zero(builder.load(ty, builder.thread_local_address(symbol), ""))
        };
        let mut is_missing = is_unset(self.guard, builder.module().int(8));
        let other = match (declared, &self.for_lambdas) {
            (Some(slot), _) => builder.load(own.ty(), slot, "declared"),
            (None, shared) => {
                let ForLambdas { latest, reached } = *shared.as_ref().expect("a lambda uses it");
                is_missing = builder.and(is_missing, is_unset(reached, own.ty()));
                builder.load_relaxed(own.ty(), latest)
            }
        };
        builder.select(is_missing, builder.select(builder.is_zero(other), own, other), own)
    }
}
