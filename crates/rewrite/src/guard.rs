//! Makes a function stop the program when a call that has no check unwinds.
//!
//! Each such call goes to a new function, its *guard*, which makes the call and then tests for an
//! unwind. An object leaves room for any index in a call, so no instruction moves, and the debug
//! information stays right.
//!
//! ```text
//! guard:     result = callee(arguments)
//!            if unwinding != 0: complain()
//!            return result
//! complain:  stop("the caller's name")
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use wasm_encoder::{BlockType, Function};

use crate::calls::{Callee, Reach};
use crate::code::{Code, Instruction, push_parameters};
use crate::map::{Map, Symbols};
use crate::module::Module;
use crate::sequel::{Sequel, Sequels};
use crate::{abi, complaint, names};

/// libc's `raise` does nothing after it calls a handler, and has no `catch`.
const WITHOUT_HANDLERS: &str = "raise";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The user vouches for it, or no handler is beyond it.
    Exempt,
    Lowered,
    /// It may be assembly, or a lowered function with only tail calls that an earlier release left
    /// without a marker.
    Unknown,
    Unlowered,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Guard {
    callee: Callee,
    /// The function only returns after the call, which is all that a longjmp asks of it. But its
    /// compiler may have dropped a `catch` or a `noexcept`.
    lets_longjmp_pass: bool,
}

/// `past_wrappers` has the calls of lowered functions that need a guard too.
pub fn add(
    module: &mut Module,
    map: &Map,
    symbols: &Symbols,
    unwinds: &Reach,
    origins: &[Origin],
    past_wrappers: &BTreeMap<usize, BTreeSet<usize>>,
) -> Result<()> {
    let (Some(stop), Some(unwinding)) = (symbols.stop, symbols.unwinding) else { return Ok(()) };
    for (body, (function, &origin)) in map.functions.iter().zip(origins).enumerate() {
        let unchecked = match (origin, past_wrappers.get(&body)) {
            (Origin::Exempt, _) | (Origin::Lowered, None) => continue,
            (Origin::Lowered, places) => places,
            _ => None,
        };
        let bytes = module.bodies[body].clone();
        let code = Code::decode(&bytes)?;
        let sequels = Sequels::new(&code.instructions, symbols);
        let may_have_lost_catch =
            origin == Origin::Unlowered && function.symbol != WITHOUT_HANDLERS;
        let guard_at = |(at, call): (usize, &Instruction)| {
            let is_suspect = unwinds.has_call(&call.operator)
                && !call.is_tail_call()
                && unchecked.is_none_or(|places| places.contains(&at));
            let callee = Callee::of(&call.operator).filter(|_| is_suspect)?;
            let is_tail = sequels.of(at) == Sequel::Returns;
            (!is_tail || may_have_lost_catch)
                .then_some(Guard { callee, lets_longjmp_pass: is_tail })
        };
        let guards: Vec<Option<Guard>> =
            code.instructions.iter().enumerate().map(guard_at).collect();
        if guards.iter().all(Option::is_none) {
            continue;
        }

        let mut place = names::source_name(function.symbol);
        if origin == Origin::Lowered {
            place = abi::described(&format!(
                "`{place}`, whose compiler could not see that --wrap makes its callee unwind; \
                 if it is yours, compile it at -O0"
            ));
        }
        let complain = complaint::add(module, &place, stop, symbols.require_stack_pointer()?);
        let mut added: HashMap<Guard, u32> = HashMap::new();
        let new = code.with_callees(|at, _| {
            let guard = guards[at]?;
            Some(*added.entry(guard).or_insert_with(|| guard.add(module, complain, unwinding)))
        });
        module.bodies[body] = new.expect("it has a guard").into();
    }
    Ok(())
}

impl Guard {
    /// Returns the new function's index.
    fn add(self, module: &mut Module, complain: u32, unwinding: u32) -> u32 {
        let (signature, mut function) = (self.callee.signature(module), Function::new([]));
        let mut code = function.instructions();
        push_parameters(&mut code, signature.parameters.len());
        self.callee.call(&mut code);
        code.global_get(unwinding).if_(BlockType::Empty);
        if self.lets_longjmp_pass {
            code.global_get(unwinding).i32_const(abi::LONGJMP_TAG).i32_and().br_if(0);
        }
        code.call(complain).end().end();
        module.add_function(signature, function)
    }
}
