//! Chooses the mechanism, and whether it lowers exceptions, setjmp or both.
//!
//! The pass's parameters override our command-line options, which override LLVM's own flags.
//! Outside `mechanism/`, only this file knows which mechanisms there are.

use std::path::PathBuf;
use std::str::FromStr;

use wasmlower_ir::{Call, Function, Module};

use super::config::Config;
use super::mechanism::Mechanism;
use super::mechanism::js::Js;
use super::mechanism::portable::Portable;
use super::mechanism::wasm::Wasm;
use crate::diagnostic::{Refusal, Reporter};
use crate::request::{Request, Requirements, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MechanismKind {
    /// JavaScript wrappers catch exceptions and longjmps.
    Js,
    /// A longjmp is a Wasm exception. The backend lowers C++ exceptions.
    Wasm,
    /// An unwind sets a global and returns, and each caller checks that global.
    Portable,
}

impl MechanismKind {
    /// The names that [`Self::named`] knows, for messages.
    const NAMES: &str = "js, wasm, portable";

    fn named(name: &str) -> Option<Self> {
        match name {
            "js" => Some(Self::Js),
            "wasm" => Some(Self::Wasm),
            "portable" => Some(Self::Portable),
            _ => None,
        }
    }

    pub(super) fn instantiate(self, module: Module, config: &Config) -> Box<dyn Mechanism> {
        match self {
            Self::Js => Box::new(Js::new(module, config)),
            Self::Wasm => Box::<Wasm>::default(),
            Self::Portable => Box::new(Portable::new(module, config)),
        }
    }
}

#[derive(Default)]
pub struct Options {
    pub selection: Selection,
    /// Whether to guard each call by itself, with no optimisation.
    pub plain: bool,
    /// Whether to stop the program when an unwind would cross a frame that was not lowered. `None`
    /// means to do so under emcc, and at `-O0` unless the linker will.
    pub checks_frames: Option<bool>,
    /// Whether `wasmlower-ld` will look for those frames, and wrap the calls of the host.
    pub is_checked_at_link: bool,
    /// In the linker, the symbols of its `--wrap`.
    pub wrapped: Vec<String>,
    /// Whether to leave a module that is compiled for link-time optimisation to the linker.
    pub at_link: bool,
    /// The directory of the runtime's bitcode, for a target whose link cannot be given a library.
    pub runtime_bitcode: Option<PathBuf>,
    pub llvm_flags: LlvmFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Follow [`LlvmFlags`].
    #[default]
    Auto,
    Mechanism(MechanismKind),
    /// Do nothing while compiling, and follow [`LlvmFlags`] in the linker.
    Link,
    Off,
}

impl Selection {
    pub(crate) const HELP: &str =
        "How to lower exceptions and setjmp for Wasm: auto, js, wasm, portable, link, off";
}

impl FromStr for Selection {
    /// A list of the valid words, for the error message.
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "auto" => Ok(Self::Auto),
            "link" => Ok(Self::Link),
            "off" => Ok(Self::Off),
            _ => (MechanismKind::named(word).map(Self::Mechanism))
                .ok_or_else(|| format!("auto, {}, link or off", MechanismKind::NAMES)),
        }
    }
}

/// The flags of LLVM's WebAssembly backend, which emcc sets.
#[derive(Clone, Default)]
pub struct LlvmFlags {
    /// `-enable-emscripten-cxx-exceptions`
    pub emscripten_exceptions: bool,
    /// `-emscripten-cxx-exceptions-allowed`
    pub emscripten_exceptions_allowed: Vec<String>,
    /// `-enable-emscripten-sjlj`
    pub emscripten_setjmp: bool,
    /// `-wasm-enable-eh`, if the user gave it.
    pub wasm_exceptions: bool,
    /// Whether the process that runs the pass turned that flag on itself, to keep our catches.
    pub wasm_exceptions_forced: bool,
    /// `-wasm-enable-sjlj`
    pub wasm_setjmp: bool,
    /// Whether this LLVM lacks one of the two flags for exceptions, as LLVM 24 does.
    pub lacks_exception_flags: bool,
    pub lacks_setjmp_flags: bool,
}

/// What the choice needs to know of the module.
#[derive(Default)]
pub(super) struct Input {
    is_for_emscripten: bool,
    /// From LLVM 24, this module flag takes the place of the flags for exceptions.
    exception_model: Option<String>,
}

impl Input {
    pub(super) fn of(module: Module) -> Self {
        Self {
            is_for_emscripten: module.targets_emscripten(),
            exception_model: module.text_flag("exception-model"),
        }
    }
}

impl LlvmFlags {
    /// What any module may turn out to need under these flags. It is for a host that must set the
    /// code generator up before it can run the pass.
    pub fn requirements(&self) -> Requirements {
        Requirements { wasm_exceptions: self.wasm_setjmp }
    }

    /// These flags, with what `input` says in place of those that this LLVM lacks.
    fn completed_by(&self, input: &Input) -> Self {
        let mut flags = self.clone();
        if let (true, Some(model)) = (self.lacks_exception_flags, input.exception_model.as_deref())
        {
            flags.emscripten_exceptions = model == "emscripten";
            flags.wasm_exceptions = model == "wasm";
            flags.lacks_exception_flags = !matches!(model, "emscripten" | "wasm" | "none");
        }
        flags
    }
}

struct Choice {
    mechanism: MechanismKind,
    exceptions: bool,
    setjmp: bool,
}

impl Choice {
    fn for_both(mechanism: MechanismKind) -> Self {
        Self { mechanism, exceptions: true, setjmp: true }
    }

    /// The choice that LLVM's flags imply. If the user named the pass in a pipeline (`is_named`),
    /// it lowers even when no flag is set.
    fn implied_by(flags: &LlvmFlags, is_named: bool) -> Result<Option<Self>, Refusal> {
        if flags.emscripten_setjmp && flags.wasm_setjmp {
            return Err(Refusal::conflict("-enable-emscripten-sjlj", "-wasm-enable-sjlj"));
        }
        if flags.emscripten_exceptions && flags.wasm_exceptions {
            return Err(Refusal::conflict("-enable-emscripten-cxx-exceptions", "-wasm-enable-eh"));
        }
        let (exceptions, setjmp) = (flags.emscripten_exceptions, flags.emscripten_setjmp);
        Ok(if flags.wasm_setjmp {
            Some(Self::for_both(MechanismKind::Wasm))
        } else if exceptions || setjmp {
            Some(Self { mechanism: MechanismKind::Js, exceptions, setjmp })
        } else {
            let mechanism =
                if flags.wasm_exceptions { MechanismKind::Wasm } else { MechanismKind::Js };
            is_named.then(|| Self::for_both(mechanism))
        })
    }
}

/// Warns if `auto` has no way to learn how the user wants some call in `module` lowered.
pub(super) fn warn_if_flags_are_unreadable(
    module: Module,
    request: &Request,
    options: &Options,
    reporter: &Reporter,
) {
    let names_mechanism =
        request.parameters().iter().any(|word| MechanismKind::named(word).is_some());
    let flags = options.llvm_flags.completed_by(&Input::of(module));
    let is_blind = flags.lacks_exception_flags || flags.lacks_setjmp_flags;
    if !is_blind || names_mechanism || options.selection != Selection::Auto {
        return;
    }
    let is_affected = |call: &Call| {
        (flags.lacks_exception_flags && call.handler().is_some())
            || (flags.lacks_setjmp_flags && call.has_flag("returns_twice"))
    };
    if let Some(call) = module.definitions().flat_map(Function::calls).find(is_affected) {
        let message = format!(
            "`auto` cannot tell how to lower this, because this LLVM lacks the flags that it reads; \
             set -wasmlower-unwind= to one of {}, or to off to leave it to LLVM",
            MechanismKind::NAMES
        );
        reporter.warn(call.instruction(), &message);
    }
}

/// Returns the mechanism and its settings, or `None` if the pass is to do nothing.
pub(super) fn resolve(
    request: &Request,
    options: &Options,
    input: &Input,
) -> Result<Option<(MechanismKind, Config)>, Refusal> {
    let parameters = Parameters::parse(request.parameters())?;
    let flags = &options.llvm_flags.completed_by(input);
    let is_named = matches!(request, Request::Named(_));
    let is_in_code_generator = request.stage() == Some(Stage::CodeGenerator);
    let chosen = match parameters.mechanism.map_or(options.selection, Selection::Mechanism) {
        Selection::Auto => Choice::implied_by(flags, is_named)?,
        Selection::Mechanism(mechanism) => Some(Choice::for_both(mechanism)),
        Selection::Link if is_in_code_generator => Choice::implied_by(flags, is_named)?,
        Selection::Link | Selection::Off => None,
    };
    let Some(Choice { mechanism, mut exceptions, setjmp }) = chosen else { return Ok(None) };

    exceptions &= !parameters.no_eh;
    if mechanism == MechanismKind::Wasm {
        if flags.emscripten_exceptions {
            return Err(Refusal::new(
                "Wasm setjmp cannot be combined with -enable-emscripten-cxx-exceptions",
                "use -fwasm-exceptions in place of -fexceptions, or the `js` mechanism",
            ));
        }
        // The backend drops every handler unless it has this flag. Under opt the backend is
        // another process, so we assume that it will have the flag unless told otherwise.
        exceptions &= flags.wasm_exceptions || (is_named && !flags.wasm_setjmp);
    }
    let allowed = flags.emscripten_exceptions_allowed.iter().cloned();
    let plain = parameters.plain || options.plain;
    let runtime_bitcode = options.runtime_bitcode.clone().filter(|_| input.is_for_emscripten);
    // An object carries the runtime only if emcc is to link it without us.
    let is_checked_at_link = options.is_checked_at_link && runtime_bitcode.is_none();
    let checks_by_default =
        runtime_bitcode.is_some() || !(request.is_optimizing() || is_checked_at_link);
    let checks_frames = parameters.check || options.checks_frames.unwrap_or(checks_by_default);
    let config = Config {
        exceptions,
        allowed: allowed.filter(|_| mechanism == MechanismKind::Js).collect(),
        setjmp: setjmp && !parameters.no_sjlj,
        plain,
        outlines: !plain && request.is_optimizing(),
        checks_frames,
        guards_host: checks_frames || !is_checked_at_link,
        wrapped: options.wrapped.iter().cloned().collect(),
        runtime_bitcode,
        is_in_code_generator,
        backend_keeps_catches: flags.wasm_exceptions_forced,
    };
    Ok(Some((mechanism, config)))
}

#[derive(Default)]
struct Parameters {
    mechanism: Option<MechanismKind>,
    no_eh: bool,
    no_sjlj: bool,
    plain: bool,
    check: bool,
}

impl Parameters {
    fn parse(words: &[String]) -> Result<Self, Refusal> {
        let mut parameters = Self::default();
        let mut mechanism_word: Option<&str> = None;
        for word in words {
            match (word.as_str(), MechanismKind::named(word)) {
                (_, Some(mechanism)) => match mechanism_word.replace(word) {
                    Some(earlier) if earlier != word => {
                        return Err(Refusal::conflict(earlier, word));
                    }
                    _ => parameters.mechanism = Some(mechanism),
                },
                ("no-eh", _) => parameters.no_eh = true,
                ("no-sjlj", _) => parameters.no_sjlj = true,
                ("plain", _) => parameters.plain = true,
                ("check", _) => parameters.check = true,
                _ => {
                    let known = format!("{}, no-eh, no-sjlj, plain or check", MechanismKind::NAMES);
                    return Err(Refusal::unknown_parameter(word, &known));
                }
            }
        }
        Ok(parameters)
    }
}

#[cfg(test)]
mod tests {
    use super::MechanismKind::{Js, Wasm};
    use super::*;

    const CLANG: Request = Request::Pipeline { stage: Stage::OptimizerLast, optimizing: true };

    fn named(parameters: &str) -> Request {
        Request::parse(&format!("p<{parameters}>"), "p").unwrap()
    }

    fn with_flags(llvm_flags: LlvmFlags) -> Options {
        Options { llvm_flags, ..Options::default() }
    }

    fn setjmp_only() -> Options {
        with_flags(LlvmFlags { emscripten_setjmp: true, ..LlvmFlags::default() })
    }

    fn chosen(request: &Request, options: Options) -> Option<(MechanismKind, Config)> {
        resolve(request, &options, &Input::default())
            .map_err(|refusal| refusal.to_string())
            .unwrap()
    }

    fn lowers(request: &Request, options: Options) -> Option<(MechanismKind, bool, bool)> {
        chosen(request, options).map(|(kind, config)| (kind, config.exceptions, config.setjmp))
    }

    #[test]
    fn without_flags_only_a_named_pass_lowers() {
        assert_eq!(lowers(&CLANG, Options::default()), None);
        assert_eq!(lowers(&named(""), Options::default()), Some((Js, true, true)));
    }

    #[test]
    fn auto_follows_llvms_flags() {
        assert_eq!(lowers(&CLANG, setjmp_only()), Some((Js, false, true)));
        assert_eq!(lowers(&named(""), setjmp_only()), Some((Js, false, true)));
        let wasm = |wasm_exceptions| {
            with_flags(LlvmFlags { wasm_setjmp: true, wasm_exceptions, ..LlvmFlags::default() })
        };
        assert_eq!(lowers(&CLANG, wasm(false)), Some((Wasm, false, true)));
        assert_eq!(lowers(&CLANG, wasm(true)), Some((Wasm, true, true)));
    }

    #[test]
    fn a_parameter_beats_an_option_and_an_option_beats_a_flag() {
        let options = |word: &str| Options { selection: word.parse().unwrap(), ..setjmp_only() };
        assert_eq!(lowers(&CLANG, options("wasm")), Some((Wasm, false, true)));
        assert_eq!(lowers(&CLANG, options("off")), None);
        assert_eq!(lowers(&named("js;no-sjlj"), options("off")), Some((Js, true, false)));
    }

    #[test]
    fn llvms_flags_must_agree_on_a_mechanism() {
        let flags =
            LlvmFlags { emscripten_setjmp: true, wasm_setjmp: true, ..LlvmFlags::default() };
        let refusal =
            resolve(&CLANG, &with_flags(flags), &Input::default()).unwrap_err().to_string();
        assert!(refusal.contains("cannot be combined with `-wasm-enable-sjlj`"), "{refusal}");
    }

    #[test]
    fn outlines_from_o1_unless_plain() {
        let outlines = |request: &Request| chosen(request, setjmp_only()).unwrap().1.outlines;
        assert!(outlines(&CLANG) && outlines(&named("")));
        assert!(
            !outlines(&Request::Pipeline { stage: Stage::OptimizerLast, optimizing: false })
                && !outlines(&named("plain"))
        );
    }

    #[test]
    fn checks_frames_at_o0_unless_told() {
        let checks = |optimizing, checks_frames| {
            let request = Request::Pipeline { stage: Stage::OptimizerLast, optimizing };
            let selection = Selection::Mechanism(MechanismKind::Portable);
            let options = Options { selection, checks_frames, ..Options::default() };
            chosen(&request, options).unwrap().1.checks_frames
        };
        assert!(checks(false, None) && checks(true, Some(true)));
        assert!(!checks(true, None) && !checks(false, Some(false)));
    }

    #[test]
    fn the_allow_list_knows_mains_other_name() {
        let emscripten_exceptions_allowed = vec!["f".to_owned(), "__original_main".to_owned()];
        let flags = LlvmFlags { emscripten_exceptions_allowed, ..LlvmFlags::default() };
        let (_, config) = chosen(&named(""), with_flags(flags)).unwrap();
        assert!(config.runs_handlers_of("f") && config.runs_handlers_of("main"));
        assert!(!config.runs_handlers_of("g"));
    }
}
