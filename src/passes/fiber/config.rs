//! What to do and how: from parameters first, then options.

use crate::diagnostic::Refusal;
use crate::ir::host::{ListOption, Switch, TextOption};
use crate::options::{Request, Stage, choose};

pub(crate) fn register_options() {
    TextOption::Fiber.register("Which files get fiber-safe thread-locals: marked, all, off");
    TextOption::FiberStrategy.register("How they are made safe: reload, accessor, split");
    TextOption::FiberCheck.register("Only list what may go wrong: off, warn, error");
    ListOption::FiberSuspend.register("Functions that suspend a fiber, beside the marked ones");
    Switch::FiberQuiet.register("Do not warn of saved pointers or of optimised input");
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    Reload,
    /// `reload` with no inline sequence, for TLS schemes that the IR does not tell of.
    Accessor,
    Split,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Severity {
    Warn,
    Error,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Marked,
    All,
    Off,
}

const SCOPES: [(&str, Scope); 3] =
    [("marked", Scope::Marked), ("all", Scope::All), ("off", Scope::Off)];
const STRATEGIES: [(&str, Strategy); 3] =
    [("reload", Strategy::Reload), ("accessor", Strategy::Accessor), ("split", Strategy::Split)];
const CHECKS: [(&str, Option<Severity>); 3] =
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
}

#[derive(Default)]
pub(super) struct Flags {
    scope: String,
    strategy: String,
    check: String,
    quiet: bool,
    suspend_names: Vec<String>,
}

impl Flags {
    pub(super) fn of_host() -> Self {
        Self {
            scope: TextOption::Fiber.value(),
            strategy: TextOption::FiberStrategy.value(),
            check: TextOption::FiberCheck.value(),
            quiet: Switch::FiberQuiet.is_on(),
            suspend_names: ListOption::FiberSuspend.values(),
        }
    }
}

impl Config {
    /// `None` if the pass is to do nothing.
    pub(super) fn resolve(request: &Request, flags: &Flags) -> Result<Option<Self>, Refusal> {
        let mut scope = choose(TextOption::Fiber.name(), &flags.scope, &SCOPES)?;
        let mut check = choose(TextOption::FiberCheck.name(), &flags.check, &CHECKS)?.flatten();
        let by_option = choose(TextOption::FiberStrategy.name(), &flags.strategy, &STRATEGIES)?;

        let mut by_parameter: Option<(&str, Strategy)> = None;
        for word in request.parameters() {
            match (word.as_str(), STRATEGIES.into_iter().find(|(name, _)| name == word)) {
                (_, Some(named)) => match by_parameter.replace(named) {
                    Some((earlier, _)) if earlier != word => {
                        return Err(Refusal::conflict(earlier, word));
                    }
                    _ => {}
                },
                ("all", _) => scope = Some(Scope::All),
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
        Ok((scope != Some(Scope::Off)).then(|| Self {
            strategy: by_parameter.map(|(_, strategy)| strategy).or(by_option).unwrap_or(default),
            all: scope == Some(Scope::All),
            check,
            quiet: flags.quiet,
            suspend_names: flags.suspend_names.clone(),
            is_linking: request.stage() == Some(Stage::LinkStart),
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

    fn config(request: &Request, flags: Flags) -> Option<Config> {
        Config::resolve(request, &flags).map_err(|refusal| refusal.to_string()).unwrap()
    }

    #[test]
    fn clang_reloads_and_a_named_pass_splits() {
        assert_eq!(config(&CLANG, Flags::default()).unwrap().strategy, Strategy::Reload);
        assert_eq!(config(&named(""), Flags::default()).unwrap().strategy, Strategy::Split);
    }

    #[test]
    fn a_parameter_beats_an_option() {
        let flags = || Flags { scope: "off".into(), strategy: "split".into(), ..Flags::default() };
        assert_eq!(config(&CLANG, flags()), None);
        let chosen = config(&named("reload;all"), flags()).unwrap();
        assert!(chosen.all && chosen.strategy == Strategy::Reload);
    }
}
