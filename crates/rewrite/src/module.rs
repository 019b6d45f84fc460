//! A linked module, in which bodies, exports and the table's contents can be replaced, and functions and
//! globals added. All else keeps its bytes.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyhow::{Result, bail, ensure};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ConstExpr, Encode, ExportKind, ExportSection, FunctionSection, GlobalSection,
    GlobalType, InstructionSink, RawSection, SectionId, TypeSection, ValType,
};
use wasmparser::{
    Element, ElementItems, ElementKind, ExternalKind, FunctionBody, Operator, Parser, Payload,
    TypeRef,
};

use crate::code::push_zero;
use crate::names;

/// Custom sections that refer to places in the code.
const WITH_OFFSETS: [&str; 5] =
    [".debug_", "reloc.", "metadata.code.", "sourceMappingURL", "external_debug_info"];

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<ValType>,
    pub results: Vec<ValType>,
}

#[derive(Default)]
pub struct Module<'a> {
    sections: Vec<Section<'a>>,
    /// wasm-ld lists no signature twice, so two functions have the same one if their indices agree.
    pub types: Vec<Signature>,
    type_indices: HashMap<Signature, u32>,
    /// Only the functions.
    pub imports: Vec<Import<'a>>,
    pub exports: Vec<Export>,
    imported_globals: u32,
    globals: GlobalSection,
    /// The globals that the input defines.
    own_globals: Vec<wasmparser::Global<'a>>,
    /// The type of each function, imports first.
    pub function_types: Vec<u32>,
    pub bodies: Vec<Cow<'a, [u8]>>,
    /// Of some of the added functions, in order.
    names: Vec<(u32, String)>,
    /// The functions that start in the table, and how their segment begins.
    pub elements: Vec<u32>,
    segment_start: &'a [u8],
    pub table: Table,
    /// The tables that the host, or the module's own code, can read or write.
    shared_tables: HashSet<u32>,
    imported_tables: u32,

    /// Whether the code has a `ref.func`, a `call_ref` or a tail call.
    pub hands_out_functions: bool,
    pub calls_references: bool,
    pub has_tail_calls: bool,
}

/// The table that holds the functions whose address is taken.
#[derive(Default)]
pub struct Table {
    pub index: u32,
    /// Where [`Module::elements`] are.
    pub slots: Range<u32>,
    /// Whether it may come to hold other functions, or the host may call these.
    pub is_open: bool,
}

struct Section<'a> {
    id: u8,
    data: &'a [u8],
    /// The name and the contents, if it is a custom section.
    custom: Option<(&'a str, &'a [u8])>,
}

pub struct Import<'a> {
    pub module: &'a str,
    pub name: &'a str,
}

pub struct Export {
    pub name: String,
    pub kind: ExportKind,
    pub index: u32,
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            let custom = match &payload {
                Payload::CustomSection(section) => Some((section.name(), section.data())),
                _ => None,
            };
            let section =
                payload.as_section().map(|(id, range)| Section { id, data: &bytes[range], custom });
            module.sections.extend(section);
            module.read(payload, bytes)?;
        }
        module.table.is_open = module.shared_tables.contains(&module.table.index);
        Ok(module)
    }

    fn read(&mut self, payload: Payload<'a>, bytes: &'a [u8]) -> Result<()> {
        match payload {
            Payload::TypeSection(types) => {
                for ty in types.into_iter_err_on_gc_types() {
                    let ty = wasm_encoder::FuncType::try_from(ty?)?;
                    self.push_type(Signature {
                        parameters: ty.params().into(),
                        results: ty.results().into(),
                    });
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports {
                    let import = import?;
                    if let TypeRef::Table(_) = import.ty {
                        self.shared_tables.insert(self.imported_tables);
                        self.imported_tables += 1;
                    }
                    self.imported_globals += u32::from(matches!(import.ty, TypeRef::Global(_)));
                    if let TypeRef::Func(ty) = import.ty {
                        self.imports.push(Import { module: import.module, name: import.name });
                        self.function_types.push(ty);
                    }
                }
            }
            Payload::FunctionSection(types) => {
                self.function_types.extend(types.into_iter().collect::<Result<Vec<u32>, _>>()?);
            }
            Payload::GlobalSection(globals) => {
                self.own_globals = globals.clone().into_iter().collect::<Result<_, _>>()?;
                RoundtripReencoder.parse_global_section(&mut self.globals, globals)?;
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let wasmparser::Export { name, kind, index } = export?;
                    self.shared_tables.extend((kind == ExternalKind::Table).then_some(index));
                    self.exports.push(Export { name: name.to_owned(), kind: kind.into(), index });
                }
            }
            Payload::ElementSection(segments) => {
                ensure!(
                    segments.count() <= 1,
                    "it has several lists of elements, which wasm-ld does not write"
                );
                for segment in segments {
                    self.read_segment(segment?, bytes)?;
                }
            }
            Payload::CodeSectionEntry(body) => {
                self.note_instructions(&body)?;
                self.bodies.push(body.as_bytes().into());
            }
            _ => {}
        }
        Ok(())
    }

    fn read_segment(&mut self, segment: Element<'a>, bytes: &'a [u8]) -> Result<()> {
        let (ElementItems::Functions(functions), ElementKind::Active { table_index, offset_expr }) =
            (segment.items, segment.kind)
        else {
            bail!("its table is filled in a way that wasm-ld does not write");
        };
        let Operator::I32Const { value: first } = offset_expr.get_operators_reader().read()? else {
            bail!("its functions have no fixed addresses; link it statically");
        };
        self.segment_start = &bytes[segment.range.start..functions.range().start];
        self.table.index = table_index.unwrap_or(0);
        self.table.slots = first as u32..first as u32 + functions.count();
        self.elements = functions.into_iter().collect::<Result<_, _>>()?;
        Ok(())
    }

    fn note_instructions(&mut self, body: &FunctionBody) -> Result<()> {
        use Operator::*;
        for operator in body.get_operators_reader()? {
            match operator? {
                TableGet { table }
                | TableSet { table }
                | TableFill { table }
                | TableGrow { table }
                | TableInit { table, .. } => _ = self.shared_tables.insert(table),
                TableCopy { dst_table, src_table } => {
                    self.shared_tables.extend([dst_table, src_table]);
                }
                RefFunc { .. } => self.hands_out_functions = true,
                CallRef { .. } | ReturnCallRef { .. } => self.calls_references = true,
                ReturnCall { .. } | ReturnCallIndirect { .. } => self.has_tail_calls = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a custom section of this name refers to places in the code.
    pub fn has_offsets(name: &str) -> bool {
        WITH_OFFSETS.iter().any(|start| name.starts_with(start))
    }

    fn custom_sections(&self) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        self.sections.iter().filter_map(|section| section.custom)
    }

    pub fn refers_to_offsets(&self) -> bool {
        self.custom_sections().any(|(name, _)| Self::has_offsets(name))
    }

    pub fn has_relocations(&self) -> bool {
        self.custom_sections().any(|(name, _)| name.starts_with("reloc."))
    }

    /// Returns whether there were any.
    pub fn drop_custom_sections(&mut self, is_unwanted: impl Fn(&str) -> bool) -> bool {
        let before = self.sections.len();
        self.sections.retain(|section| !section.custom.is_some_and(|(name, _)| is_unwanted(name)));
        self.sections.len() < before
    }

    /// Reads a custom section that is a list of 32-bit indices.
    pub fn functions_in_section(&self, name: &str) -> HashSet<u32> {
        let lists = self.custom_sections().filter(|&(own, _)| own == name);
        let indices =
            lists.flat_map(|(_, data)| data.as_chunks().0).map(|&bytes| u32::from_le_bytes(bytes));
        // wasm-ld writes -1 for a function that it has discarded.
        indices.filter(|&index| (index as usize) < self.function_types.len()).collect()
    }

    pub fn exported_functions(&self) -> impl Iterator<Item = u32> {
        self.exports
            .iter()
            .filter(|export| export.kind == ExportKind::Func)
            .map(|export| export.index)
    }

    /// The index of the function that has this body.
    pub fn index_of(&self, body: usize) -> u32 {
        (self.imports.len() + body) as u32
    }

    pub fn signature_of(&self, function: u32) -> &Signature {
        &self.types[self.function_types[function as usize] as usize]
    }

    fn push_type(&mut self, signature: Signature) -> u32 {
        let index = self.types.len() as u32;
        self.type_indices.entry(signature.clone()).or_insert(index);
        self.types.push(signature);
        index
    }

    /// Returns the new function's index.
    pub fn add_function(&mut self, signature: Signature, body: wasm_encoder::Function) -> u32 {
        self.add_body(signature, body.into_raw_body())
    }

    pub fn add_body(&mut self, signature: Signature, body: Vec<u8>) -> u32 {
        let known = self.type_indices.get(&signature).copied();
        let ty = known.unwrap_or_else(|| self.push_type(signature));
        self.function_types.push(ty);
        self.bodies.push(body.into());
        self.index_of(self.bodies.len() - 1)
    }

    /// For backtraces. `function` must be the last that was added.
    pub fn name_function(&mut self, function: u32, name: String) {
        self.names.push((function, name));
    }

    pub fn replace_body(&mut self, function: u32, body: Vec<u8>) {
        self.bodies[function as usize - self.imports.len()] = body.into();
    }

    /// Adds a mutable global, and returns its index.
    pub fn add_global(&mut self, val_type: ValType) -> u32 {
        let mut zero: Vec<u8> = Vec::new();
        push_zero(&mut InstructionSink::new(&mut zero), val_type);
        self.globals
            .global(GlobalType { val_type, mutable: true, shared: false }, &ConstExpr::raw(zero));
        self.imported_globals + self.globals.len() - 1
    }

    /// Adds a global that starts as `global` does, and exports it in that one's place. `None` if the module
    /// imports that, or does not export it.
    pub fn export_copy_of_global(&mut self, global: u32) -> Option<u32> {
        let is_it =
            |export: &&mut Export| export.kind == ExportKind::Global && export.index == global;
        let mut exports = self.exports.iter_mut().filter(is_it).peekable();
        exports.peek()?;
        let original = self.own_globals.get(global.checked_sub(self.imported_globals)? as usize)?;
        let copied = RoundtripReencoder.parse_global(&mut self.globals, original.clone());
        copied.expect("it has been encoded once");
        let copy = self.imported_globals + self.globals.len() - 1;
        exports.for_each(|export| export.index = copy);
        Some(copy)
    }

    pub fn has_new_code(&self) -> bool {
        self.bodies.iter().any(|body| matches!(body, Cow::Owned(_)))
    }

    pub fn encode(&self) -> Vec<u8> {
        let (mut types, mut functions, mut code) =
            (TypeSection::new(), FunctionSection::new(), CodeSection::new());
        for Signature { parameters, results } in &self.types {
            types.ty().function(parameters.iter().copied(), results.iter().copied());
        }
        for (&ty, body) in self.function_types[self.imports.len()..].iter().zip(&self.bodies) {
            functions.function(ty);
            code.raw(body);
        }
        let mut exports = ExportSection::new();
        for Export { name, kind, index } in &self.exports {
            exports.export(name, *kind, *index);
        }
        let mut segments: Vec<u8> = Vec::new();
        if !self.segment_start.is_empty() {
            1u32.encode(&mut segments);
            segments.extend(self.segment_start);
            self.elements.encode(&mut segments);
        } else {
            0u32.encode(&mut segments);
        }

        let mut output = wasm_encoder::Module::new();
        // The input may have no globals of its own.
        let mut globals = Some(&self.globals).filter(|globals| !globals.is_empty());
        for &Section { id, data, custom } in &self.sections {
            if (SectionId::Global.into()..=SectionId::DataCount.into()).contains(&id) {
                globals.take().map(|globals| output.section(globals));
            }
            if let Some(("name", old)) = custom {
                output.section(&names::section_with(old, &self.names));
                continue;
            }
            match id {
                _ if id == SectionId::Type.into() => output.section(&types),
                _ if id == SectionId::Function.into() => output.section(&functions),
                _ if id == SectionId::Global.into() => continue,
                _ if id == SectionId::Export.into() => output.section(&exports),
                _ if id == SectionId::Element.into() => {
                    output.section(&RawSection { id, data: &segments })
                }
                _ if id == SectionId::Code.into() => output.section(&code),
                _ => output.section(&RawSection { id, data }),
            };
        }
        output.finish()
    }
}

impl Import<'_> {
    pub fn is_wasi(&self) -> bool {
        self.module == "wasi_snapshot_preview1" || self.module.starts_with("wasi:")
    }

    pub fn full_name(&self) -> String {
        format!("{}.{}", self.module, self.name)
    }
}
