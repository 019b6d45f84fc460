//! Corrects each thing that describes a module's code, once that has moved.

pub(crate) mod build_id;
pub(crate) mod dwarf;
pub(crate) mod metadata;
pub(crate) mod names;
mod source_map;
