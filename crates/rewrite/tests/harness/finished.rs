//! Runs the passes that need no runtime. rewind.mjs is the host for `asyncify`.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{
    BlockType, EntityType, ExportKind, Function, ImportSection, MemoryType, SectionId, TypeSection,
    ValType,
};
use wasmlower_rewrite::{asyncify, exceptions};
use wasmlower_wasm::Module;
use wasmlower_wasm::snippets::push_parameters;

use super::{export, exported, global, probes, wrap};

/// Where rewind.mjs has the buffer for an unwind.
const BUFFER: i32 = 16;

pub(crate) fn lower(input: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::parse(input)?;
    exceptions::lower(&mut module, &mut |_, _| {})?;
    Ok(module.finish()?.bytes)
}

/// Has each event unwind while the global `schedules` is set. The probes start that themselves.
pub(crate) fn asyncify(
    input: &[u8],
    memory64: bool,
    arguments: &[(&str, &str)],
) -> Result<Vec<u8>> {
    let input = with_imports(input, memory64)?;
    let mut module = Module::parse(&input)?;
    let memory =
        MemoryType { minimum: 16, maximum: None, memory64, shared: false, page_size_log2: None };
    let (memory, schedules) =
        (module.add_memory(memory), global(&mut module, "schedules", ValType::I32));
    export(&mut module, "frames", ExportKind::Memory, memory);
    let events: Vec<u32> = [probes::PLAIN, probes::WITH_RESULT]
        .iter()
        .filter_map(|name| exported(&module, name))
        .collect();
    for (&event, wrapper) in events.iter().zip(wrap(&mut module, &events)) {
        let mut body = Function::new([]);
        let code = &mut body.instructions();
        code.call(GET_STATE).if_(BlockType::Empty).call(STOP_REWIND).else_();
        code.global_get(schedules).if_(BlockType::Empty);
        if memory64 {
            code.i64_const(BUFFER.into())
        } else {
            code.i32_const(BUFFER)
        };
        code.call(START_UNWIND).i32_const(-1).return_().end().end();
        push_parameters(code, 1);
        code.call(event).end();
        module.define(wrapper, body);
    }

    let (input, mut options) = (module.finish()?.bytes, asyncify::Options::default());
    [("memory", "$frames")]
        .iter()
        .chain(arguments)
        .try_for_each(|(name, value)| options.set(name, value))?;
    let mut module = Module::parse(&input)?;
    asyncify::run(&mut module, &options, &[], &mut |_, _| {})?;
    Ok(module.finish()?.bytes)
}

const START_UNWIND: u32 = 0;
const STOP_REWIND: u32 = 1;
const GET_STATE: u32 = 2;

/// Adds those three imports before all others.
fn with_imports(input: &[u8], memory64: bool) -> Result<Vec<u8>> {
    let (first_type, mut output) =
        (Module::parse(input)?.type_count(), wasm_encoder::Module::new());
    let address = if memory64 { ValType::I64 } else { ValType::I32 };
    let mut importer = Importer { first_type, address, has_imported: false };
    importer.parse_core_module(&mut output, wasmparser::Parser::new(0), input)?;
    Ok(output.finish())
}

struct Importer {
    first_type: u32,
    address: ValType,
    has_imported: bool,
}

impl Importer {
    fn import(&mut self, section: &mut ImportSection) {
        for (name, ty) in
            ["start_unwind", "stop_rewind", "get_state"].into_iter().zip(self.first_type..)
        {
            section.import("asyncify", name, EntityType::Function(ty));
        }
        self.has_imported = true;
    }
}

impl Reencode for Importer {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(function + GET_STATE + 1)
    }

    fn parse_type_section(
        &mut self,
        new: &mut TypeSection,
        old: wasmparser::TypeSectionReader,
    ) -> Result<(), Error> {
        wasm_encoder::reencode::utils::parse_type_section(self, new, old)?;
        new.ty().function([self.address], []);
        new.ty().function([], []);
        new.ty().function([], [ValType::I32]);
        Ok(())
    }

    fn parse_import_section(
        &mut self,
        new: &mut ImportSection,
        old: wasmparser::ImportSectionReader,
    ) -> Result<(), Error> {
        self.import(new);
        wasm_encoder::reencode::utils::parse_import_section(self, new, old)
    }

    fn intersperse_section_hook(
        &mut self,
        module: &mut wasm_encoder::Module,
        _: Option<SectionId>,
        next: Option<SectionId>,
    ) -> Result<(), Error> {
        if next == Some(SectionId::Function) && !self.has_imported {
            let mut section = ImportSection::new();
            self.import(&mut section);
            module.section(&section);
        }
        Ok(())
    }
}
