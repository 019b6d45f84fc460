//! Functions' names, for messages.

use bstr::{BStr, ByteSlice};
use cpp_demangle::DemangleOptions;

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
