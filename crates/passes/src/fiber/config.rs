//! The pass's settings. A pass parameter overrides the corresponding command-line option.

use crate::diagnostic::Refusal;
use crate::request::{Request, Stage};

#[derive(Default)]
pub struct Options {
    pub scope: Scope,
    /// `None` means `reload` in a default pipeline, and `split` when `-passes=` names the pass.
    pub strategy: Option<Strategy>,
    /// If present, the pass changes nothing, and reports what may go wrong.
    pub check: Option<Severity>,
    pub quiet: bool,
    /// Whether the scope is `All` for WASI's target with threads. A config file cannot ask for the target.
    pub on_wasi_threads: bool,
    /// Words such as `no-held-lock`.
    pub warnings: Vec<String>,
    /// Names or patterns of the functions that suspend, beside those that the source marks.
    pub suspend_names: Vec<String>,
    /// Whether the compiler writes its x86 assembly in Intel's syntax, as with `-masm=intel`.
    pub has_intel_syntax: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Reload,
    /// Like `Reload`, but always through a call. This is for TLS schemes that are not visible in
    /// the IR, such as emulated TLS.
    Accessor,
    Split,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warn,
    Error,
}

/// Which modules the pass treats.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    Marked,
    All,
    Off,
}

pub(crate) const SCOPES: [(&str, Scope); 3] =
    [("marked", Scope::Marked), ("all", Scope::All), ("off", Scope::Off)];
pub(crate) const STRATEGIES: [(&str, Strategy); 3] =
    [("reload", Strategy::Reload), ("accessor", Strategy::Accessor), ("split", Strategy::Split)];
pub(crate) const CHECKS: [(&str, Option<Severity>); 3] =
    [("off", None), ("warn", Some(Severity::Warn)), ("error", Some(Severity::Error))];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Config {
    pub(super) strategy: Strategy,
    /// Whether a module is treated even if it refers to no suspend point.
    pub(super) all: bool,
    /// If present, nothing is changed.
    pub(super) check: Option<Severity>,
    pub(super) quiet: bool,
    pub(super) suspend_names: Vec<String>,
    pub(super) is_linking: bool,
    pub(super) has_intel_syntax: bool,
}

impl Config {
    /// `None` if the pass is to do nothing.
    pub(super) fn resolve(request: &Request, options: &Options) -> Result<Option<Self>, Refusal> {
        let (mut scope, mut check) = (options.scope, options.check);
        let mut by_parameter: Option<(&str, Strategy)> = None;
        for word in request.parameters() {
            match (word.as_str(), STRATEGIES.into_iter().find(|(name, _)| name == word)) {
                (_, Some(named)) => match by_parameter.replace(named) {
                    Some((earlier, _)) if earlier != word => {
                        return Err(Refusal::conflict(earlier, word));
                    }
                    _ => {}
                },
                ("all", _) => scope = Scope::All,
                ("check", _) => check = Some(Severity::Warn),
                ("check=error", _) => check = Some(Severity::Error),
                _ => {
                    let known = "split, reload, accessor, all, check or check=error";
                    return Err(Refusal::unknown_parameter(word, known));
                }
            }
        }

        let is_named = matches!(request, Request::Named(_));
        let default = if is_named { Strategy::Split } else { Strategy::Reload };
        Ok((scope != Scope::Off).then(|| Self {
            strategy: by_parameter
                .map(|(_, strategy)| strategy)
                .or(options.strategy)
                .unwrap_or(default),
            all: scope == Scope::All,
            check,
            quiet: options.quiet,
            suspend_names: options.suspend_names.clone(),
            is_linking: request.stage() == Some(Stage::LinkStart),
            has_intel_syntax: options.has_intel_syntax,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLANG: Request = Request::Pipeline { stage: Stage::Start, optimizing: true };

    fn named(parameters: &str) -> Request {
        Request::parse(&format!("p<{parameters}>"), "p").unwrap()
    }

    fn config(request: &Request, options: Options) -> Option<Config> {
        Config::resolve(request, &options).map_err(|refusal| refusal.to_string()).unwrap()
    }

    #[test]
    fn clang_reloads_and_a_named_pass_splits() {
        assert_eq!(config(&CLANG, Options::default()).unwrap().strategy, Strategy::Reload);
        assert_eq!(config(&named(""), Options::default()).unwrap().strategy, Strategy::Split);
    }

    #[test]
    fn a_parameter_beats_an_option() {
        let options =
            || Options { scope: Scope::Off, strategy: Some(Strategy::Split), ..Options::default() };
        assert_eq!(config(&CLANG, options()), None);
        let chosen = config(&named("reload;all"), options()).unwrap();
        assert!(chosen.all && chosen.strategy == Strategy::Reload);
    }
}
