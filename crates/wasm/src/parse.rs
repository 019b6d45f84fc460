//! Reads a module.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use wasm_encoder::{ExportKind, SectionId, ValType};
use wasmparser::types::Types;
use wasmparser::{
    CompositeInnerType, ConstExpr, ElementItems, ElementKind, FromReader, Operator, Parser,
    Payload, SectionLimited, SubType, TableInit, TypeRef,
};

use crate::code::{Code, Run};
use crate::decode::detach;
use crate::module::{Element, Export, Import, Module, Section, Segment, Signature, Type};
use crate::validate;

impl<'a> Module<'a> {
    /// Fails unless `input` is valid, and uses only features that we can edit.
    pub fn parse(input: &'a [u8]) -> Result<Self> {
        let (types, features) = validate::input(input)?;
        let mut module = Self { input, features, ..Self::default() };
        for payload in Parser::new(0).parse_all(input) {
            let payload = payload?;
            if let Payload::CustomSection(custom) = &payload {
                module.sections.push(Section {
                    id: 0,
                    name: Some(custom.name()),
                    data: custom.data().into(),
                });
            } else if let Some((id, range)) = payload.as_section() {
                if id == SectionId::Code as u8 {
                    module.old_code_start = range.start as usize;
                }
                module.sections.push(Section { id, name: None, data: module.bytes(range).into() });
            }
            module.read(payload)?;
        }
        module.find_equal_types(&types);
        Ok(module)
    }

    fn read(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(groups) => {
                for group in groups {
                    group?.types().try_for_each(|ty| self.read_type(ty))?;
                }
            }
            Payload::ImportSection(imports) => {
                imports.into_imports().try_for_each(|import| self.read_import(import?))?;
            }
            Payload::FunctionSection(types) => {
                self.function_types.extend(types.into_iter().collect::<Result<Vec<u32>, _>>()?);
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    let table = table?;
                    self.tables.push(table.ty.try_into()?);
                    if let TableInit::Expr(value) = table.init {
                        self.computed_tables.insert(self.tables.len() as u32 - 1);
                        self.read_initializer(&value)?;
                    }
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.memories.push(memory?.into());
                }
            }
            Payload::TagSection(tags) => {
                for tag in tags {
                    self.tags.push(tag?.func_type_idx);
                }
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::GlobalSection(globals) => {
                for (global, bytes) in self.with_bytes(globals)? {
                    self.read_initializer(&global.init_expr)?;
                    self.mutable_globals
                        .extend(global.ty.mutable.then_some(self.globals.len() as u32));
                    self.globals.push((global.ty.content_type.try_into()?, Some(bytes)));
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let wasmparser::Export { name, kind, index } = export?;
                    self.exports.push(Export { name: name.to_owned(), kind: kind.into(), index });
                }
            }
            Payload::ElementSection(segments) => {
                segments.into_iter().try_for_each(|segment| self.read_segment(segment?))?;
            }
            Payload::DataSection(segments) => self.data_segments = segments.count(),
            Payload::CodeSectionEntry(body) => {
                let start = (body.range().start as usize - self.old_code_start) as u32;
                let length = body.as_bytes().len() as u32;
                let whole = Run { old: start..start + length, new: 0..length };
                self.old_ranges.push(whole.old.clone());
                self.code.push(Code::new(body.as_bytes(), vec![whole]));
            }
            _ => {}
        }
        Ok(())
    }

    fn read_type(&mut self, ty: &SubType) -> Result<()> {
        let (index, mut signature) = (self.type_count(), Signature::default());
        if let CompositeInnerType::Func(function) = &ty.composite_type.inner {
            let convert = |types: &[wasmparser::ValType]| -> Result<_, _> {
                types.iter().map(|&ty| ty.try_into()).collect()
            };
            signature.parameters = convert(function.params())?;
            signature.results = convert(function.results())?;
            self.type_indices.entry(signature.clone()).or_insert(index);
        }
        let fields = match &ty.composite_type.inner {
            CompositeInnerType::Struct(ty) => &ty.fields[..],
            CompositeInnerType::Array(ty) => std::slice::from_ref(&ty.0),
            _ => &[],
        };
        for field in fields {
            self.stored_types.push(field.element_type.unpack().try_into()?);
        }
        let supertype = ty.supertype_idxs.first().and_then(|index| index.as_module_index());
        self.types.push(Type { signature, canonical: index, supertype });
        Ok(())
    }

    fn find_equal_types(&mut self, types: &Types) {
        let mut firsts = HashMap::new();
        for (ty, index) in self.types.iter_mut().zip(0..) {
            let id = types.as_ref().core_type_at_in_module(index);
            ty.canonical = *firsts.entry(id).or_insert(index);
        }
    }

    fn read_import(&mut self, import: wasmparser::Import<'a>) -> Result<()> {
        let (kind, count) = match import.ty {
            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                self.imports.push(Import { module: import.module, name: import.name });
                self.function_types.push(ty);
                (ExportKind::Func, self.imports.len())
            }
            TypeRef::Table(ty) => {
                self.tables.push(ty.try_into()?);
                self.imported_tables += 1;
                (ExportKind::Table, self.tables.len())
            }
            TypeRef::Memory(ty) => {
                self.memories.push(ty.into());
                (ExportKind::Memory, self.memories.len())
            }
            TypeRef::Global(ty) => {
                self.imported_globals.push(Import { module: import.module, name: import.name });
                self.globals.push((ty.content_type.try_into()?, None));
                (ExportKind::Global, self.globals.len())
            }
            TypeRef::Tag(ty) => {
                self.tags.push(ty.func_type_idx);
                (ExportKind::Tag, self.tags.len())
            }
        };
        self.imported.push((kind, count as u32 - 1));
        Ok(())
    }

    fn read_segment(&mut self, segment: wasmparser::Element<'a>) -> Result<()> {
        let (mut table, mut offset) = (None, Vec::new());
        if let ElementKind::Active { table_index, offset_expr } = &segment.kind {
            table = Some(table_index.unwrap_or(0));
            for operator in operators(offset_expr)?.into_iter().filter(|op| *op != Operator::End) {
                offset.push(detach(operator).try_into()?);
            }
        }
        let (mut elements, has_expressions) =
            (Vec::new(), matches!(segment.items, ElementItems::Expressions(..)));
        let list = match segment.items {
            ElementItems::Functions(functions) => {
                for function in functions.clone() {
                    elements.push(Element::Function(function?));
                }
                functions.range()
            }
            ElementItems::Expressions(ty, expressions) => {
                self.stored_types.push(ValType::Ref(ty.try_into()?));
                for (expression, bytes) in self.with_bytes(expressions.clone())? {
                    let operators = operators(&expression)?;
                    if operators.iter().any(|op| matches!(op, Operator::GlobalGet { .. })) {
                        self.computed_tables.extend(table);
                    }
                    elements.push(match operators[..] {
                        [Operator::RefFunc { function_index }, _] => {
                            Element::Function(function_index)
                        }
                        _ => self.read_initializer(&expression).map(|()| Element::Other(bytes))?,
                    });
                }
                expressions.range()
            }
        };
        let head = self.bytes(segment.range.start..list.start);
        self.segments.push(Segment { table, offset, elements, head, has_expressions });
        Ok(())
    }

    fn read_initializer(&mut self, value: &ConstExpr) -> Result<()> {
        for operator in operators(value)? {
            if let Operator::RefFunc { function_index } = operator {
                self.in_initializers.insert(function_index);
            }
        }
        Ok(())
    }

    /// Each entry of a list, with its encoding.
    fn with_bytes<T: FromReader<'a>>(
        &self,
        list: SectionLimited<'a, T>,
    ) -> Result<Vec<(T, &'a [u8])>> {
        let (mut entries, mut reader) = (Vec::new(), list.into_iter());
        while let (start, Some(entry)) = (reader.original_position(), reader.next()) {
            entries.push((entry?, self.bytes(start..reader.original_position())));
        }
        Ok(entries)
    }

    fn bytes(&self, range: Range<u64>) -> &'a [u8] {
        &self.input[range.start as usize..range.end as usize]
    }
}

fn operators<'a>(expression: &ConstExpr<'a>) -> Result<Vec<Operator<'a>>> {
    Ok(expression.get_operators_reader().into_iter().collect::<Result<_, _>>()?)
}
