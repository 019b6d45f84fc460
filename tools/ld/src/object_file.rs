//! What an object says of its lowering, and of its language.
//!
//! wasmparser reads a table of symbols too, but only if every name is UTF-8, which a symbol need not be.

use std::collections::HashSet;

use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};
use wasmparser::{BinaryReader, Parser, Payload, ProducersSectionReader, SymbolFlags};

use wasmlower_rewrite::portable::abi;

/// The subsection of `linking` that has the symbols, and the kinds of those.
const SYMBOL_TABLE: u8 = 8;
const FUNCTION: u8 = 0;
const DATA: u8 = 1;
const SECTION: u8 = 3;
const LAST_KIND: u8 = 5;

/// LLVM's assembler has each object import its memory by this name, and wasm-ld does not.
const MEMORY_OF_COMPILED: &str = "__linear_memory";

#[derive(Default)]
pub(crate) struct ObjectFile {
    /// Whether the plugin saw some of the code.
    is_lowered: bool,
    is_partly_lowered: bool,
    /// False for the output of `wasm-ld -r`, which has the markers of each of its parts.
    is_from_one_file: bool,
    /// Whether it has a section that a compiler writes, and an assembler does not.
    is_compiled: bool,
    has_dwarf: bool,
    /// Those of its debug information.
    languages: Vec<String>,
    has_mangled_symbols: bool,
    /// The functions that it defines.
    pub(crate) functions: HashSet<BString>,
    /// The functions that have a marker.
    marked: HashSet<BString>,
    /// How many bodies there are, and which have a symbol.
    bodies: usize,
    named_bodies: HashSet<u32>,
}

impl ObjectFile {
    pub(crate) fn parse(object: &[u8]) -> Result<Self> {
        let mut file = Self::default();
        for payload in Parser::new(0).parse_all(object) {
            match payload? {
                Payload::ImportSection(imports) => {
                    let names =
                        &object[imports.range().start as usize..imports.range().end as usize];
                    // Of what the first release lowered, this finds all that has a check.
                    file.is_lowered |= names.contains_str(abi::UNWINDING);
                    file.is_from_one_file = names.contains_str(MEMORY_OF_COMPILED);
                }
                Payload::FunctionSection(bodies) => file.bodies = bodies.count() as usize,
                Payload::CustomSection(section) if section.name() == "linking" => {
                    file.read_linking(section.data_reader())?;
                }
                Payload::CustomSection(section) if section.name() == "target_features" => {
                    file.is_compiled = true;
                }
                Payload::CustomSection(section) if section.name() == ".debug_info" => {
                    file.has_dwarf = true;
                }
                Payload::CustomSection(section) if section.name() == "producers" => {
                    file.is_compiled = true;
                    file.read_producers(section.data_reader())?;
                }
                _ => {}
            }
        }
        Ok(file)
    }

    pub(crate) fn is_wholly_lowered(&self) -> bool {
        self.is_lowered && self.is_from_one_file && !self.is_partly_lowered
    }

    /// A body without a symbol is a weak definition that has given way to another, which its marker
    /// says nothing of.
    pub(crate) fn has_marker_for(&self, function: &[u8]) -> bool {
        self.marked.contains(function) && self.named_bodies.len() == self.bodies
    }

    /// Whether its debug information shows it to be C or assembly. Without that, either may look just like
    /// C++ whose compiler has dropped a `catch`.
    pub(crate) fn has_no_handlers(&self) -> bool {
        let is_c = |language: &String| {
            language
                .strip_prefix('C')
                .is_some_and(|year| year.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let is_all_c = !self.languages.is_empty() && self.languages.iter().all(is_c);
        self.is_from_one_file
            && !self.has_mangled_symbols
            && (is_all_c || (self.has_dwarf && !self.is_compiled))
    }

    fn read_producers(&mut self, section: BinaryReader) -> Result<()> {
        for field in ProducersSectionReader::new(section)? {
            let field = field?;
            for value in field.values.into_iter().filter(|_| field.name == "language") {
                self.languages.push(value?.name.to_owned());
            }
        }
        Ok(())
    }

    fn read_linking(&mut self, mut section: BinaryReader) -> Result<()> {
        let _version = section.read_var_u32()?;
        while !section.eof() {
            let (id, mut contents) = (section.read_u8()?, section.read_reader()?);
            if id == SYMBOL_TABLE {
                (0..contents.read_var_u32()?).try_for_each(|_| self.read_symbol(&mut contents))?;
            }
        }
        Ok(())
    }

    fn read_symbol(&mut self, table: &mut BinaryReader) -> Result<()> {
        let (kind, flags) = (table.read_u8()?, table.read::<SymbolFlags>()?);
        if kind > LAST_KIND {
            bail!("it has a symbol of the unknown kind {kind}");
        }
        let is_defined = !flags.contains(SymbolFlags::UNDEFINED);
        let index = if kind == DATA { 0 } else { table.read_var_u32()? };
        let has_name = kind == DATA || is_defined || flags.contains(SymbolFlags::EXPLICIT_NAME);
        let length = if has_name && kind != SECTION { table.read_var_u32()? } else { 0 };
        let name = table.read_bytes(length as usize)?;

        if is_defined && kind == DATA {
            let _segment_offset_and_size =
                (table.read_var_u32()?, table.read_var_u64()?, table.read_var_u64()?);
            let suffix = name.strip_prefix(abi::LOWERED.as_bytes());
            self.is_lowered |= suffix.is_some();
            self.marked.extend(suffix.and_then(|rest| rest.strip_prefix(b".")).map(BString::from));
        } else if is_defined && kind == FUNCTION && !name.starts_with_str(abi::LOWERED_ALIAS) {
            self.functions.insert(name.into());
            self.named_bodies.insert(index);
        }
        self.has_mangled_symbols |= name.starts_with(b"_Z");
        self.is_partly_lowered |= name.starts_with_str(abi::PARTLY_LOWERED);
        Ok(())
    }
}
