//! The edits that a module allows. What is not edited keeps its bytes.

use wasm_encoder::{
    BlockType, ConstExpr, Encode, Function, GlobalType, MemoryType, RefType, SectionId, TableType,
    TagKind, TagType, ValType,
};

use crate::body::Body;
use crate::code::Code;
use crate::emit::emit;
use crate::module::{AddedFunction, Export, Module, Section, Segment, Signature, Type, encoded};
use crate::snippets::zero;

/// Each `add_` function returns the index of what it has added.
impl<'a> Module<'a> {
    /// `body` must have been made from that of `function`.
    pub fn replace_body(&mut self, function: u32, body: &Body) {
        self.replace_code(function, emit(body));
    }

    /// Gives `function` a body that has nothing to do with its old one.
    pub fn define(&mut self, function: u32, body: Function) {
        self.replace_code(function, Code::new(body.into_raw_body(), Vec::new()));
    }

    /// `name` is for backtraces.
    pub fn add_function(&mut self, name: &str, signature: Signature, body: Function) -> u32 {
        let (ty, added) =
            (self.add_type(signature), AddedFunction { name: name.into(), original: None });
        self.add_code(ty, Code::new(body.into_raw_body(), Vec::new()), added)
    }

    /// As [`Self::add_function`], for a `body` whose instructions have no origins.
    pub fn add_body(&mut self, name: &str, results: &[ValType], body: &Body) -> u32 {
        let parameters = body.locals[..body.parameters].to_vec();
        let ty = self.add_type(Signature { parameters, results: results.to_vec() });
        self.add_body_of_type(name, ty, body)
    }

    pub fn add_body_of_type(&mut self, name: &str, ty: u32, body: &Body) -> u32 {
        self.add_code(ty, emit(body), AddedFunction { name: name.into(), original: None })
    }

    /// Adds a function whose `body` was made from that of `original`. It gets a copy of that one's
    /// debug information.
    pub fn add_copy(&mut self, name: &str, original: u32, body: &Body) -> u32 {
        let added = AddedFunction { name: name.into(), original: self.original_of(original) };
        self.add_code(self.function_types[original as usize], emit(body), added)
    }

    /// Adds none if the module has one.
    pub fn add_type(&mut self, signature: Signature) -> u32 {
        if let Some(&known) = self.type_indices.get(&signature) {
            return known;
        }
        const FUNCTION_TYPE: u8 = 0x60;
        let (canonical, mut entry) = (self.type_count(), vec![FUNCTION_TYPE]);
        signature.parameters.encode(&mut entry);
        signature.results.encode(&mut entry);
        self.add_entry(SectionId::Type, entry);
        self.type_indices.insert(signature.clone(), canonical);
        self.types.push(Type { signature, canonical, supertype: None });
        canonical
    }

    /// The type of a block that has no parameters.
    pub fn add_block_type(&mut self, results: Vec<ValType>) -> BlockType {
        match results[..] {
            [] => BlockType::Empty,
            [result] => BlockType::Result(result),
            _ => BlockType::FunctionType(self.add_type(Signature { parameters: vec![], results })),
        }
    }

    /// It is mutable, and starts as 0.
    pub fn add_global(&mut self, val_type: ValType) -> u32 {
        let mut entry = encoded(GlobalType { val_type, mutable: true, shared: false });
        ConstExpr::extended([zero(val_type)]).encode(&mut entry);
        self.add_entry(SectionId::Global, entry);
        self.mutable_globals.push(self.global_count());
        self.globals.push((val_type, None));
        self.globals.len() as u32 - 1
    }

    /// Adds a global that starts as `global` does. `None` unless the input defines that.
    pub fn add_copy_of_global(&mut self, global: u32) -> Option<u32> {
        let original = self.globals[global as usize];
        self.add_entry(SectionId::Global, original.1?.to_vec());
        if self.mutable_globals.contains(&global) {
            self.mutable_globals.push(self.global_count());
        }
        self.globals.push(original);
        Some(self.globals.len() as u32 - 1)
    }

    /// It has `minimum` slots, and can grow.
    pub fn add_table(&mut self, element_type: RefType, minimum: u64) -> u32 {
        let ty = TableType { element_type, table64: false, minimum, maximum: None, shared: false };
        self.add_entry(SectionId::Table, encoded(ty));
        self.tables.push(ty);
        self.tables.len() as u32 - 1
    }

    pub fn add_memory(&mut self, ty: MemoryType) -> u32 {
        self.add_entry(SectionId::Memory, encoded(ty));
        self.memories.push(ty);
        self.memories.len() as u32 - 1
    }

    /// It has no payload.
    pub fn add_tag(&mut self) -> u32 {
        let func_type_idx = self.add_type(Signature::default());
        self.add_entry(
            SectionId::Tag,
            encoded(TagType { kind: TagKind::Exception, func_type_idx }),
        );
        self.tags.push(func_type_idx);
        self.tags.len() as u32 - 1
    }

    pub fn add_passive_data(&mut self, bytes: &[u8]) -> u32 {
        const PASSIVE: u8 = 0x01;
        self.add_entry(SectionId::Data, [vec![PASSIVE], encoded(bytes)].concat());
        self.data_segments += 1;
        self.data_segments - 1
    }

    pub fn exports_mut(&mut self) -> &mut Vec<Export> {
        self.is_edited = true;
        &mut self.exports
    }

    pub fn set_start(&mut self, function: u32) {
        (self.start, self.is_edited) = (Some(function), true);
    }

    pub fn segments_mut(&mut self) -> &mut [Segment<'a>] {
        self.is_edited = true;
        &mut self.segments
    }

    pub fn remove_custom_sections(&mut self, has_name: impl Fn(&str) -> bool) {
        let before = self.sections.len();
        self.sections.retain(|section| !section.name.is_some_and(&has_name));
        self.is_edited |= self.sections.len() < before;
    }

    /// It comes last, and replaces any of that name.
    pub fn set_custom_section(&mut self, name: &'a str, data: Vec<u8>) {
        self.remove_custom_sections(|other| other == name);
        self.sections.push(Section { id: 0, name: Some(name), data: data.into() });
        self.is_edited = true;
    }

    /// Has [`Module::finish`] correct the input's source map too.
    pub fn set_source_map(&mut self, text: &'a str) {
        self.source_map = Some(text);
    }

    /// For an ID that the user has chosen. Any other is computed anew from an edited module.
    pub fn keep_build_id(&mut self) {
        self.keeps_build_id = true;
    }

    pub(crate) fn add_entry(&mut self, section: SectionId, entry: Vec<u8>) {
        self.added_entries.entry(section.into()).or_default().push(entry);
        self.is_edited = true;
    }

    fn add_code(&mut self, ty: u32, code: Code<'a>, added: AddedFunction) -> u32 {
        self.add_entry(SectionId::Function, encoded(ty));
        self.function_types.push(ty);
        self.code.push(code);
        self.added_functions.push(added);
        self.function_types.len() as u32 - 1
    }

    fn replace_code(&mut self, function: u32, code: Code<'a>) {
        self.code[function as usize - self.imports.len()] = code;
        self.is_edited = true;
    }
}
