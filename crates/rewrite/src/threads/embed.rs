//! Copies the runtime, which is a module of its own in runtime/, into the program's.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use wasm_encoder::{ExportKind, MemArg, MemArgTarget, ValType};
use wasmlower_wasm::snippets::trap;
use wasmlower_wasm::{Body, Callee, Module, Op, Plain};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/threads.wasm"));
pub(super) const WASI: &str = "wasi_snapshot_preview1";
/// The runtime's first memory, which becomes a part of the program's.
const OWN_MEMORY: MemArgTarget = MemArgTarget::Memory(0);

/// Where the runtime's parts are in the program.
pub(super) struct Runtime {
    /// Its exports, and the functions that it imports from the pass, which have no bodies yet.
    indices: HashMap<String, u32>,
    /// The texts that it knows by their numbers.
    pub(super) messages: Vec<String>,
}

/// What the runtime asks about the program.
pub(super) struct Facts {
    pub(super) size_of_globals: u32,
    pub(super) most_pages: u32,
}

impl Runtime {
    pub(super) fn embed(module: &mut Module, facts: &Facts) -> Result<Self> {
        let source = Module::parse(RUNTIME)?;
        let mut runtime = Self { indices: HashMap::new(), messages: Vec::new() };
        let mut functions: Vec<u32> = Vec::new();
        for (import, index) in source.imports().iter().zip(0..) {
            let signature = source.signature_of(index).clone();
            if import.module != WASI {
                let name = format!("threads.{}", import.name);
                functions.push(module.add_function(&name, signature, trap()));
                runtime.indices.insert(import.name.into(), functions[index as usize]);
                continue;
            }
            let function = module.import_function(WASI, import.name, signature.clone());
            ensure!(
                *module.signature_of(function) == signature,
                "it imports {} with another type than WASI's",
                import.full_name()
            );
            functions.push(function);
        }
        let names: HashMap<u32, _> = source.function_names().collect();
        for function in source.defined_functions() {
            let name = format!("threads.{}", names[&function]);
            functions.push(module.add_function(
                &name,
                source.signature_of(function).clone(),
                trap(),
            ));
        }

        let globals = runtime.add_globals(module, &source, facts);
        for export in source.exports() {
            let index = match (export.kind, globals.get(export.index as usize)) {
                (ExportKind::Global, Some(&Plain::GlobalGet(global))) => global,
                _ => functions[export.index as usize],
            };
            runtime.indices.insert(export.name.clone(), index);
        }
        let translation = Translation { functions, globals, base: runtime.get("base") };
        for function in source.defined_functions() {
            let body = translation.of(&source.body(function));
            module.replace_body(translation.functions[function as usize], &body);
        }
        Ok(runtime)
    }

    /// Returns what reads each of the source's. An imported one is a constant.
    fn add_globals(
        &mut self,
        module: &mut Module,
        source: &Module,
        facts: &Facts,
    ) -> Vec<Plain<'static>> {
        let imports = source.imported_globals();
        let texts = imports.iter().filter(|import| import.module == "text").count() as u32;
        let mut globals: Vec<Plain> = Vec::new();
        for import in imports {
            globals.push(Plain::I32Const(match import.name {
                "size_of_globals" => facts.size_of_globals,
                "most_pages" => facts.most_pages,
                "first_name" => texts,
                text => {
                    self.messages.push(text.into());
                    self.messages.len() as u32 - 1
                }
            } as i32));
        }
        let own = globals.len() as u32..source.global_count();
        globals.extend(own.map(|g| Plain::GlobalGet(module.add_global(source.type_of_global(g)))));
        globals
    }

    /// The function or the global of that name.
    pub(super) fn get(&self, name: &str) -> u32 {
        self.indices[name]
    }
}

struct Translation {
    functions: Vec<u32>,
    globals: Vec<Plain<'static>>,
    /// The global that says where the runtime's own memory begins.
    base: u32,
}

impl Translation {
    fn of(&self, source: &Body) -> Body {
        use Plain::*;
        let mut body = source.blank();
        let (word, wide) = (body.add_local(ValType::I32), body.add_local(ValType::I64));
        for instruction in &source.instructions {
            let mut op = instruction.op.clone();
            match &mut op {
                Op::Call(Callee::Direct(function)) => {
                    *function = self.functions[*function as usize];
                }
                Op::Plain(plain) => match plain {
                    GlobalGet(global) => *plain = self.globals[*global as usize].clone(),
                    GlobalSet(global) => {
                        let GlobalGet(own) = self.globals[*global as usize] else {
                            unreachable!("no imported global is mutable")
                        };
                        *global = own;
                    }
                    I32Load(place) | I32Load8U(place) | I64Load(place) => {
                        self.rebase(&mut body, place, None);
                    }
                    I32Store(place) | I32Store8(place) => self.rebase(&mut body, place, Some(word)),
                    I64Store(place) => self.rebase(&mut body, place, Some(wide)),
                    // The runtime has these only for the program's memory.
                    MemorySize(memory) | MemoryGrow(memory) | MemoryFill(memory) => *memory = 0,
                    MemoryCopy { src_mem, dst_mem } => (*src_mem, *dst_mem) = (0, 0),
                    _ => {}
                },
                _ => {}
            }
            body.push(op);
        }
        body
    }

    /// A store's value waits in the local `value` while its address changes.
    fn rebase(&self, body: &mut Body, place: &mut MemArg, value: Option<u32>) {
        if std::mem::replace(&mut place.target, MemArgTarget::Memory(0)) == OWN_MEMORY {
            body.extend(value.map(Plain::LocalSet));
            body.extend([Plain::GlobalGet(self.base), Plain::I32Add]);
            body.extend(value.map(Plain::LocalGet));
        }
    }
}

#[cfg(test)]
mod tests {
    /// Any other would not be moved to the runtime's own memory.
    #[test]
    fn the_runtime_has_only_known_accesses() -> anyhow::Result<()> {
        let known = ["i32.load", "i32.load8_u", "i64.load", "i32.store", "i32.store8", "i64.store"];
        let text = wasmprinter::print_bytes(super::RUNTIME)?;
        let is_access = |word: &&str| word.contains(".load") || word.contains(".store");
        let others: Vec<&str> = text
            .split_whitespace()
            .filter(is_access)
            .filter(|word| !known.contains(word))
            .collect();
        assert!(others.is_empty() && text.contains("i32.load"), "{others:?}");
        Ok(())
    }
}
