//! Objects of empty functions.
//!
//! Debug information counts from the start of the code section, which begins with the number of
//! functions. If the functions that we add made that number a byte longer, every address would be wrong. So the link is
//! repeated with enough functions to make it that long already.

use wasm_encoder::{
    CodeSection, Encode, Function, FunctionSection, LinkingSection, Module, SymbolTable,
    TypeSection,
};

/// How many functions a module of `before` needs, if it is to end with `after`.
pub(crate) fn needed(before: usize, after: usize) -> usize {
    let length = |count: usize| {
        let mut bytes: Vec<u8> = Vec::new();
        count.encode(&mut bytes);
        bytes.len()
    };
    if length(before) == length(after) { 0 } else { after - before }
}

/// An object of `count` functions that the linker keeps.
pub(crate) fn object(count: usize) -> Vec<u8> {
    let (mut types, mut functions, mut code) =
        (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    let (mut symbols, mut empty) = (SymbolTable::new(), Function::new([]));
    types.ty().function([], []);
    empty.instructions().end();
    let flags = SymbolTable::WASM_SYM_BINDING_WEAK
        | SymbolTable::WASM_SYM_VISIBILITY_HIDDEN
        | SymbolTable::WASM_SYM_NO_STRIP;
    for index in 0..count as u32 {
        functions.function(0);
        code.function(&empty);
        symbols.function(flags, index, Some(&format!("wasmlower.padding.{index}")));
    }
    let mut module = Module::new();
    module.section(&types).section(&functions).section(&code);
    module.section(LinkingSection::new().symbol_table(&symbols));
    module.finish()
}
