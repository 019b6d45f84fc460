//! What the symbols of an object say of its lowering.
//!
//! wasmparser reads these tables too, but only if every name is UTF-8, which a symbol need not be.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use bstr::{BString, ByteSlice};
use wasmparser::{BinaryReader, Parser, Payload, SymbolFlags};

use wasmlower_rewrite::abi;

/// The subsection of `linking` that has the symbols, and the kinds of those.
const SYMBOL_TABLE: u8 = 8;
const FUNCTION: u8 = 0;
const DATA: u8 = 1;
const SECTION: u8 = 3;
const LAST_KIND: u8 = 5;

/// LLVM's assembler has each object import its memory by this name, and wasm-ld does not.
const MEMORY_OF_COMPILED: &str = "__linear_memory";

#[derive(Default)]
pub(crate) struct SymbolTable {
    /// Whether the plugin saw some of the code.
    is_lowered: bool,
    pub(crate) is_partly_lowered: bool,
    /// False for the output of `wasm-ld -r`, which has the markers of each of its parts.
    is_from_one_file: bool,
    /// The functions that it defines, each with whether other files can see it.
    pub(crate) functions: HashMap<BString, bool>,
    /// The functions that have a marker.
    marked: HashSet<BString>,
    /// How many bodies there are, and which have a symbol.
    bodies: usize,
    named_bodies: HashSet<u32>,
}

impl SymbolTable {
    pub(crate) fn parse(object: &[u8]) -> Result<Self> {
        let mut table = Self::default();
        for payload in Parser::new(0).parse_all(object) {
            match payload? {
                Payload::ImportSection(imports) => {
                    let names = &object[imports.range()];
                    // Of what the first release lowered, this finds all that has a check.
                    table.is_lowered |= names.contains_str(abi::UNWINDING);
                    table.is_from_one_file = names.contains_str(MEMORY_OF_COMPILED);
                }
                Payload::FunctionSection(bodies) => table.bodies = bodies.count() as usize,
                Payload::CustomSection(section) if section.name() == "linking" => {
                    table.read_linking(BinaryReader::new(section.data(), section.data_offset()))?;
                }
                _ => {}
            }
        }
        Ok(table)
    }

    pub(crate) fn is_wholly_lowered(&self) -> bool {
        self.is_lowered && self.is_from_one_file && !self.is_partly_lowered
    }

    /// A body without a symbol is a weak definition that has given way to another, which its marker
    /// says nothing of.
    pub(crate) fn has_marker_for(&self, function: &[u8]) -> bool {
        self.marked.contains(function) && self.named_bodies.len() == self.bodies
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
            self.functions.insert(name.into(), !flags.contains(SymbolFlags::BINDING_LOCAL));
            self.named_bodies.insert(index);
        }
        self.is_partly_lowered |= name.starts_with_str(abi::PARTLY_LOWERED);
        Ok(())
    }
}
