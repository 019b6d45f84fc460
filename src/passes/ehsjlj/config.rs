//! What to lower and how: from parameters first, then our options, then LLVM's own flags.

use std::collections::HashSet;

use super::runtime::OUR_PREFIX;
use crate::diagnostic::Refusal;
use crate::ir::host::{ListOption, Switch, TextOption};
use crate::ir::{Function, Module};
use crate::options::{Request, Stage};

pub(crate) fn register_options() {
    TextOption::Unwind.register(
        "How to lower exceptions and setjmp for Wasm: auto, js, wasm, portable, link, off",
    );
    Switch::UnwindPlain.register("Guard each call by itself, with no optimisation");
    Switch::UnwindCheck.register("Stop a portable unwind at a frame that was not lowered");
    Switch::UnwindAtLink.register("With -flto, lower in the linker, which must load the plugin");
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mechanism {
    /// JavaScript wrappers catch exceptions and longjmps.
    Js,
    /// A longjmp is a Wasm exception. C++ exceptions are the backend's job.
    Wasm,
    /// An unwind is a return that callers check for.
    Portable,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Config {
    pub(super) mechanism: Mechanism,
    /// Whether exception handlers are to run.
    pub(super) exceptions: bool,
    pub(super) setjmp: bool,
    /// Whether to guard even the calls that analysis shows to need no guard.
    pub(super) plain: bool,
    /// Whether one wrapper may serve a whole activation.
    pub(super) outlines: bool,
    /// Whether a `portable` unwind is to stop at a frame that was not lowered.
    pub(super) checks_frames: bool,
    pub(super) is_in_code_generator: bool,
    /// The only functions whose handlers run under `js`, unless it is empty.
    allowed: HashSet<String>,
}

struct Choice {
    mechanism: Mechanism,
    exceptions: bool,
    setjmp: bool,
}

impl Choice {
    fn for_both(mechanism: Mechanism) -> Self {
        Self { mechanism, exceptions: true, setjmp: true }
    }
}

/// The command line, as far as it concerns this pass.
#[derive(Default)]
pub(super) struct Flags {
    unwind: String,
    plain: bool,
    check: Option<bool>,
    pub(super) at_link: bool,
    js_exceptions: bool,
    js_setjmp: bool,
    wasm_exceptions: bool,
    wasm_setjmp: bool,
    allowed: Vec<String>,
}

impl Flags {
    pub(super) fn of_host() -> Self {
        Self {
            unwind: TextOption::Unwind.value(),
            plain: Switch::UnwindPlain.is_on(),
            check: Switch::UnwindCheck.given(),
            at_link: Switch::UnwindAtLink.is_on(),
            js_exceptions: Switch::EmscriptenExceptions.is_on(),
            js_setjmp: Switch::EmscriptenSetjmp.is_on(),
            wasm_exceptions: Switch::WasmExceptions.is_on(),
            wasm_setjmp: Switch::WasmSetjmp.is_on(),
            allowed: ListOption::EmscriptenExceptionsAllowed.values(),
        }
    }

    /// Whether the user has left the choice to LLVM's flags.
    pub(super) fn is_auto(&self) -> bool {
        matches!(self.unwind.as_str(), "" | "auto")
    }

    /// What LLVM's flags ask for.
    fn implied(&self, is_named: bool) -> Result<Option<Choice>, Refusal> {
        if self.js_setjmp && self.wasm_setjmp {
            return Err(Refusal::conflict("-enable-emscripten-sjlj", "-wasm-enable-sjlj"));
        }
        if self.js_exceptions && self.wasm_exceptions {
            return Err(Refusal::conflict("-enable-emscripten-cxx-exceptions", "-wasm-enable-eh"));
        }
        Ok(if self.wasm_setjmp {
            Some(Choice::for_both(Mechanism::Wasm))
        } else if self.js_exceptions || self.js_setjmp {
            Some(Choice {
                mechanism: Mechanism::Js,
                exceptions: self.js_exceptions,
                setjmp: self.js_setjmp,
            })
        } else if is_named {
            Some(Choice::for_both(if self.wasm_exceptions {
                Mechanism::Wasm
            } else {
                Mechanism::Js
            }))
        } else {
            None
        })
    }
}

impl Config {
    /// `None` if the pass is to do nothing.
    pub(super) fn resolve(request: &Request, flags: &Flags) -> Result<Option<Self>, Refusal> {
        let parameters = Parameters::parse(request.parameters())?;
        let is_named = matches!(request, Request::Named(_));
        let is_in_code_generator = request.stage() == Some(Stage::CodeGenerator);
        let chosen = match parameters.mechanism.unwrap_or(&flags.unwind) {
            "" | "auto" => flags.implied(is_named)?,
            "js" => Some(Choice::for_both(Mechanism::Js)),
            "wasm" => Some(Choice::for_both(Mechanism::Wasm)),
            "portable" => Some(Choice::for_both(Mechanism::Portable)),
            "link" if is_in_code_generator => flags.implied(is_named)?,
            "link" | "off" => None,
            other => {
                let cause = format!("unknown value `{other}` for -wasmlower-unwind");
                return Err(Refusal::new(cause, "use auto, js, wasm, portable, link or off"));
            }
        };
        let Some(Choice { mechanism, mut exceptions, setjmp }) = chosen else { return Ok(None) };

        exceptions &= !parameters.no_eh;
        if mechanism == Mechanism::Wasm {
            if flags.js_exceptions {
                return Err(Refusal::new(
                    "Wasm setjmp cannot be combined with -enable-emscripten-cxx-exceptions",
                    "use -fwasm-exceptions in place of -fexceptions, or the `js` mechanism",
                ));
            }
            // The backend drops every handler unless it has this flag. Under opt the backend is
            // another process, so we assume that it will unless told otherwise.
            exceptions &= flags.wasm_exceptions || (is_named && !flags.wasm_setjmp);
        }
        let plain = parameters.plain || flags.plain;
        Ok(Some(Self {
            mechanism,
            exceptions,
            setjmp: setjmp && !parameters.no_sjlj,
            plain,
            outlines: !plain && request.is_optimizing(),
            checks_frames: parameters.check || flags.check.unwrap_or(!request.is_optimizing()),
            is_in_code_generator,
            allowed: flags.allowed.iter().cloned().collect(),
        }))
    }

    pub(super) fn may_outline(&self, function: Function) -> bool {
        self.outlines && !function.has_flag("optnone")
    }

    /// Whether link-time optimisation will see what we write.
    pub(super) fn precedes_lto(&self, module: Module) -> bool {
        module.is_for_lto() && !self.is_in_code_generator
    }

    pub(super) fn runs_all_handlers(&self) -> bool {
        self.exceptions && self.allowed.is_empty()
    }

    pub(super) fn runs_handlers_of(&self, function: &str) -> bool {
        // The backend renames `main` before LLVM's pass reads the list.
        let is_listed = self.allowed.contains(function)
            || (function == "main" && self.allowed.contains("__original_main"))
            || function.starts_with(OUR_PREFIX);
        self.exceptions && (self.mechanism != Mechanism::Js || self.allowed.is_empty() || is_listed)
    }
}

#[derive(Default)]
struct Parameters<'a> {
    mechanism: Option<&'a str>,
    no_eh: bool,
    no_sjlj: bool,
    plain: bool,
    check: bool,
}

impl<'a> Parameters<'a> {
    fn parse(words: &'a [String]) -> Result<Self, Refusal> {
        let mut parameters = Self::default();
        for word in words {
            match word.as_str() {
                "js" | "wasm" | "portable" => match parameters.mechanism.replace(word) {
                    Some(earlier) if earlier != word => {
                        return Err(Refusal::conflict(earlier, word));
                    }
                    _ => {}
                },
                "no-eh" => parameters.no_eh = true,
                "no-sjlj" => parameters.no_sjlj = true,
                "plain" => parameters.plain = true,
                "check" => parameters.check = true,
                _ => {
                    return Err(Refusal::unknown_parameter(
                        word,
                        "js, wasm, portable, no-eh, no-sjlj, plain or check",
                    ));
                }
            }
        }
        Ok(parameters)
    }
}

#[cfg(test)]
mod tests {
    use super::Mechanism::{Js, Wasm};
    use super::*;

    const CLANG: Request = Request::Pipeline { stage: Stage::OptimizerLast, optimizing: true };

    fn named(parameters: &str) -> Request {
        Request::parse(&format!("p<{parameters}>"), "p").unwrap()
    }

    fn config(request: &Request, flags: Flags) -> Option<Config> {
        Config::resolve(request, &flags).map_err(|refusal| refusal.to_string()).unwrap()
    }

    fn lowers(request: &Request, flags: Flags) -> Option<(Mechanism, bool, bool)> {
        config(request, flags).map(|config| (config.mechanism, config.exceptions, config.setjmp))
    }

    #[test]
    fn without_flags_only_a_named_pass_lowers() {
        assert_eq!(lowers(&CLANG, Flags::default()), None);
        assert_eq!(lowers(&named(""), Flags::default()), Some((Js, true, true)));
    }

    #[test]
    fn auto_follows_llvms_flags() {
        let setjmp_only = || Flags { js_setjmp: true, ..Flags::default() };
        assert_eq!(lowers(&CLANG, setjmp_only()), Some((Js, false, true)));
        assert_eq!(lowers(&named(""), setjmp_only()), Some((Js, false, true)));
        let wasm =
            |wasm_exceptions| Flags { wasm_setjmp: true, wasm_exceptions, ..Flags::default() };
        assert_eq!(lowers(&CLANG, wasm(false)), Some((Wasm, false, true)));
        assert_eq!(lowers(&CLANG, wasm(true)), Some((Wasm, true, true)));
    }

    #[test]
    fn a_parameter_beats_an_option_and_an_option_beats_a_flag() {
        let flags =
            |unwind: &str| Flags { unwind: unwind.into(), js_setjmp: true, ..Flags::default() };
        assert_eq!(lowers(&CLANG, flags("wasm")), Some((Wasm, false, true)));
        assert_eq!(lowers(&CLANG, flags("off")), None);
        assert_eq!(lowers(&named("js;no-sjlj"), flags("off")), Some((Js, true, false)));
    }

    #[test]
    fn llvms_flags_must_agree_on_a_mechanism() {
        let flags = Flags { js_setjmp: true, wasm_setjmp: true, ..Flags::default() };
        let refusal = Config::resolve(&CLANG, &flags).unwrap_err().to_string();
        assert!(refusal.contains("cannot be combined with `-wasm-enable-sjlj`"), "{refusal}");
    }

    #[test]
    fn outlines_from_o1_unless_plain() {
        let outlines = |request: &Request| {
            config(request, Flags { js_setjmp: true, ..Flags::default() }).unwrap().outlines
        };
        assert!(outlines(&CLANG) && outlines(&named("")));
        assert!(
            !outlines(&Request::Pipeline { stage: Stage::OptimizerLast, optimizing: false })
                && !outlines(&named("plain"))
        );
    }

    #[test]
    fn checks_frames_at_o0_unless_told() {
        let checks = |optimizing, check| {
            let request = Request::Pipeline { stage: Stage::OptimizerLast, optimizing };
            let flags = Flags { unwind: "portable".into(), check, ..Flags::default() };
            config(&request, flags).unwrap().checks_frames
        };
        assert!(checks(false, None) && checks(true, Some(true)));
        assert!(!checks(true, None) && !checks(false, Some(false)));
    }

    #[test]
    fn the_allow_list_knows_mains_other_name() {
        let allowed = vec!["f".to_owned(), "__original_main".to_owned()];
        let config = config(&named(""), Flags { allowed, ..Flags::default() }).unwrap();
        assert!(config.runs_handlers_of("f") && config.runs_handlers_of("main"));
        assert!(!config.runs_handlers_of("g"));
    }
}
