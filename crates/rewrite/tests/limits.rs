//! Functions that are deep, long or wide. A test's thread has a small stack, so recursion would end it.

use anyhow::Result;

use crate::harness::{self, Leaving, Pair, probes};

fn driven(locals: usize, code: &str) -> Result<Vec<u8>> {
    let locals = "i32 ".repeat(locals);
    let module = format!(
        r#"(module (import "host" "i32" (func $wait (param i32) (result i32)))
             (func $large (export "large") (result i32) (local {locals}) {code}))"#
    );
    probes::add(&wat::parse_str(module)?, &mut fastrand::Rng::with_seed(0), 0)
}

fn resumes(locals: usize, code: &str) -> Result<u64> {
    let before = driven(locals, code)?;
    let after = harness::suspend(&before, false)?;
    Ok(harness::compare(&[Pair { name: "large".into(), before, after }])[0].resumes)
}

#[test]
fn blocks_nest_deeply() -> Result<()> {
    let (opening, closing) =
        ("block loop i32.const 1 if ".repeat(5_000), "end end end ".repeat(5_000));
    let code = format!("{opening} (local.set 0 (call $wait (i32.const 7))) {closing} local.get 0");
    assert!(resumes(1, &code)? > 0);
    harness::unwind(&driven(1, &code)?, Leaving::FoldedChecks).map(drop)
}

#[test]
#[ignore = "V8 takes half a minute to compile it, so scripts/soak runs this"]
fn more_sites_than_a_br_table_has_cases() -> Result<()> {
    // Only the first few and the last few run.
    let sites = |count: usize| "(drop (call $wait (i32.const 1))) ".repeat(count);
    let code =
        format!("{0} block i32.const 1 br_if 0 {1} end {0} i32.const 0", sites(3), sites(66_000));
    assert!(resumes(0, &code)? >= 6);
    Ok(())
}

#[test]
fn a_deep_operand_stack_is_not_moved_at_each_site() -> Result<()> {
    let code = "(call $wait (i32.const 1)) ".repeat(500) + &"i32.add ".repeat(499);
    let before = driven(0, &code)?;
    assert!(harness::suspend(&before, false)?.len() < 40 * before.len());
    assert!(resumes(0, &code)? >= 500);
    Ok(())
}

#[test]
fn a_wide_function_may_call_through_typed_references() -> Result<()> {
    let call =
        |local| format!("(local.set {local} (call_ref $type (i32.const 1) (ref.func $ask)))");
    let sum = |local| format!("local.get {local} i32.add ");
    let module = format!(
        r#"(module (type $type (func (param i32) (result i32)))
             (import "host" "i32" (func $wait (type $type)))
             (func $ask (type $type) (i32.add (call $wait (local.get 0)) (i32.const 1)))
             (elem declare func $ask)
             (func (export "wide") (result i32) (local {}) {} i32.const 0 {}))"#,
        "i32 ".repeat(100),
        (0..100).map(call).collect::<String>(),
        (0..100).map(sum).collect::<String>()
    );
    let before = probes::add(&wat::parse_str(module)?, &mut fastrand::Rng::with_seed(0), 0)?;
    let after = harness::suspend(&before, false)?;
    assert!(harness::compare(&[Pair { name: "wide".into(), before, after }])[0].resumes >= 100);
    Ok(())
}

#[test]
fn a_function_that_would_exceed_a_limit_is_refused() -> Result<()> {
    let before = driven(50_000, "(i32.add (call $wait (i32.const 1)) (local.get 0))")?;
    let error = format!(
        "{:#}",
        harness::suspend(&before, false).expect_err("it has all the locals it may")
    );
    assert!(error.contains("`large`") && error.contains("too many locals"), "{error}");
    Ok(())
}
