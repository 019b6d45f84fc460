//! Functions' names, for messages and for backtraces.

use bstr::{BStr, ByteSlice};
use cpp_demangle::DemangleOptions;
use wasm_encoder::{CustomSection, Encode};
use wasmparser::BinaryReader;

/// The subsection of the `name` section that has the functions.
const FUNCTION_NAMES: u8 = 1;

pub fn source_name(symbol: &BStr) -> String {
    let symbol = symbol.to_str_lossy();
    // rustc's older scheme is C++'s with a hash at the end, so Rust is tried first.
    let rust = || rustc_demangle::try_demangle(&symbol).ok().map(|name| format!("{name:#}"));
    let cxx = || {
        let parsed =
            cpp_demangle::Symbol::new(symbol.strip_prefix("_Z").and(Some(&*symbol))?).ok()?;
        parsed.demangle_with_options(&DemangleOptions::new().no_params().no_return_type()).ok()
    };
    match &*symbol {
        "__original_main" | "__main_argc_argv" => "main".to_owned(),
        _ => rust().or_else(cxx).unwrap_or_else(|| symbol.to_string()),
    }
}

/// The `name` section with these contents, and with the `added` functions after its own.
pub fn section_with(contents: &[u8], added: &[(u32, String)]) -> CustomSection<'static> {
    let extended = || -> wasmparser::Result<Vec<u8>> {
        let (mut reader, mut data) = (BinaryReader::new(contents, 0), Vec::new());
        while !reader.eof() {
            let (id, mut old) = (reader.read_u8()?, reader.read_reader()?);
            let mut new: Vec<u8> = Vec::new();
            let added = if id == FUNCTION_NAMES { added } else { &[] };
            if !added.is_empty() {
                (old.read_var_u32()? + added.len() as u32).encode(&mut new);
            }
            new.extend(old.read_bytes(old.bytes_remaining())?);
            for (function, name) in added {
                function.encode(&mut new);
                name.encode(&mut new);
            }
            data.push(id);
            new.encode(&mut data);
        }
        Ok(data)
    };
    // Engines ignore a malformed one too.
    CustomSection {
        name: "name".into(),
        data: extended().unwrap_or_else(|_| contents.into()).into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn demangles() {
        let name = |symbol: &str| super::source_name(symbol.into());
        assert_eq!(name("i"), "i");
        assert_eq!(name("_ZN4list4eachEPFviE"), "list::each");
        assert_eq!(name("_ZN4list4each17h0123456789abcdefE"), "list::each");
    }
}
