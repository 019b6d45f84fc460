//! A linked module, in which function bodies can be replaced and functions added. All else keeps its
//! bytes.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;
use wasm_encoder::{CodeSection, FunctionSection, RawSection, SectionId, TypeSection, ValType};
use wasmparser::{
    BinaryReader, ElementItems, ExternalKind, FunctionBody, Operator, Parser, Payload, TypeRef,
};

/// Custom sections that refer to places in the code.
const WITH_OFFSETS: [&str; 5] =
    [".debug_", "reloc.", "metadata.code.", "sourceMappingURL", "external_debug_info"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) parameters: Vec<ValType>,
    pub(crate) results: Vec<ValType>,
}

#[derive(Default)]
pub(crate) struct Module<'a> {
    sections: Vec<(u8, &'a [u8])>,
    custom_sections: Vec<&'a str>,
    /// wasm-ld lists no signature twice, so two functions have the same one if their indices agree.
    pub(crate) types: Vec<Signature>,
    type_indices: HashMap<Signature, u32>,
    /// The module from which each imported function comes.
    pub(crate) imports: Vec<&'a str>,
    /// The type of each function, imports first.
    pub(crate) function_types: Vec<u32>,
    pub(crate) bodies: Vec<Cow<'a, [u8]>>,
    /// The functions that start in a table.
    pub(crate) elements: Vec<u32>,
    /// Whether the host can put functions in a table.
    pub(crate) shares_table: bool,
}

pub(crate) struct Instruction<'a> {
    pub(crate) operator: Operator<'a>,
    pub(crate) bytes: &'a [u8],
}

/// A decoded function body.
pub(crate) struct Code<'a> {
    /// The declarations of its locals.
    pub(crate) locals: &'a [u8],
    pub(crate) instructions: Vec<Instruction<'a>>,
}

impl<'a> Module<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Self::default();
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            module.sections.extend(payload.as_section().map(|(id, range)| (id, &bytes[range])));
            module.read(payload)?;
        }
        Ok(module)
    }

    fn read(&mut self, payload: Payload<'a>) -> Result<()> {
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
                    self.shares_table |= matches!(import.ty, TypeRef::Table(_));
                    if let TypeRef::Func(ty) = import.ty {
                        self.imports.push(import.module);
                        self.function_types.push(ty);
                    }
                }
            }
            Payload::FunctionSection(types) => {
                self.function_types.extend(types.into_iter().collect::<Result<Vec<u32>, _>>()?);
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    self.shares_table |= export?.kind == ExternalKind::Table;
                }
            }
            Payload::ElementSection(segments) => {
                for segment in segments {
                    match segment?.items {
                        ElementItems::Functions(functions) => {
                            self.elements
                                .extend(functions.into_iter().collect::<Result<Vec<u32>, _>>()?);
                        }
                        ElementItems::Expressions(..) => self.shares_table = true,
                    }
                }
            }
            Payload::CodeSectionEntry(body) => self.bodies.push(body.as_bytes().into()),
            Payload::CustomSection(section) => self.custom_sections.push(section.name()),
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn refers_to_offsets(&self) -> bool {
        self.custom_sections
            .iter()
            .any(|name| WITH_OFFSETS.iter().any(|start| name.starts_with(start)))
    }

    /// The index of the function that has this body.
    pub(crate) fn index_of(&self, body: usize) -> u32 {
        (self.imports.len() + body) as u32
    }

    pub(crate) fn signature_of(&self, function: u32) -> &Signature {
        &self.types[self.function_types[function as usize] as usize]
    }

    fn push_type(&mut self, signature: Signature) -> u32 {
        let index = self.types.len() as u32;
        self.type_indices.entry(signature.clone()).or_insert(index);
        self.types.push(signature);
        index
    }

    /// Returns the new function's index.
    pub(crate) fn add_function(
        &mut self,
        signature: Signature,
        body: wasm_encoder::Function,
    ) -> u32 {
        let known = self.type_indices.get(&signature).copied();
        let ty = known.unwrap_or_else(|| self.push_type(signature));
        self.function_types.push(ty);
        self.bodies.push(body.into_raw_body().into());
        self.index_of(self.bodies.len() - 1)
    }

    /// `None` if nothing has changed.
    pub(crate) fn encode(&self) -> Option<Vec<u8>> {
        self.bodies.iter().find(|body| matches!(body, Cow::Owned(_)))?;
        let (mut types, mut functions, mut code) =
            (TypeSection::new(), FunctionSection::new(), CodeSection::new());
        for Signature { parameters, results } in &self.types {
            types.ty().function(parameters.iter().copied(), results.iter().copied());
        }
        for (&ty, body) in self.function_types[self.imports.len()..].iter().zip(&self.bodies) {
            functions.function(ty);
            code.raw(body);
        }
        let mut output = wasm_encoder::Module::new();
        for &(id, data) in &self.sections {
            match id {
                _ if id == SectionId::Type.into() => output.section(&types),
                _ if id == SectionId::Function.into() => output.section(&functions),
                _ if id == SectionId::Code.into() => output.section(&code),
                _ => output.section(&RawSection { id, data }),
            };
        }
        Some(output.finish())
    }
}

impl<'a> Code<'a> {
    pub(crate) fn decode(body: &'a [u8]) -> Result<Self> {
        let mut reader = FunctionBody::new(BinaryReader::new(body, 0)).get_operators_reader()?;
        let (locals, mut instructions) = (&body[..reader.original_position()], Vec::new());
        while !reader.eof() {
            let (operator, start) = reader.read_with_offset()?;
            instructions
                .push(Instruction { operator, bytes: &body[start..reader.original_position()] });
        }
        Ok(Self { locals, instructions })
    }
}
