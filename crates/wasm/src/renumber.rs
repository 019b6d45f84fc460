//! The edits that reach into every section. They take effect when the module is written, so until then each
//! index and type means what it did.

use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{
    ConstExpr, DataSection, ElementSection, EntityType, ExportKind, ExportSection, FuncType,
    GlobalSection, GlobalType, ImportSection, MemorySection, MemoryType, RawSection, SectionId,
    StartSection, TableSection, TypeSection, ValType,
};
use wasmparser::{Parser, Payload, TypeRef, WasmFeatures};

use crate::body::Callee;
use crate::module::{Module, Signature, encoded};
use crate::renumbering::{NewImport, Renumbering};
use crate::snippets::{forwarder, trap};
use crate::types::is_exception;

type Reencoded<T> = Result<T, reencode::Error<Infallible>>;

impl Module<'_> {
    /// Removes an import. All that refers to it then refers to `function`, which has the same type.
    pub fn replace_import(&mut self, import: u32, function: u32) {
        self.renumbering.replaced_imports.insert(import, function);
        self.is_edited = true;
    }

    /// Puts `replacement` wherever `function` is exported, started or has its address taken. Direct calls
    /// stay as they are.
    pub fn redirect_references(&mut self, function: u32, replacement: u32) {
        self.renumbering.redirected_references.insert(function, replacement);
        self.is_edited = true;
    }

    /// Returns that import if the module has it, whatever its type. Otherwise it adds one, and returns a function
    /// that stands for it.
    pub fn import_function(&mut self, module: &str, name: &str, signature: Signature) -> u32 {
        if let Some(known) = self.imports.iter().position(|i| (i.module, i.name) == (module, name))
        {
            return known as u32;
        }
        let forwarder = self.add_function(name, signature, trap());
        let (module, name, ty) = (module.into(), name.into(), self.type_of(forwarder));
        self.renumbering.old_imported_functions = self.imports.len() as u32;
        self.renumbering.imported_functions.push(NewImport { module, name, ty, forwarder });
        forwarder
    }

    /// Defines the only memory anew, and removes the feature of threads. The caller has rewritten the code to match.
    pub fn unshare_memory(&mut self, ty: MemoryType) {
        // The section is then there, also if the memory was imported.
        self.add_entry(SectionId::Memory, encoded(ty));
        self.features.remove(WasmFeatures::THREADS);
        self.renumbering.memory = Some(ty);
    }

    /// The function's index in the output, once the imports are as they will be.
    pub fn final_index(&self, function: u32) -> u32 {
        self.renumbering.function(function)
    }

    /// It is mutable.
    pub fn import_global(&mut self, module: &str, name: &str, ty: ValType) -> u32 {
        self.renumbering.old_imported_globals = self.imported_globals.len() as u32;
        let global = self.add_global(ty);
        self.renumbering.imported_globals.insert(global, (module.into(), name.into(), ty));
        global
    }

    /// Removes the tags, of which none may be imported, and the feature. In each function type, values of
    /// the types `parts` take the place of a reference to an exception. A global of that type holds the
    /// first of them, which is an `i32`. The caller has rewritten the code to match.
    pub fn remove_exceptions(&mut self, parts: Vec<ValType>) {
        self.exports_mut().retain(|export| export.kind != ExportKind::Tag);
        self.features.remove(WasmFeatures::EXCEPTIONS | WasmFeatures::LEGACY_EXCEPTIONS);
        self.renumbering.exception = Some(parts);
    }

    /// Gives the code its final indices, and so its final addresses. The only edit that may follow is a new body
    /// for a function, which refers to nothing outside it.
    pub fn settle(&mut self) {
        if std::mem::replace(&mut self.is_settled, true) {
            return;
        }
        self.segments.extend(self.declaration_of_references());
        self.renumber_code();
        let imports =
            self.renumbering.new_imports().map(|(index, import)| (index, import.forwarder));
        for (import, function) in Vec::from_iter(imports) {
            self.define(function, forwarder(import, self.signature_of(function).parameters.len()));
        }
    }

    fn renumber_code(&mut self) {
        for function in self.defined_functions() {
            let (numbers, uses) = (&self.renumbering, self.uses(function));
            let moves =
                |callee: Callee| matches!(callee, Callee::Direct(f) if numbers.function(f) != f);
            if uses.callees().any(moves)
                || uses.references.iter().any(|&f| numbers.reference(f) != f)
                || uses.reads.iter().chain(&uses.writes).any(|&g| numbers.global(g) != g)
            {
                let mut body = self.body(function);
                body.instructions.iter_mut().for_each(|each| numbers.apply(&mut each.op));
                self.replace_body(function, &body);
            }
        }
    }

    /// `old` already has the right code and custom sections.
    pub(crate) fn renumber_sections(&self, old: Vec<u8>) -> Result<Vec<u8>> {
        if self.renumbering == Renumbering::default() {
            return Ok(old);
        }
        let mut writer = Writer { numbers: &self.renumbering, output: wasm_encoder::Module::new() };
        let has_imports = self.sections.iter().any(|section| section.id == SectionId::Import as u8);
        for payload in Parser::new(0).parse_all(&old) {
            let payload = payload?;
            let precedes_imports = matches!(payload, Payload::TypeSection(_));
            writer.write(payload, &old)?;
            if precedes_imports && !has_imports {
                writer.write_imports(None)?;
            }
        }
        Ok(writer.output.finish())
    }
}

struct Writer<'a> {
    numbers: &'a Renumbering,
    output: wasm_encoder::Module,
}

impl Writer<'_> {
    fn write(&mut self, payload: Payload, old: &[u8]) -> Reencoded<()> {
        macro_rules! reencode {
            ($section:ident, $method:ident, $reader:ident) => {{
                let mut section = $section::new();
                self.$method(&mut section, $reader)?;
                self.output.section(&section);
            }};
        }
        match payload {
            Payload::TypeSection(types) => reencode!(TypeSection, parse_type_section, types),
            Payload::ImportSection(imports) => self.write_imports(Some(imports))?,
            Payload::TableSection(tables) => reencode!(TableSection, parse_table_section, tables),
            Payload::TagSection(_) if self.numbers.removes_exceptions() => {}
            Payload::MemorySection(_) if self.numbers.memory.is_some() => {
                let mut section = MemorySection::new();
                self.numbers.memory.into_iter().for_each(|ty| _ = section.memory(ty));
                self.output.section(&section);
            }
            Payload::GlobalSection(globals) => self.write_globals(globals)?,
            Payload::ExportSection(list) => reencode!(ExportSection, parse_export_section, list),
            Payload::StartSection { func, .. } => {
                self.output.section(&StartSection { function_index: self.numbers.reference(func) });
            }
            Payload::ElementSection(list) => reencode!(ElementSection, parse_element_section, list),
            Payload::DataSection(segments) => reencode!(DataSection, parse_data_section, segments),
            _ => {
                if let Some((id, range)) = payload.as_section() {
                    let data = &old[range.start as usize..range.end as usize];
                    self.output.section(&RawSection { id, data });
                }
            }
        }
        Ok(())
    }

    fn write_imports(&mut self, old: Option<wasmparser::ImportSectionReader>) -> Reencoded<()> {
        let (mut section, mut functions) = (ImportSection::new(), 0..);
        for import in old.into_iter().flat_map(|imports| imports.into_imports()) {
            let import = import?;
            let is_function = matches!(import.ty, TypeRef::Func(_) | TypeRef::FuncExact(_));
            let function = is_function.then(|| functions.next()).flatten();
            let is_replaced = function.is_some_and(|f| self.numbers.kept_function(f).is_none())
                || (matches!(import.ty, TypeRef::Memory(_)) && self.numbers.memory.is_some());
            if !is_replaced {
                self.parse_import(&mut section, import)?;
            }
        }
        for import in &self.numbers.imported_functions {
            section.import(&import.module, &import.name, EntityType::Function(import.ty));
        }
        for &(ref module, ref name, val_type) in self.numbers.imported_globals.values() {
            section.import(module, name, GlobalType { val_type, mutable: true, shared: false });
        }
        if !section.is_empty() {
            self.output.section(&section);
        }
        Ok(())
    }

    fn write_globals(&mut self, old: wasmparser::GlobalSectionReader) -> Reencoded<()> {
        let mut section = GlobalSection::new();
        for (global, index) in old.into_iter().zip(self.numbers.old_imported_globals..) {
            let global = global?;
            let ty = self.global_type(global.ty)?;
            if self.numbers.removes_exceptions() && is_exception(ty.val_type) {
                let ty = GlobalType { val_type: ValType::I32, ..ty };
                section.global(ty, &ConstExpr::i32_const(0));
            } else if !self.numbers.imported_globals.contains_key(&index) {
                self.parse_global(&mut section, global)?;
            }
        }
        self.output.section(&section);
        Ok(())
    }

    fn expanded(&mut self, old: &[wasmparser::ValType]) -> Reencoded<Vec<ValType>> {
        let expand = |ty: ValType| match &self.numbers.exception {
            Some(parts) if is_exception(ty) => parts.clone(),
            _ => vec![ty],
        };
        let types: Result<Vec<ValType>, _> = old.iter().map(|&ty| ty.try_into()).collect();
        Ok(types?.into_iter().flat_map(expand).collect())
    }
}

impl Reencode for Writer<'_> {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Reencoded<u32> {
        Ok(self.numbers.reference(function))
    }

    fn global_index(&mut self, global: u32) -> Reencoded<u32> {
        Ok(self.numbers.global(global))
    }

    fn func_type(&mut self, old: wasmparser::FuncType) -> Reencoded<FuncType> {
        Ok(FuncType::new(self.expanded(old.params())?, self.expanded(old.results())?))
    }
}
