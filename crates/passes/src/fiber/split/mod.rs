//! The `split` strategy: moves the accesses that follow a suspend into *resume functions*.
//!
//! ```text
//! f:        a = tls; yield(); f_resume(a); return
//! f_resume: b = tls; use(a, b)                     ; noinline
//! ```
//!
//! Within each function, no access then follows a suspend, so LLVM may merge addresses freely.
//! `cuts` splits the blocks, and `regions` chooses which of them go into each resume function.
//!
//! A resume function never calls another. The original function calls them all and keeps the loops
//! that suspend, so the stack grows by only one frame however long those loops run. It also keeps
//! the *anchored* instructions, which cannot move to another frame: invokes, landing pads, returns,
//! `va_start` and the like.

mod cuts;
mod regions;

use std::collections::HashSet;

use super::reload::pin;
use super::suspends::Suspends;
use super::{marks, recompute, thread};
use crate::diagnostic::{Reporter, Statistic};
use wasmlower_ir::{Block, Builder, Function, Instruction, Module, Value, outline};

const RESUME_FUNCTIONS: Statistic =
    Statistic { name: "NumResumeFunctions", description: "Number of resume functions made" };

/// A function with more accesses is not split, because LLVM's `CodeExtractor` scans the whole
/// function for each region.
const MOST_ACCESSES: usize = 256;

/// Makes `function` safe, or says in a remark why it cannot and returns false.
pub(super) fn run(function: Function, suspends: &Suspends, reporter: &Reporter) -> bool {
    let start = function.entry().terminator();
    let place = function.instructions().find(|&i| thread::is_plain_read(i)).unwrap_or(start);
    if let Some(reason) = obstacle(function) {
        reporter
            .missed(place, "NotSplit", || format!("this function uses `reload`, because {reason}"));
        return false;
    }

    function.remove_unreachable_blocks();
    recompute::run(function, |i| suspends.at(i) || cuts::is_anchored(i));
    pin_escapes(function);
    let original: HashSet<Block> = function.blocks().collect();
    let regions = cuts::into_regions(function, suspends);
    if let Some(first) = regions.first() {
        reporter.passed(first[0].terminator(), "Split", || {
            format!("what follows a suspend moves to {} resume function(s)", regions.len())
        });
    }
    reporter.count(&RESUME_FUNCTIONS, regions.len());
    for region in &regions {
        let call = outline::extract(region, "resume", outline::Passing::Arguments);
        let resume = call.called_function().expect("the region is called directly");
        resume.name_after(function, "_resume");
        marks::unmark(resume);
        thread::seal(resume);
        resume.merge_blocks(|block| !original.contains(&block));
    }
    function.merge_blocks(|block| !original.contains(&block));
    if function.instructions().any(thread::is_plain_read) {
        thread::seal(function);
    }
    true
}

/// Makes internal thread-locals look as if unknown code used them. LLVM would otherwise see that
/// such a variable's address never escapes, and conclude that a suspend cannot change its value.
pub(super) fn hide_private_variables(module: Module) {
    let private = module.thread_locals().filter(|v| v.has_local_linkage() && v.is_used());
    module.keep_from_optimizer(&private.collect::<Vec<Value>>());
}

fn obstacle(function: Function) -> Option<String> {
    let is_forced_inline = function.has_flag("alwaysinline")
        || function.is_only_for_inlining()
        || function.call_sites().any(|call| call.has_flag("alwaysinline"));
    let accesses = function.instructions().filter(|&i| thread::is_plain_read(i)).count();
    let reason = if is_forced_inline {
        "it must be inlined"
    } else if function.is_unsplit_coroutine() {
        "it is a coroutine"
    } else if function.pads().any(Instruction::is_funclet_pad) {
        "it has Windows or Wasm exception handlers"
    } else if outline::uses_label_address(function) {
        "it has a computed `goto` or an `asm goto`"
    } else if accesses > MOST_ACCESSES {
        return Some(format!("it has more than {MOST_ACCESSES} accesses"));
    } else {
        return None;
    };
    Some(reason.to_owned())
}

/// Pins each address that the program keeps instead of just dereferencing it. LLVM could otherwise
/// delay computing the address until its use, which may be after a suspend.
fn pin_escapes(function: Function) {
    let reads = function.instructions().filter(|&i| thread::is_plain_read(i));
    let mut seen: HashSet<Instruction> = HashSet::new();
    let addresses: Vec<Instruction> = reads.chain(recompute::addresses(function)).collect();
    for address in addresses.into_iter().filter(|&address| seen.insert(address)) {
        let is_recomputed = address.as_call().is_none_or(|c| thread::variable_of(c).is_some());
        let mut escapes = address.value().uses();
        escapes.retain(|&(user, operand)| {
            !is_recomputed || !(thread::is_offset(user) || thread::is_dereference(user, operand))
        });
        if !escapes.is_empty() {
            let next = address.next().expect("an address does not end a block");
            let pinned = pin(&Builder::before(next), address.value());
            escapes.into_iter().for_each(|(user, operand)| user.set_operand(operand, pinned));
        }
    }
}
