//! Which of our passes belong at each place of the host's pipelines.

use std::cell::Cell;

use wasmlower_passes::{PASSES, Pass, Request, Stage};

/// An extension point of LLVM's module pipelines.
#[derive(Clone, Copy)]
pub(crate) enum Point {
    Start,
    EarlySimplification,
    FullLinkStart,
    OptimizerLast,
}

/// What one of the host's pass builders has shown of its pipeline so far.
#[derive(Default)]
pub(crate) struct Pipeline {
    has_started: Cell<bool>,
}

impl Pipeline {
    pub(crate) fn passes_at(&self, point: Point, optimizing: bool) -> Vec<Scheduled> {
        let stage = match point {
            Point::Start => {
                self.has_started.set(true);
                Stage::Start
            }
            // ThinLTO's link has no point of its own, but is the only pipeline that lacks a start.
            Point::EarlySimplification if self.has_started.get() => return Vec::new(),
            Point::EarlySimplification | Point::FullLinkStart => Stage::LinkStart,
            Point::OptimizerLast => Stage::OptimizerLast,
        };
        Scheduled::at(stage, optimizing)
    }
}

/// A pass that has its place in a pipeline.
pub(crate) struct Scheduled {
    pub(crate) pass: &'static Pass,
    pub(crate) request: Request,
}

impl Scheduled {
    /// The pass that `text` names in `-passes=`, if it is one of ours.
    pub(crate) fn named(text: &str) -> Option<Self> {
        PASSES.iter().find_map(|&pass| {
            let mut names = [&pass.name].into_iter().chain(pass.aliases);
            Some(Self { pass, request: names.find_map(|name| Request::parse(text, name))? })
        })
    }

    pub(crate) fn at(stage: Stage, optimizing: bool) -> Vec<Self> {
        let passes = PASSES.iter().filter(|pass| pass.stages.contains(&stage));
        passes
            .map(|&pass| Self { pass, request: Request::Pipeline { stage, optimizing } })
            .collect()
    }

    /// The pass as `-print-pipeline-passes` shows it.
    pub(crate) fn spelling(&self) -> String {
        match self.request.parameters() {
            [] => self.pass.name.to_owned(),
            parameters => format!("{}<{}>", self.pass.name, parameters.join(";")),
        }
    }
}
