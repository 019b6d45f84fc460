//! The ID by which a debugger or a crash service finds a module's debug information.

use sha1_smol::Sha1;
use wasmparser::{BinaryReader, Parser, Payload};

/// Replaces it by a hash of the same length, so that different edits of one input get different IDs.
pub(crate) fn renew(module: &mut [u8]) {
    let section = Parser::new(0).parse_all(module).find_map(|payload| match payload {
        Ok(Payload::CustomSection(section)) if section.name() == "build_id" => Some(section),
        _ => None,
    });
    let contents = section.map(|section| BinaryReader::new(section.data(), section.data_offset()));
    if let Some(Ok(id)) = contents.map(|mut contents| contents.read_reader().map(|id| id.range())) {
        let hash = Sha1::from(&*module).digest().bytes();
        let id = &mut module[id.start as usize..id.end as usize];
        id.iter_mut().zip(hash.iter().cycle()).for_each(|(byte, new)| *byte = *new);
    }
}
