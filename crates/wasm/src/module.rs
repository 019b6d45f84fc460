//! A module, and the edits that it allows. What is not edited keeps its bytes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use wasm_encoder::{
    BlockType, ConstExpr, Encode, ExportKind, Function, GlobalType, HeapType, MemoryType, RefType,
    SectionId, TableType, TagKind, TagType, ValType,
};
use wasmparser::WasmFeatures;

use crate::body::{Body, Callee, Plain};
use crate::code::{Code, IS_VALID, Uses};
use crate::decode::decode;
use crate::describe::{describe, function_names};
use crate::emit::emit;
use crate::renumbering::Renumbering;
use crate::snippets::zero;
use crate::types::{is_exception, may_be_function};
use crate::validate::TYPED_REFERENCES;

#[derive(Default)]
pub struct Module<'a> {
    pub(crate) input: &'a [u8],
    pub(crate) features: WasmFeatures,
    pub(crate) sections: Vec<Section<'a>>,
    /// The entries to write after the input's, by their section's id.
    pub(crate) added_entries: BTreeMap<u8, Vec<Vec<u8>>>,
    pub(crate) is_edited: bool,

    pub(crate) types: Vec<Type>,
    pub(crate) type_indices: HashMap<Signature, u32>,
    pub(crate) imports: Vec<Import<'a>>,
    pub(crate) exports: Vec<Export>,
    pub(crate) segments: Vec<Segment<'a>>,
    /// Each of these begins with the imported ones. A global has its definition, unless it is imported.
    pub(crate) function_types: Vec<u32>,
    pub(crate) globals: Vec<(ValType, Option<&'a [u8]>)>,
    pub(crate) memories: Vec<MemoryType>,
    pub(crate) tables: Vec<TableType>,
    pub(crate) imported_tables: u32,
    pub(crate) tables_with_initializers: Vec<u32>,
    /// The type of each.
    pub(crate) tags: Vec<u32>,
    /// The imports of all kinds, by their indices.
    pub(crate) imported: Vec<(ExportKind, u32)>,
    pub(crate) start: Option<u32>,
    /// Of the fields of structs and arrays, and of the elements of segments.
    pub(crate) stored_types: Vec<ValType>,
    /// The functions that the initial value of a global, a table or an element refers to.
    pub(crate) in_initializers: BTreeSet<u32>,

    /// For each function that is not imported.
    pub(crate) code: Vec<Code<'a>>,
    /// The addresses that the input's had.
    pub(crate) old_ranges: Vec<Range<u32>>,
    /// The offset of the input's address 0 in its file.
    pub(crate) old_code_start: usize,
    pub(crate) added_functions: Vec<AddedFunction>,
    pub(crate) keeps_build_id: bool,
    pub(crate) renumbering: Renumbering,
    pub(crate) source_map: Option<&'a str>,
}

pub(crate) struct Section<'a> {
    pub(crate) id: u8,
    /// Only a custom section has one.
    pub(crate) name: Option<&'a str>,
    /// After the name.
    pub(crate) data: Cow<'a, [u8]>,
}

pub(crate) struct Type {
    /// Empty for a struct or an array.
    pub(crate) signature: Signature,
    /// The first type that is the same as this one.
    pub(crate) canonical: u32,
    pub(crate) supertype: Option<u32>,
}

pub(crate) struct AddedFunction {
    pub(crate) name: String,
    /// The function of the input that it is a copy of.
    pub(crate) original: Option<u32>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<ValType>,
    pub results: Vec<ValType>,
}

/// An imported function.
#[derive(Clone, Copy)]
pub struct Import<'a> {
    pub module: &'a str,
    pub name: &'a str,
}

#[derive(Clone)]
pub struct Export {
    pub name: String,
    pub kind: ExportKind,
    pub index: u32,
}

/// A list of elements for a table.
pub struct Segment<'a> {
    /// The table that it fills when the module is instantiated.
    pub table: Option<u32>,
    /// The code that computes its first slot there.
    pub offset: Vec<Plain<'static>>,
    pub elements: Vec<Element<'a>>,
    /// All that comes before the elements, and whether those are written as expressions.
    pub(crate) head: &'a [u8],
    pub(crate) has_expressions: bool,
}

#[derive(Clone, Copy)]
pub enum Element<'a> {
    Function(u32),
    /// Any other expression, encoded.
    Other(&'a [u8]),
}

impl Import<'_> {
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.module, self.name)
    }
}

impl Segment<'_> {
    /// `None` unless it is a constant of 32 bits.
    pub fn first_slot(&self) -> Option<u32> {
        if let [Plain::I32Const(slot)] = self.offset[..] { Some(slot as u32) } else { None }
    }
}

impl Element<'_> {
    pub fn function(self) -> Option<u32> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }
}

/// Questions.
impl<'a> Module<'a> {
    /// The functions have these indices.
    pub fn imports(&self) -> &[Import<'a>] {
        &self.imports
    }

    /// Those that have bodies.
    pub fn defined_functions(&self) -> Range<u32> {
        self.imports.len() as u32..self.function_types.len() as u32
    }

    pub fn exports(&self) -> &[Export] {
        &self.exports
    }

    pub fn exported_functions(&self) -> impl Iterator<Item = u32> {
        let functions = self.exports.iter().filter(|export| export.kind == ExportKind::Func);
        functions.map(|export| export.index)
    }

    pub fn segments(&self) -> &[Segment<'a>] {
        &self.segments
    }

    /// What the call takes off the stack, with the index or the reference of an indirect one.
    pub fn operands_of(&self, callee: Callee) -> Vec<ValType> {
        let last = match callee {
            Callee::Direct(_) => None,
            Callee::Indirect { table, .. } => Some(self.tables[table as usize].index_type()),
            Callee::Reference { ty } => {
                Some(RefType { nullable: true, heap_type: HeapType::Concrete(ty) }.into())
            }
        };
        self.signature_of_callee(callee).parameters.iter().copied().chain(last).collect()
    }

    pub fn type_count(&self) -> u32 {
        self.types.len() as u32
    }

    /// Two functions have the same type if, and only if, this is the same.
    pub fn type_of(&self, function: u32) -> u32 {
        self.canonical_type(self.function_types[function as usize])
    }

    /// The first type that is the same as `ty`.
    pub fn canonical_type(&self, ty: u32) -> u32 {
        self.types[ty as usize].canonical
    }

    pub fn signature_of(&self, function: u32) -> &Signature {
        self.signature_of_callee(Callee::Direct(function))
    }

    pub fn signature_of_callee(&self, callee: Callee) -> &Signature {
        let ty = match callee {
            Callee::Direct(function) => self.function_types[function as usize],
            Callee::Indirect { ty, .. } | Callee::Reference { ty } => ty,
        };
        &self.types[ty as usize].signature
    }

    pub fn signature_of_block(&self, ty: BlockType) -> Signature {
        match ty {
            BlockType::Empty => Signature::default(),
            BlockType::Result(result) => Signature { parameters: vec![], results: vec![result] },
            BlockType::FunctionType(ty) => self.types[ty as usize].signature.clone(),
        }
    }

    /// Whether it uses GC or typed references to functions.
    pub(crate) fn has_typed_references(&self) -> bool {
        self.features.intersects(TYPED_REFERENCES)
    }

    pub fn type_of_global(&self, global: u32) -> ValType {
        self.globals[global as usize].0
    }

    /// The type of an address in that memory.
    pub fn address_type(&self, memory: u32) -> ValType {
        if self.memories[memory as usize].memory64 { ValType::I64 } else { ValType::I32 }
    }

    pub fn memory_count(&self) -> u32 {
        self.memories.len() as u32
    }

    pub fn global_count(&self) -> u32 {
        self.globals.len() as u32
    }

    pub fn tables(&self) -> &[TableType] {
        &self.tables
    }

    pub fn tags(&self) -> Range<u32> {
        0..self.tags.len() as u32
    }

    pub fn payload_of(&self, tag: u32) -> &[ValType] {
        &self.types[self.tags[tag as usize] as usize].signature.parameters
    }

    pub fn start(&self) -> Option<u32> {
        self.start
    }

    /// The kind and the index of each import.
    pub fn imported(&self) -> &[(ExportKind, u32)] {
        &self.imported
    }

    /// Whether a reference to a function can pass through an import or an export.
    pub fn shares_function_references(&self) -> bool {
        self.shared_types().any(may_be_function)
    }

    /// Whether a reference to an exception can, or can be kept in a table, a struct or an array.
    pub fn shares_or_stores_exceptions(&self) -> bool {
        let elements = self.tables.iter().map(|table| table.element_type.into());
        self.shared_types()
            .chain(elements)
            .chain(self.stored_types.iter().copied())
            .any(is_exception)
    }

    fn shared_types(&self) -> impl Iterator<Item = ValType> {
        let exported = self.exports.iter().map(|export| (export.kind, export.index));
        exported.chain(self.imported.iter().copied()).flat_map(|(kind, index)| match kind {
            ExportKind::Func => {
                let Signature { parameters, results } = self.signature_of(index);
                [&parameters[..], results].concat()
            }
            ExportKind::Table => vec![self.tables[index as usize].element_type.into()],
            ExportKind::Global => vec![self.type_of_global(index)],
            ExportKind::Tag => self.payload_of(index).to_vec(),
            ExportKind::Memory => Vec::new(),
        })
    }

    /// The tables that the host, or the module's own code, can read or write.
    pub fn open_tables(&self) -> BTreeSet<u32> {
        let exported = self.exports.iter().filter(|export| export.kind == ExportKind::Table);
        let shared = (0..self.imported_tables).chain(exported.map(|export| export.index));
        shared.chain(self.tables_used_by_code()).collect()
    }

    /// The tables whose slots begin with a value of their own.
    pub fn tables_with_initializers(&self) -> impl Iterator<Item = u32> {
        self.tables_with_initializers.iter().copied()
    }

    /// The tables that the module's own code reads or writes, other than by a call.
    pub fn tables_used_by_code(&self) -> impl Iterator<Item = u32> {
        self.code.iter().flat_map(|code| &code.uses().tables).copied()
    }

    /// The functions that the module may put in a table or a reference.
    pub fn functions_with_addresses(&self) -> BTreeSet<u32> {
        let elements = self.segments.iter().flat_map(|segment| &segment.elements);
        let referred_to = self.referred_to_by_code().chain(self.in_initializers.iter().copied());
        elements.filter_map(|element| element.function()).chain(referred_to).collect()
    }

    /// The functions of all `ref.func` instructions.
    pub fn referred_to_by_code(&self) -> impl Iterator<Item = u32> {
        self.code.iter().flat_map(|code| &code.uses().references).copied()
    }

    /// The contents of each custom section of that name.
    pub fn custom_sections(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        self.sections.iter().filter(move |s| s.name == Some(name)).map(|section| &*section.data)
    }

    /// From the `name` section.
    pub fn function_names(&self) -> impl Iterator<Item = (u32, Cow<'a, str>)> + use<'a> {
        function_names(self.input)
    }

    /// For a message: the function's name if the module has that, and otherwise its index.
    pub fn describe(&self, function: u32) -> String {
        describe(self.input, function)
    }

    pub fn uses(&self, function: u32) -> &Uses {
        self.code(function).uses()
    }

    pub fn body(&self, function: u32) -> Body {
        decode(self.code(function), &self.signature_of(function).parameters).expect(IS_VALID)
    }

    pub(crate) fn code(&self, function: u32) -> &Code<'a> {
        &self.code[function as usize - self.imports.len()]
    }
}

/// Edits. Each `add_` function returns the index of what it has added.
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
        let added = AddedFunction { name: name.into(), original: self.source_of(original) };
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
        self.globals.push((val_type, None));
        self.globals.len() as u32 - 1
    }

    /// Adds a global that starts as `global` does. `None` unless the input defines that.
    pub fn add_copy_of_global(&mut self, global: u32) -> Option<u32> {
        let original = self.globals[global as usize];
        self.add_entry(SectionId::Global, original.1?.to_vec());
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

    pub fn exports_mut(&mut self) -> &mut Vec<Export> {
        self.is_edited = true;
        &mut self.exports
    }

    /// The module must have a start function already.
    pub fn replace_start(&mut self, function: u32) {
        let section = self.sections.iter_mut().find(|section| section.id == SectionId::Start as u8);
        section.expect("it has one").data = encoded(function).into();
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

    fn add_entry(&mut self, section: SectionId, entry: Vec<u8>) {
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

    /// The function of the input whose instructions this one has.
    fn source_of(&self, function: u32) -> Option<u32> {
        match (function as usize).checked_sub(self.imports.len() + self.old_ranges.len()) {
            Some(added) => self.added_functions[added].original,
            None => Some(function),
        }
    }
}

pub(crate) fn encoded(value: impl Encode) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::new();
    value.encode(&mut bytes);
    bytes
}
