//! Writes an edited module.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use wasm_encoder::{ConstExpr, CustomSection, Encode, RawSection, SectionId};
use wasmparser::{BinaryReader, Parser};

use crate::code::IS_VALID;
use crate::debug::{build_id, dwarf, metadata, names};
use crate::module::{Element, Export, Module, Segment, encoded};
use crate::{describe, validate};

/// As a module must have them.
const ORDER: [SectionId; 13] = {
    use SectionId::*;
    [
        Type, Import, Function, Table, Memory, Tag, Global, Export, Start, Element, DataCount,
        Code, Data,
    ]
};

pub struct Output {
    /// It is valid.
    pub bytes: Vec<u8>,
    /// The names of the functions that come after the input's.
    pub added_functions: Vec<String>,
    /// If the input had one.
    pub source_map: Option<String>,
    pub warnings: Vec<String>,
}

/// The offset in the file from which addresses count.
pub(crate) fn code_start(module: &[u8]) -> u32 {
    let mut sections = Parser::new(0).parse_all(module).flat_map(|p| p.ok()?.as_section());
    sections.find(|(id, _)| *id == SectionId::Code as u8).map_or(0, |(_, range)| range.start as u32)
}

impl<'a> Module<'a> {
    /// Whether the module describes its code in a way that we cannot correct. A pass that only makes the
    /// code better should then leave it alone.
    pub fn pins_its_code(&self) -> bool {
        self.refusal().is_some() || dwarf::obstacle(self).is_some()
    }

    fn refusal(&self) -> Option<&'static str> {
        self.sections.iter().find_map(|section| match section.name? {
            "linking" => Some(
                "its relocations would not describe the new code; link it without --emit-relocs",
            ),
            "external_debug_info" => Some(
                "its debug information is in another file; rewrite it before that is split off",
            ),
            _ => None,
        })
    }

    /// A module that has not been edited keeps its bytes.
    pub fn finish(mut self) -> Result<Output> {
        let added_functions = self.added_functions.iter().map(|added| added.name.clone()).collect();
        let mut output =
            Output { bytes: Vec::new(), added_functions, source_map: None, warnings: Vec::new() };
        if !self.is_edited {
            output.bytes.extend(self.input);
            output.source_map = self.source_map.map(String::from);
            return Ok(output);
        }
        if let Some(refusal) = self.refusal() {
            bail!(refusal);
        }
        self.settle();
        output.bytes = self.write(&mut output.warnings)?;
        if !self.keeps_build_id {
            build_id::renew(&mut output.bytes);
        }
        validate::module(&output.bytes, self.features)
            .context("no engine would load the result")?;
        let corrected = self.source_map.map(|old| self.correct_source_map(old, &output));
        output.source_map = corrected.transpose()?;
        Ok(output)
    }

    /// The offset in the file from which addresses would count, were the settled module finished now.
    pub fn code_start(&self) -> Result<u32> {
        Ok(code_start(&self.write(&mut Vec::new())?))
    }

    fn write(&self, warnings: &mut Vec<String>) -> Result<Vec<u8>> {
        let custom = self.corrected_custom_sections(warnings)?;
        self.renumber_sections(self.encode(|body| &self.code[body].bytes, None, custom))
    }

    /// The module with empty functions, and without custom sections.
    pub(crate) fn declarations(&self) -> Vec<u8> {
        const NO_LOCALS_AND_END: &[u8] = &[0x00, 0x0b];
        let custom = self.sections.iter().map(|_| Vec::new()).collect();
        self.encode(|_| NO_LOCALS_AND_END, self.declaration_of_references(), custom)
    }

    /// For each section of the input, the custom sections that take its place.
    fn corrected_custom_sections(
        &self,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Vec<CustomSection<'_>>>> {
        let moves = self.moves();
        let mut new_dwarf = (!moves.are_none()).then(|| {
            dwarf::rewrite(self, &moves).unwrap_or_else(|reason| {
                warnings.push(format!("its debug information is left out: {reason:#}"));
                Vec::new()
            })
        });
        let mut corrected: Vec<Vec<CustomSection>> = Vec::new();
        for section in &self.sections {
            let with = |name: &'a str, data| vec![CustomSection { name: name.into(), data }];
            let old: &[u8] = &section.data;
            corrected.push(match (section.name, &mut new_dwarf) {
                (None, _) => Vec::new(),
                (Some(name), Some(new)) if name.starts_with(dwarf::PREFIX) => std::mem::take(new),
                // Engines ignore these if they are malformed.
                (Some(name @ describe::SECTION), _) => {
                    with(name, names::rewrite(self, old).map_or(old.into(), Cow::from))
                }
                (Some(name), _) if name.starts_with(metadata::PREFIX) => {
                    let new = metadata::rewrite(self, &moves, old);
                    new.map_or(Vec::new(), |data| with(name, data.into()))
                }
                (Some(name), _) => with(name, old.into()),
            });
        }
        Ok(corrected)
    }

    fn encode<'b>(
        &self,
        code: impl Fn(usize) -> &'b [u8],
        declaration: Option<Segment>,
        custom: Vec<Vec<CustomSection>>,
    ) -> Vec<u8> {
        let mut output = wasm_encoder::Module::new();
        let rank = |id: u8| ORDER.iter().position(|&known| id == u8::from(known));
        let write = |output: &mut wasm_encoder::Module, id: SectionId, old: Option<&[u8]>| {
            if let Some(data) = self.contents(id, old, &code, declaration.as_ref()) {
                output.section(&RawSection { id: id.into(), data: &data });
            }
        };
        // A section that the input lacks comes as late as it can, but before the last custom sections.
        let last = self.sections.iter().rposition(|section| section.name.is_none());
        let mut next: usize = 0;
        for (at, (section, custom)) in self.sections.iter().zip(custom).enumerate() {
            if let Some(rank) = rank(section.id) {
                ORDER[next..rank].iter().for_each(|&id| write(&mut output, id, None));
                write(&mut output, ORDER[rank], Some(&section.data));
                next = rank + 1;
            } else if Some(at) > last && section.name != Some("dylink.0") {
                ORDER[next..].iter().for_each(|&id| write(&mut output, id, None));
                next = ORDER.len();
            }
            custom.iter().for_each(|section| _ = output.section(section));
        }
        ORDER[next..].iter().for_each(|&id| write(&mut output, id, None));
        output.finish()
    }

    /// `None` for a section that the module does not need.
    fn contents<'b, 'c>(
        &self,
        id: SectionId,
        old: Option<&'c [u8]>,
        code: impl Fn(usize) -> &'b [u8],
        declaration: Option<&Segment>,
    ) -> Option<Cow<'c, [u8]>> {
        let (mut count, mut entries): (usize, Vec<u8>) = Default::default();
        match id {
            SectionId::Export => {
                count = self.exports.len();
                self.exports.iter().for_each(|export| export.write(&mut entries));
            }
            SectionId::Element => {
                count = self.segments.len() + usize::from(declaration.is_some());
                self.segments.iter().chain(declaration).for_each(|s| s.write(&mut entries));
            }
            SectionId::Start => return self.start.map(|start| encoded(start).into()),
            SectionId::DataCount if self.added_entries.contains_key(&SectionId::Data.into()) => {
                return Some(encoded(self.data_segments).into());
            }
            SectionId::Code => {
                count = self.code.len();
                (0..count).for_each(|body| code(body).encode(&mut entries));
            }
            _ => {
                let Some(added) = self.added_entries.get(&id.into()) else {
                    return old.map(Cow::from);
                };
                if let Some(old) = old {
                    let mut reader = BinaryReader::new(old, 0);
                    count = reader.read_var_u32().expect(IS_VALID) as usize;
                    entries.extend(&old[reader.current_position()..]);
                }
                count += added.len();
                entries.extend(added.iter().flatten());
            }
        }
        (count > 0 || old.is_some()).then(|| [encoded(count), entries].concat().into())
    }

    /// Code may refer only to a function that is named elsewhere too, as by an export that is now gone.
    pub(crate) fn declaration_of_references(&self) -> Option<Segment<'a>> {
        const DECLARES_FUNCTIONS: &[u8] = &[0x03, 0x00];
        let mut undeclared: BTreeSet<u32> = self.referred_to_by_code().collect();
        let elements = self.segments.iter().flat_map(|segment| &segment.elements);
        let declared =
            elements.filter_map(|element| element.function()).chain(self.exported_functions());
        declared
            .chain(self.in_initializers.iter().copied())
            .for_each(|f| _ = undeclared.remove(&f));
        (!undeclared.is_empty()).then(|| Segment {
            table: None,
            offset: Vec::new(),
            elements: undeclared.into_iter().map(Element::Function).collect(),
            head: DECLARES_FUNCTIONS,
            has_expressions: false,
        })
    }
}

impl Export {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.name.encode(bytes);
        self.kind.encode(bytes);
        self.index.encode(bytes);
    }
}

impl Segment<'_> {
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.head);
        self.elements.len().encode(bytes);
        for element in &self.elements {
            match *element {
                Element::Function(f) if self.has_expressions => {
                    ConstExpr::ref_func(f).encode(bytes);
                }
                Element::Function(function) => function.encode(bytes),
                Element::Other(expression) => bytes.extend(expression),
            }
        }
    }
}
