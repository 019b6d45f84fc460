//! A module, and what can be asked of it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use wasm_encoder::{
    BlockType, Encode, ExportKind, HeapType, MemoryType, RefType, TableType, ValType,
};
use wasmparser::WasmFeatures;

use crate::body::{Body, Callee, Plain};
use crate::code::{Code, IS_VALID, Uses};
use crate::decode::decode;
use crate::describe::{describe, function_names};
use crate::renumbering::Renumbering;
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
    pub(crate) imported_globals: Vec<Import<'a>>,
    /// Those that are not imported.
    pub(crate) mutable_globals: Vec<u32>,
    pub(crate) memories: Vec<MemoryType>,
    pub(crate) tables: Vec<TableType>,
    pub(crate) imported_tables: u32,
    /// Those that have an initializer, or an element that is read from a global.
    pub(crate) computed_tables: BTreeSet<u32>,
    /// The type of each.
    pub(crate) tags: Vec<u32>,
    /// The imports of all kinds, by their indices.
    pub(crate) imported: Vec<(ExportKind, u32)>,
    pub(crate) start: Option<u32>,
    pub(crate) data_segments: u32,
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
    /// Whether the code has its final indices.
    pub(crate) is_settled: bool,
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

    pub fn memories(&self) -> &[MemoryType] {
        &self.memories
    }

    /// The globals have these indices.
    pub fn imported_globals(&self) -> &[Import<'a>] {
        &self.imported_globals
    }

    /// Those that the module defines.
    pub fn mutable_globals(&self) -> impl Iterator<Item = u32> {
        self.mutable_globals.iter().copied()
    }

    pub fn global_count(&self) -> u32 {
        self.globals.len() as u32
    }

    pub fn tables(&self) -> &[TableType] {
        &self.tables
    }

    /// The first type that is the same as `ty`.
    pub fn canonical_type(&self, ty: u32) -> u32 {
        self.types[ty as usize].canonical
    }

    /// The canonical types of `ty` and of its supertypes.
    pub fn supertypes(&self, ty: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(ty), |&ty| self.types[ty as usize].supertype)
            .map(|ty| self.canonical_type(ty))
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
        // With Wasm's GC, an `externref` can be a struct that holds a function.
        let has_structs = self.has_typed_references();
        self.shared_types().any(|ty| may_be_function(ty) || has_structs && ty.is_reference())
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

    /// The tables that may hold functions which no segment lists, be they the host's or the module's own.
    pub fn open_tables(&self) -> BTreeSet<u32> {
        let exported = self.exports.iter().filter(|export| export.kind == ExportKind::Table);
        let shared = (0..self.imported_tables).chain(exported.map(|export| export.index));
        shared.chain(self.computed_tables()).collect()
    }

    /// The tables that the module may fill by other means than the functions that its segments list.
    pub fn computed_tables(&self) -> impl Iterator<Item = u32> {
        self.computed_tables.iter().copied().chain(self.tables_used_by_code())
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

    /// The function of the input whose instructions this one has.
    pub fn original_of(&self, function: u32) -> Option<u32> {
        match (function as usize).checked_sub(self.imports.len() + self.old_ranges.len()) {
            Some(added) => self.added_functions[added].original,
            None => Some(function),
        }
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

pub(crate) fn encoded(value: impl Encode) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::new();
    value.encode(&mut bytes);
    bytes
}
