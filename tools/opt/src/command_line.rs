//! Reads wasm-opt's command line. We know its options, and take any other word for one of its passes.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasmlower_rewrite::asyncify::Options;

/// wasm-opt's options that hold for all passes, wherever they stand. So do those that name a feature.
const SETTINGS: &str = "--mvp-features -mvp --all-features -all --detect-features --quiet -q --debug -d \
    --no-validation -n --closed-world -cw --preserve-type-order --emit-module-names --no-stack-ir \
    --generate-stack-ir --optimize-stack-ir --converge -c --inline-functions-with-loops -ifwl \
    --ignore-implicit-traps -iit --traps-never-happen -tnh --low-memory-unused -lmu --fast-math -ffm \
    --zero-filled-memory -uim";
const SETTINGS_WITH_VALUES: &str = "--optimize-level -ol --shrink-level -s --skip-pass -sp \
    --always-inline-max-function-size -aimfs --flexible-inline-max-function-size -fimfs \
    --one-caller-inline-max-function-size -ocimfs --inline-max-combined-binary-size -imcbs \
    --partial-inlining-ifs -pii";
const FEATURES: &str = "bulk-memory bulk-memory-opt call-indirect-overlong compact-imports custom-descriptors \
    custom-page-sizes exception-handling extended-const fp16 gc memory64 multibyte multimemory multi-memory \
    multivalue mutable-globals nontrapping-float-to-int reference-types relaxed-atomics relaxed-simd \
    shared-everything sign-ext simd stack-switching strings tail-call threads typed-function-references \
    wide-arithmetic";
/// These act on the result of all passes.
const FINISHERS: &str = "--emit-text -S --emit-exnref --experimental-new-eh --print-stack-ir";

const OUR_OPTIONS: [&str; 5] =
    ["--asyncify", "--lower-exceptions", "--lower-threads", "--binaryen-root", "--costs"];

pub(crate) enum Command {
    Help,
    Version,
    BinaryenRoot,
    /// All of it is for wasm-opt.
    Forward,
    Run(Box<Job>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pass {
    LowerExceptions,
    LowerThreads,
    Asyncify,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Ours(Pass),
    Theirs(Vec<OsString>),
}

#[derive(Default)]
pub(crate) struct Job {
    pub(crate) input: PathBuf,
    pub(crate) output: Option<PathBuf>,
    pub(crate) input_map: Option<PathBuf>,
    pub(crate) output_map: Option<PathBuf>,
    pub(crate) map_url: Option<String>,
    pub(crate) keeps_debug_info: bool,
    /// This waits for the end, because each run of wasm-opt learns the features from the module.
    pub(crate) strips_features: bool,
    pub(crate) stages: Vec<Stage>,
    /// For each run of wasm-opt.
    pub(crate) settings: Vec<OsString>,
    pub(crate) asyncify: Options,
    /// The functions of `--why`.
    pub(crate) questions: Vec<String>,
}

#[derive(Default)]
struct Parser {
    job: Job,
    inputs: Vec<PathBuf>,
    finishers: Vec<OsString>,
    /// Each is `NAME` or `NAME@VALUE`.
    asyncify_arguments: Vec<String>,
}

fn is_in(list: &str, option: &str) -> bool {
    list.split_whitespace().any(|known| known == option)
}

impl Command {
    pub(crate) fn parse(arguments: &[OsString]) -> Result<Self> {
        let has = |option: &str| arguments.iter().any(|word| word == option);
        if arguments.is_empty() || has("--help") || has("-h") {
            return Ok(Self::Help);
        } else if has("--version") {
            return Ok(Self::Version);
        } else if has("--binaryen-root") {
            ensure!(arguments.len() == 1, "--binaryen-root takes no other argument");
            return Ok(Self::BinaryenRoot);
        }
        let (mut parser, mut words) = (Parser::default(), arguments.iter());
        while let Some(word) = words.next() {
            match word.to_str().filter(|text| text.starts_with('-') && *text != "-") {
                Some(text) => parser.read_option(text, &mut words)?,
                None => parser.inputs.push(word.into()),
            }
        }
        parser.finish()
    }
}

impl Parser {
    fn read_option(&mut self, word: &str, rest: &mut std::slice::Iter<OsString>) -> Result<()> {
        let (option, joined) =
            word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        let mut value = || {
            joined
                .map(OsString::from)
                .or_else(|| rest.next().cloned())
                .with_context(|| format!("{option} needs a value"))
        };
        let text = |value: OsString| {
            value.into_string().map_err(|_| anyhow!("the value of {option} is not UTF-8"))
        };
        let job = &mut self.job;
        match option {
            _ if OUR_OPTIONS.contains(&option) && joined.is_some() => {
                bail!("{option} takes no value")
            }
            "--asyncify" => job.stages.push(Stage::Ours(Pass::Asyncify)),
            "--lower-exceptions" => job.stages.push(Stage::Ours(Pass::LowerExceptions)),
            // A thread cannot be resumed inside a `try`.
            "--lower-threads" => {
                job.stages.extend([Pass::LowerExceptions, Pass::LowerThreads].map(Stage::Ours));
            }
            "--why" => job.questions.push(text(value()?)?),
            "--costs" => job.asyncify.measures = true,
            "--output" | "-o" => job.output = Some(value()?.into()),
            "--input-source-map" | "-ism" => job.input_map = Some(value()?.into()),
            "--output-source-map" | "-osm" => job.output_map = Some(value()?.into()),
            "--output-source-map-url" | "-osu" => job.map_url = Some(text(value()?)?),
            "--debuginfo" | "-g" => job.keeps_debug_info = true,
            "--strip-target-features" => job.strips_features = true,
            "--pass-arg" | "-pa" => self.read_pass_argument(&text(value()?)?),
            _ if is_in(SETTINGS_WITH_VALUES, option) => {
                job.settings.extend([option.into(), value()?]);
            }
            _ if is_in(SETTINGS, option) => job.settings.push(word.into()),
            _ if option.starts_with("--enable-") || option.starts_with("--disable-") => {
                check_feature(option)?;
                job.settings.push(word.into());
            }
            _ if is_in(FINISHERS, option) => self.finishers.push(word.into()),
            _ => {
                if let Some(meant) = nearest(option, &OUR_OPTIONS) {
                    bail!("there is no option {option}; did you mean {meant}?");
                }
                add_foreign(&mut job.stages, word.into());
            }
        }
        Ok(())
    }

    /// One whose key is the name of a pass belongs to the last such pass.
    fn read_pass_argument(&mut self, argument: &str) {
        if let Some(ours) = argument.strip_prefix(Options::PREFIX) {
            return self.asyncify_arguments.push(ours.into());
        }
        let pass = OsString::from(format!("--{}", argument.split('@').next().unwrap_or_default()));
        let owner = self.job.stages.iter_mut().rev().find_map(|stage| match stage {
            Stage::Theirs(words) if words.contains(&pass) => Some(words),
            _ => None,
        });
        owner.unwrap_or(&mut self.job.settings).push(format!("--pass-arg={argument}").into());
    }

    fn finish(self) -> Result<Command> {
        let Self { mut job, inputs, finishers, asyncify_arguments } = self;
        let place = |pass: Pass| job.stages.iter().position(|stage| *stage == Stage::Ours(pass));
        let (asyncify, lowering) = (place(Pass::Asyncify), place(Pass::LowerExceptions));
        let explains = job.asyncify.measures || !job.questions.is_empty();
        ensure!(asyncify.is_some() || !explains, "--why and --costs need --asyncify");
        match (asyncify, lowering) {
            (None, None) => return Ok(Command::Forward),
            // An exception is simpler to save once it is lowered.
            (Some(earlier), Some(later)) if earlier < later => {
                job.stages[earlier..=later].rotate_right(1);
            }
            _ => {}
        }
        job.input = match <[PathBuf; 1]>::try_from(inputs) {
            Ok([input]) => input,
            Err(inputs) => {
                bail!("it takes one input, and the command has {}: {inputs:?}", inputs.len())
            }
        };
        finishers.into_iter().for_each(|word| add_foreign(&mut job.stages, word));
        for argument in asyncify_arguments {
            let (name, value) = argument.split_once('@').unwrap_or((&argument, "1"));
            set_asyncify_option(&mut job.asyncify, name, value)
                .with_context(|| format!("in --pass-arg={}{name}", Options::PREFIX))?;
        }
        let prints = explains
            || job.asyncify.is_verbose
            || matches!(job.stages.last(), Some(Stage::Theirs(_)));
        ensure!(job.output.is_some() || prints, "the command has no output; give -o FILE");
        Ok(Command::Run(job.into()))
    }
}

/// A later Binaryen will have more, so only a name that is near to a known one is an error.
fn check_feature(option: &str) -> Result<()> {
    let feature = option.trim_start_matches('-').split_once('-').map_or("", |(_, feature)| feature);
    match nearest(feature, &Vec::from_iter(FEATURES.split_whitespace())) {
        Some(meant) if meant != feature => {
            bail!("there is no option {option}; did you mean the feature {meant}?")
        }
        _ => Ok(()),
    }
}

fn add_foreign(stages: &mut Vec<Stage>, word: OsString) {
    match stages.last_mut() {
        Some(Stage::Theirs(words)) => words.push(word),
        _ => stages.push(Stage::Theirs(vec![word])),
    }
}

fn set_asyncify_option(options: &mut Options, name: &str, value: &str) -> Result<()> {
    if !Options::NAMES.contains(&name) {
        match nearest(name, &Options::NAMES) {
            Some(meant) => {
                bail!("there is no such argument; did you mean {}{meant}?", Options::PREFIX)
            }
            None => bail!("there is no such argument; choose from {}", Options::NAMES.join(", ")),
        }
    }
    let read = |file: &str| fs::read_to_string(file).with_context(|| format!("cannot read {file}"));
    options.set(name, value.strip_prefix('@').map(read).transpose()?.as_deref().unwrap_or(value))
}

fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let distance = |known: &&str| strsim::damerau_levenshtein(word, known);
    known
        .iter()
        .copied()
        .min_by_key(distance)
        .filter(|known| distance(known) <= known.len().div_ceil(8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Command> {
        Command::parse(&Vec::from_iter(line.split(' ').map(OsString::from)))
    }

    fn theirs(line: &str) -> Stage {
        Stage::Theirs(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn keeps_the_order_of_passes_and_shares_settings() {
        let line = "-S --post-emscripten -O2 -lmu --asyncify --pass-arg=asyncify-asserts --set-globals \
                    -pa set-globals@a=1 --pass-arg=other@2 in -o out --enable-simd -s 1 --lower-exceptions";
        let Ok(Command::Run(job)) = parse(line) else { panic!("it is a job") };
        let ours = [Pass::LowerExceptions, Pass::Asyncify].map(Stage::Ours);
        assert_eq!(job.stages[0], theirs("--post-emscripten -O2"));
        assert_eq!(job.stages[1..3], ours);
        assert_eq!(job.stages[3..], [theirs("--set-globals --pass-arg=set-globals@a=1 -S")]);
        assert_eq!(
            Stage::Theirs(job.settings),
            theirs("-lmu --pass-arg=other@2 --enable-simd -s 1")
        );
    }

    #[test]
    fn forwards_a_command_without_our_passes() {
        assert!(matches!(
            parse("in -O2 --mod-asyncify-never-unwind --const-hoisting"),
            Ok(Command::Forward)
        ));
    }
}
