//! How a host asks for a pass, and what the pass may ask of the host in return.

/// A place in the host's default pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Before any optimisation.
    Start,
    /// In the linker, before it inlines across files.
    LinkStart,
    OptimizerLast,
    /// Ahead of the backend, in a host that loaded us with `-load=` and not as a pass plugin.
    CodeGenerator,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// By name in `-passes=`, with the parameters between its angle brackets.
    Named(Vec<String>),
    /// By being loaded, as part of a default pipeline.
    Pipeline { stage: Stage, optimizing: bool },
}

impl Request {
    /// Reads `name` or `name<one;two>`. Any other text is some other pass's.
    pub fn parse(text: &str, name: &str) -> Option<Self> {
        let list = match text.strip_prefix(name)? {
            "" => "",
            rest => rest.strip_prefix('<')?.strip_suffix('>')?,
        };
        let parameters = list.split(';').filter(|parameter| !parameter.is_empty());
        Some(Self::Named(parameters.map(str::to_owned).collect()))
    }

    pub fn parameters(&self) -> &[String] {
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

/// What a module needs of the code generator, once a pass has run on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    /// It needs `-wasm-enable-eh -exception-model=wasm`, whether or not the user gave them.
    pub wasm_exceptions: bool,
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
