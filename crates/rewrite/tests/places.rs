//! What describes the code follows it. lit-tests/rewriter/ does the same for DWARF and the map.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use wasmlower_wasm::Module;
use wasmparser::{KnownCustom, Name, Operator, Parser, Payload};

use crate::cases::apply;

/// Each `i32.const` from 1000 to 1009 stands for a line. `small` is resumed in a copy.
const MODULE: &str = r#"(module
  (import "host" "" (func $wait))
  (func $small (param i32) (result i32)
    block $named
      (drop (i32.const 1000))
      call $wait
      (local.set 0 (i32.const 1001))
      local.get 0
      (@metadata.code.branch_hint "\01") br_if $named
      local.get 0
      (@metadata.code.branch_hint "\00") if
        call $wait
      end
    end
    i32.const 1002)
  (func $untouched (result i32) block $kept end i32.const 1003)
  (@custom "build_id" "\04abcd"))"#;

/// Each instruction with its function and its offsets in that and in the file.
fn instructions(module: &[u8]) -> Result<Vec<(u32, u64, u64, Operator<'_>)>> {
    let (mut all, mut function) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::CodeSectionEntry(body) = payload? {
            function += 1;
            for instruction in body.get_operators_reader()?.into_iter_with_offsets() {
                let (operator, offset) = instruction?;
                all.push((function, offset - body.range().start, offset, operator));
            }
        }
    }
    Ok(all)
}

fn lines(module: &[u8]) -> Result<Vec<(i64, i64)>> {
    let line = |(_, _, offset, operator)| match operator {
        Operator::I32Const { value: line @ 1000..1010 } => Some((offset as i64, line.into())),
        _ => None,
    };
    Ok(instructions(module)?.into_iter().filter_map(line).collect())
}

fn custom_sections(module: &[u8]) -> impl Iterator<Item = wasmparser::CustomSectionReader<'_>> {
    Parser::new(0).parse_all(module).filter_map(|payload| match payload {
        Ok(Payload::CustomSection(section)) => Some(section),
        _ => None,
    })
}

fn rewritten(pass: &str) -> Result<Vec<u8>> {
    let input = wat::parse_str(MODULE)?;
    let mut module = Module::parse(&input)?;
    apply(pass, &mut module)?;
    Ok(module.finish()?.bytes)
}

#[test]
fn a_source_map_keeps_each_line() -> Result<()> {
    let input = wat::parse_str(MODULE)?;
    let (mut mappings, mut last) = (Vec::new(), (0, 0));
    for (offset, line) in lines(&input)? {
        [offset - last.0, 0, line - last.1, 0]
            .iter()
            .try_for_each(|&field| vlq::encode(field, &mut mappings))?;
        mappings.push(b',');
        last = (offset, line);
    }
    let old =
        serde_json::json!({"sources": ["a \"b\".c"], "mappings": String::from_utf8(mappings)?});
    let (mut module, text) = (Module::parse(&input)?, old.to_string());
    module.set_source_map(&text);
    apply("suspend", &mut module)?;
    let output = module.finish()?;
    let new: serde_json::Value =
        serde_json::from_str(output.source_map.as_ref().context("a map")?)?;
    assert_eq!(new["sources"], old["sources"]);

    let (mut found, mut fields) = (BTreeMap::new(), [0; 4]);
    for segment in new["mappings"].as_str().context("text")?.split(',') {
        let mut digits = segment.bytes();
        let differences: Vec<i64> = std::iter::from_fn(|| vlq::decode(&mut digits).ok()).collect();
        fields.iter_mut().zip(&differences).for_each(|(field, difference)| *field += difference);
        found.insert(fields[0], (differences.len() > 1).then_some(fields[2]));
    }
    let expected = lines(&output.bytes)?;
    assert_eq!(
        Vec::from_iter(expected.iter().map(|&(_, line)| line)),
        [1000, 1001, 1002, 1003, 1001, 1002]
    );
    expected.iter().for_each(|(offset, line)| assert_eq!(found[offset], Some(*line)));
    let added = instructions(&output.bytes)?
        .into_iter()
        .find(|&(function, ..)| function == 3)
        .context("added")?;
    assert_eq!(found.range(..=added.2 as i64).next_back().map(|(_, line)| *line), Some(None));
    Ok(())
}

#[test]
fn a_branch_hint_follows_its_branch_or_goes() -> Result<()> {
    let (output, mut hinted) = (rewritten("suspend")?, Vec::new());
    let code = instructions(&output)?;
    for section in custom_sections(&output) {
        let KnownCustom::BranchHints(functions) = section.as_known() else { continue };
        for function in functions {
            let function = function?;
            for hint in function.hints {
                let hint = hint?;
                let at = code
                    .iter()
                    .position(|i| (i.0, i.1) == (function.func, hint.func_offset.into()));
                let at = at.context("a hint is on an instruction")?;
                assert!(matches!(
                    (&code[at - 1].3, &code[at].3),
                    (Operator::LocalGet { local_index: 0 }, Operator::BrIf { .. })
                ));
                hinted.push((function.func, hint.taken));
            }
        }
    }
    // The `if` has become a branch with the opposite sense.
    assert_eq!(hinted, [(1, true), (5, true)]);
    Ok(())
}

#[test]
fn added_functions_get_names_and_edited_ones_lose_their_labels() -> Result<()> {
    let (output, mut names) = (rewritten("suspend")?, Vec::new());
    for section in custom_sections(&output) {
        let KnownCustom::Name(subsections) = section.as_known() else { continue };
        for subsection in subsections {
            let lists = match subsection? {
                Name::Function(list) => vec![list],
                Name::Label(lists) => {
                    lists.into_iter().flatten().map(|labels| labels.names).collect()
                }
                _ => continue,
            };
            names.extend(lists.into_iter().flatten().flatten().map(|naming| naming.name));
        }
    }
    assert_eq!(
        names,
        ["wait", "small", "untouched", "save_frame", "resume", "small (resumed)", "kept"]
    );
    Ok(())
}

#[test]
fn each_edit_has_its_own_build_id() -> Result<()> {
    let id = |pass: &str| -> Result<Vec<u8>> {
        let output = rewritten(pass)?;
        Ok(custom_sections(&output)
            .find(|section| section.name() == "build_id")
            .context("an ID")?
            .data()
            .into())
    };
    let (first, second) = (id("suspend")?, id("suspend in memory64")?);
    assert!(first != second && first != b"\x04abcd" && first.len() == 5 && first[0] == 4);
    assert_eq!(first, id("suspend")?);
    Ok(())
}
