//! How a pass was asked for, and the syntax that all passes share for it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Request {
    /// By name in `-passes=`, with the parameters between its angle brackets.
    Named(Vec<String>),
    /// By being loaded, as part of a default pipeline.
    Pipeline { optimizing: bool },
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
