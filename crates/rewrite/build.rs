//! Assembles the runtime of `--lower-threads`, so that building this crate needs no compiler for Wasm.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

const DIRECTORY: &str = "src/threads/runtime";
/// The imports must come first.
const FILES: [&str; 10] = [
    "imports",
    "memory",
    "queues",
    "heap",
    "timers",
    "scheduler",
    "waits",
    "wasi",
    "host",
    "report",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={DIRECTORY}");
    let read = |name| fs::read_to_string(Path::new(DIRECTORY).join(name).with_extension("wat"));
    let text: String = FILES.into_iter().map(read).collect::<Result<_, _>>()?;
    let module = wat::parse_str(with_constants(&text)).map_err(|error| error.to_string())?;
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("threads.wasm"), module)?)
}

/// The text format has no names for numbers, and an offset must be a number.
fn with_constants(text: &str) -> String {
    let mut constants: HashMap<&str, &str> = HashMap::new();
    for (name, value) in text.lines().filter_map(|line| line.strip_prefix(";; ")?.split_once(" = "))
    {
        assert!(constants.insert(name, value).is_none(), "{name} is defined twice");
    }
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let pieces = text.split_inclusive(is_separator).flat_map(|piece| {
        let (word, separator) = piece.split_at(piece.find(is_separator).unwrap_or(piece.len()));
        [constants.get(word).copied().unwrap_or(word), separator]
    });
    pieces.collect()
}
