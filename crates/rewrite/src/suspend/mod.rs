//! Lets a function save its frame and return, and later go on from where it was.
//!
//! ```text
//! f():                     f():
//!   a = 1                    if suspended: restore a; r = the callee's result; goto landing
//!   r = wait()               a = 1
//!   return a + r             r = wait()
//!                          landing:
//!                            if suspended: save a and the site's number; return 0
//!                            return a + r
//! ```
//!
//! To *suspend*, a runtime sets a global and returns. A call that may suspend is a *site*. After each site
//! the caller tests that global, and if it is set, saves its live values and the site's *number*, and
//! returns in its turn. A function that is called while the global is set *resumes*: it restores its values
//! and branches to the site's *landing*, just after the call.
//!
//! Where frames go, and who resumes the callee, is for a protocol to say, in its [`Steps`]. There are two:
//! [`crate::scheduler`] and [`crate::asyncify`].
//!
//! For each function:
//!
//! 1. `sites` finds the sites, and refuses what cannot be resumed.
//! 2. `normalize` adds the landings, and has `operands` empty the stack wherever a resume must pass.
//! 3. `layout` arranges the blocks so that a branch can reach each landing.
//! 4. `scratch` finds the locals that an interpreter's loop need not carry.
//! 5. `rewrite` adds the protocol's steps, with `dispatch` for the way in and `saves` for the way out.
//!
//! Both protocols keep in `references` what memory cannot hold, and pass `results` through globals.

mod dispatch;
mod layout;
mod normalize;
mod operands;
mod protocol;
pub(crate) mod references;
pub(crate) mod results;
mod rewrite;
mod saves;
mod scratch;
mod sites;
pub(crate) mod stored;

use wasm_encoder::ValType;
use wasmlower_wasm::{Body, Module, Origin, Typing, live_at};

use self::layout::Layout;
use self::normalize::Normal;
pub(crate) use self::protocol::{ExceptionSavers, Rules, Steps};
use self::results::Results;
pub(crate) use self::rewrite::Entry;
use self::rewrite::Rewriter;
use self::scratch::Scratch;
pub(crate) use self::sites::{Obstacle, check_results};

/// A function is *wide* if it has more than this many sites and as many live locals, or more sites than
/// V8 lets meet in one place or choose by one `br_table`. It is divided into *stretches*, lest an engine's work grow with their product.
const MOST_OF_BOTH: usize = 64;
const MOST_SITES: usize = 1 << 15;
const SHORTEST_STRETCH: usize = 16;

/// A function that is ready for a protocol's steps.
pub(crate) struct Prepared {
    normal: Normal,
    layout: Layout,
    scratch: Scratch,
    results: Vec<ValType>,
    /// The locals to save.
    pub(crate) live: Vec<(u32, ValType)>,
}

/// Which ways a suspend can leave a function.
pub(crate) enum Exits {
    None,
    LastCalls,
    Sites(Box<Prepared>),
}

/// `body` may differ from the function's own in calls that take and leave the same values.
pub(crate) fn prepare(
    module: &mut Module,
    typing: &Typing,
    results: &mut Results,
    (function, body): (u32, &Body),
    rules: &Rules,
) -> Result<Exits, Obstacle> {
    let signature = module.signature_of(function).clone();
    let plan = sites::plan(module, body, &signature, rules)?;
    if plan.calls.is_empty() {
        return Ok(if plan.has_last_calls { Exits::LastCalls } else { Exits::None });
    }
    let normalize = |flag: Option<u32>, stretch: usize| {
        let normal = normalize::run(body, &plan, typing.stack(module, function), flag, stretch)?;
        Ok((saved_locals(&normal), normal))
    };
    let (mut live, mut normal) = normalize(rules.flag, usize::MAX)?;
    let sites = normal.sites.len();
    if sites.min(live.len()) > MOST_OF_BOTH || sites > MOST_SITES {
        // The detours of checks would join all the paths again.
        (live, normal) = normalize(None, sites.isqrt().max(SHORTEST_STRETCH))?;
    }
    normal.word_global = results.global(module, (ValType::I32, 0));
    for (slot, local) in &normal.temporaries {
        normal.result_globals.insert(*local, results.global(module, *slot));
    }
    let layout = Layout::of(&normal);
    let scratch = Scratch::find(module, results, &normal, &layout, &live);
    let results = signature.results;
    Ok(Exits::Sites(Box::new(Prepared { normal, layout, scratch, results, live })))
}

fn saved_locals(normal: &Normal) -> Vec<(u32, ValType)> {
    let mut live = live_at(&normal.body, normal.sites.keys().copied());
    live.retain(|local| normal.temporaries.values().all(|temporary| temporary != local));
    live.into_iter().map(|local| (local, normal.body.locals[local as usize])).collect()
}

impl Prepared {
    /// For the locals and labels of the steps.
    pub(crate) fn body(&mut self) -> &mut Body {
        &mut self.normal.body
    }

    /// Whether it has a site in a handler of a legacy `try`.
    pub(crate) fn has_handlers(&self) -> bool {
        !self.normal.handlers.is_empty()
    }

    /// The call of each site, by the site's number. A number may have none.
    pub(crate) fn calls(&self) -> Vec<Option<Origin>> {
        self.layout.calls(&self.normal)
    }

    pub(crate) fn write(&self, steps: &Steps, entry: Entry) -> Body {
        Rewriter::new(&self.normal, &self.layout, &self.scratch, steps, entry).run(&self.results)
    }
}
