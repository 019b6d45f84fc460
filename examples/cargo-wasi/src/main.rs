//! Lua raises its errors with longjmp, which here also passes through Rust's frames.

use mlua::{Error, Lua, Result};

unsafe extern "C" {
    fn parse_number(text: *const u8, size: usize, number: &mut i32) -> bool;
}

fn parse(_: &Lua, text: String) -> Result<i32> {
    let mut number = 0;
    // SAFETY: the function reads only that many bytes.
    let is_number = unsafe { parse_number(text.as_ptr(), text.len(), &mut number) };
    if is_number { Ok(number) } else { Err(Error::runtime(format!("`{text}` is no number"))) }
}

fn main() -> Result<()> {
    let lua = Lua::new();
    lua.globals().set("parse", lua.create_function(parse)?)?;
    for script in [
        "return parse('20') + 22",
        "error('raised in Lua', 0)",
        "return parse('many')",
        "return 'Lua caught: ' .. tostring(select(2, pcall(parse, 'few')))",
    ] {
        let outcome = lua.load(script).eval::<String>();
        let text = outcome.unwrap_or_else(|error| format!("Rust caught: {error}"));
        println!("{}", text.lines().next().unwrap_or_default());
    }
    Ok(())
}
