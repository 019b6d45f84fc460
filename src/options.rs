//! How a pass was asked for, and the syntax that all passes share for it.

use crate::diagnostic::Refusal;

/// A place in the host's default pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Before any optimisation.
    Start,
    /// In the linker, before it inlines across files.
    LinkStart,
    OptimizerLast,
    /// Ahead of the backend, in a host that loaded us with `-load=` and not as a pass plugin.
    #[cfg_attr(feature = "llvm18", allow(dead_code))]
    CodeGenerator,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    /// By name in `-passes=`, with the parameters between its angle brackets.
    Named(Vec<String>),
    /// By being loaded, as part of a default pipeline.
    Pipeline { stage: Stage, optimizing: bool },
}

impl Request {
    /// Reads `name` or `name<one;two>`. Any other text is some other pass's.
    pub(crate) fn parse(text: &str, name: &str) -> Option<Self> {
        let list = match text.strip_prefix(name)? {
            "" => "",
            rest => rest.strip_prefix('<')?.strip_suffix('>')?,
        };
        let parameters = list.split(';').filter(|parameter| !parameter.is_empty());
        Some(Self::Named(parameters.map(str::to_owned).collect()))
    }

    pub(crate) fn parameters(&self) -> &[String] {
        match self {
            Self::Named(parameters) => parameters,
            Self::Pipeline { .. } => &[],
        }
    }

    pub(crate) fn stage(&self) -> Option<Stage> {
        match *self {
            Self::Named(_) => None,
            Self::Pipeline { stage, .. } => Some(stage),
        }
    }

    pub(crate) fn is_optimizing(&self) -> bool {
        !matches!(self, Self::Pipeline { optimizing: false, .. })
    }
}

/// What `text`, the value of `-option`, stands for. `None` if the option was not given.
pub(crate) fn choose<T: Copy>(
    option: &str,
    text: &str,
    choices: &[(&str, T)],
) -> Result<Option<T>, Refusal> {
    match choices.iter().find(|(name, _)| *name == text) {
        None if !text.is_empty() => {
            let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
            let cause = format!("unknown value `{text}` for -{option}");
            Err(Refusal::new(cause, format!("use one of {}", names.join(", "))))
        }
        found => Ok(found.map(|&(_, value)| value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_parameters() {
        assert_eq!(Request::parse("p", "p").unwrap().parameters(), [""; 0]);
        assert_eq!(Request::parse("p<>", "p").unwrap().parameters(), [""; 0]);
        assert_eq!(Request::parse("p<a;b-c;>", "p").unwrap().parameters(), ["a", "b-c"]);
    }

    #[test]
    fn leaves_other_names_to_the_host() {
        for text in ["q", "p2", "p<a", "p-x<a>"] {
            assert_eq!(Request::parse(text, "p"), None, "{text}");
        }
    }
}
