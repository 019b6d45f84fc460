//! The passes as another host would use them: with a module and a configuration, and no command line.

use wasmlower_ir::{Checkpoint, Module};

use crate::config::Config;
use crate::request::{Request, Stage};
use crate::table::{PASSES, UNWIND};

wasmlower_ir::link_llvm!();

const LAST: Request = Request::Pipeline { stage: Stage::OptimizerLast, optimizing: true };

const CALLS_SETJMP: &str = r#"
target triple = "wasm32-unknown-unknown"
declare i32 @setjmp(ptr) returns_twice
declare void @work()
define void @protect(ptr %buffer) {
  %result = call i32 @setjmp(ptr %buffer)
  call void @work()
  ret void
}
"#;

fn selecting(word: &str) -> Config {
    let mut config = Config::default();
    config.unwind.selection = word.parse().unwrap();
    config
}

#[test]
fn one_process_can_lower_with_different_configurations() {
    let lower = |word: &str| {
        let module = Module::parse(CALLS_SETJMP).unwrap();
        let requirements = UNWIND.run(module, &selecting(word), &LAST).ok().unwrap();
        let has = |name: &str| module.symbol(name).is_some();
        [has("setjmp"), has("__THREW__"), requirements.wasm_exceptions]
    };
    assert_eq!(lower("js"), [false, true, false]);
    assert_eq!(lower("wasm"), [false, false, true]);
    assert_eq!(lower("portable"), [false, false, false]);
    assert_eq!(lower("off"), [true, false, false]);
}

#[test]
fn the_default_configuration_edits_nothing_that_is_not_marked() {
    let (module, start) = (Module::parse(CALLS_SETJMP).unwrap(), Checkpoint::now());
    for pass in PASSES {
        for &stage in pass.stages {
            let request = Request::Pipeline { stage, optimizing: true };
            assert!(pass.run(module, &Config::default(), &request).is_ok());
        }
    }
    assert!(!start.was_edited_since());
}

#[test]
fn a_refusal_comes_before_the_first_edit() {
    let unsplit_coroutine = r#"
        declare void @__cxa_rethrow()
        define void @task(ptr %buffer) presplitcoroutine {
          %result = call i32 @setjmp(ptr %buffer)
          call void @__cxa_rethrow()
          ret void
        }
    "#;
    for word in ["js", "wasm", "portable"] {
        let module = Module::parse(&format!("{CALLS_SETJMP}{unsplit_coroutine}")).unwrap();
        let start = Checkpoint::now();
        let refusal = UNWIND.run(module, &selecting(word), &LAST).err().unwrap();
        assert!(refusal.to_string().contains("has not been split"), "{word}: {refusal}");
        assert!(!start.was_edited_since(), "{word}");
    }
}
