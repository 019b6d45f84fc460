//! Questions about the IR that any pass may ask. Nothing here edits it.

pub(crate) mod calls;
pub(crate) mod crossing;
pub(crate) mod effects;
pub(crate) mod flow;
pub(crate) mod funclets;
pub(crate) mod graph;
pub(crate) mod group;
pub(crate) mod host;
pub(crate) mod liveness;
pub(crate) mod promise;
pub(crate) mod suspend;
