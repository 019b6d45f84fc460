//! The table of the runtime's messages, and of the names by which it says where a thread waits.

use std::collections::HashMap;

use wasm_encoder::Function;
use wasmlower_wasm::Module;
use wasmlower_wasm::snippets::push_parameters;

use super::embed::Runtime;
use crate::names::source_name;

/// In bytes. The runtime has room for a little more.
const LONGEST_NAME: usize = 100;

/// `resumable` has the functions that can save their frames, by their numbers.
pub(super) fn add(module: &mut Module, runtime: &Runtime, resumable: &[u32]) {
    let known: HashMap<u32, _> = module.function_names().collect();
    let name = |&function: &u32| match module.original_of(function).map(|own| known.get(&own)) {
        Some(Some(name)) => shorten(&source_name(name.as_bytes().into())),
        Some(None) => format!("#{}", module.final_index(function)),
        None => String::new(),
    };
    let texts: Vec<String> =
        runtime.messages.iter().cloned().chain(resumable.iter().map(name)).collect();

    let mut place = (texts.len() + 1) * size_of::<u32>();
    let mut table: Vec<u8> = (place as u32).to_le_bytes().into();
    for text in &texts {
        place += text.len();
        table.extend((place as u32).to_le_bytes());
    }
    table.extend(texts.concat().bytes());
    let (segment, mut body) = (module.add_passive_data(&table), Function::new([]));
    push_parameters(&mut body.instructions(), 3);
    body.instructions().memory_init(0, segment).end();
    module.define(runtime.get("copy_text"), body);
}

/// Leaves out what is in brackets, which is most of a name in C++.
fn shorten(name: &str) -> String {
    let (mut short, mut depth) = (String::new(), 0_usize);
    for character in name.chars() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' if depth > 0 => depth -= 1,
            _ if depth == 0 && short.len() < LONGEST_NAME => short.push(character),
            _ => {}
        }
    }
    short.trim_start_matches([':', ' ']).trim_end().into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn shortens() {
        let name = "(anonymous namespace)::pool<std::pair<int, int>>::take[abi:v1](int (*)(char))";
        assert_eq!(super::shorten(name), "pool::take");
        assert_eq!(super::shorten("queue::operator->()"), "queue::operator->");
    }
}
