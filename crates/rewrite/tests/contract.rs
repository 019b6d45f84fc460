//! What a host sees of `asyncify` and of lowered exceptions. Each test's script runs after harness/host.mjs.

use std::process::Command;

use anyhow::{Result, ensure};
use wasmlower_rewrite::asyncify::{self, Options, Report};
use wasmlower_wasm::Module;

use crate::harness::finished;

fn rewrite(text: &str, arguments: &str) -> Result<(Vec<u8>, Report)> {
    let (input, mut options) = (wat::parse_str(text)?, Options::default());
    for argument in arguments.split_whitespace() {
        let (name, value) = argument.split_once('@').unwrap_or((argument, "1"));
        options.set(name, value)?;
    }
    options.measures = true;
    let mut module = Module::parse(&input)?;
    let report = asyncify::run(&mut module, &options, &[], &mut |_, _| {})?;
    Ok((module.finish()?.bytes, report))
}

fn asyncified(text: &str, arguments: &str) -> Result<Vec<u8>> {
    Ok(rewrite(text, arguments)?.0)
}

pub(crate) fn run(modules: &[Vec<u8>], script: &str) -> Result<()> {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (path, host) = (directory.path().join("test.mjs"), include_str!("harness/host.mjs"));
    std::fs::write(&path, format!("const modules = {modules:?};\n{host}\n{script}"))?;
    let output =
        Command::new(std::env::var_os("NODE").unwrap_or("node".into())).arg(path).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// `main` calls `middle` indirectly, which calls `leaf`, which waits. Each then counts in `done`.
const CHAIN: &str = r#"(module
  (import "env" "wait" (func $wait (param i32) (result i32)))
  (memory (export "memory") 1)
  (global $done (export "done") (mut i32) (i32.const 0))
  (table funcref (elem $middle))
  (func $count (global.set $done (i32.add (global.get $done) (i32.const 1))))
  (func $leaf (param $x i32) (result i32) (i32.add (call $wait (i32.const 5)) (local.get $x)) call $count)
  (func $middle (param $x i32) (result i32) (i32.mul (call $leaf (i32.const 2)) (local.get $x)) call $count)
  (func $main (export "main") (param $x i32) (result i32)
    (i32.sub (call_indirect (param i32) (result i32) (i32.const 3) (i32.const 0)) (local.get $x)) call $count)
  (func $other (export "other") (drop (call $wait (i32.const 0))) call $count))"#;

#[test]
fn right_lists_give_the_result() -> Result<()> {
    let lists = [
        "",
        "imports@*.wa*,env.absent",
        "removelist@other,count",
        "onlylist@main,middle,leaf",
        "ignore-indirect onlylist@m*,leaf",
        "ignore-indirect addlist@main",
        "ignore-imports imports@env.wait asserts ignore-unwind-from-catch",
    ];
    let modules: Result<Vec<_>> = lists.iter().map(|list| asyncified(CHAIN, list)).collect();
    run(
        &modules?,
        "modules.forEach((_, at) => equal(start(at).finish('main', 4), (50 + 2) * 3 - 4));",
    )
}

#[test]
fn a_wrong_list_stops_the_program_before_it_goes_on() -> Result<()> {
    let lists = [
        "imports@env.absent",
        "ignore-imports",
        "removelist@leaf",
        "removelist@middle",
        "onlylist@middle,leaf",
        "ignore-indirect",
        "ignore-indirect addlist@middle propagate-addlist",
    ];
    let modules: Result<Vec<_>> = lists.iter().map(|list| asyncified(CHAIN, list)).collect();
    run(
        &modules?,
        "modules.forEach((_, at) => {
           const {wasm} = start(at);
           traps(() => wasm.main(4), 'the lists rule out');
           equal(wasm.done.value, 0);
         });",
    )?;
    run(&[asyncified(CHAIN, "removelist@middle trust-lists")?], "start(0).wasm.main(4);")
}

#[test]
fn an_added_function_takes_its_callers_along_only_when_asked() -> Result<()> {
    let text = CHAIN.replace("(func $other", r#"(func $top (export "top") (result i32) (call $main (i32.const 4)) call $count) (func $other"#);
    let lists = ["ignore-indirect addlist@main propagate-addlist", "ignore-indirect addlist@main"];
    run(
        &[asyncified(&text, lists[0])?, asyncified(&text, lists[1])?],
        "equal(start(0).finish('top'), 152); traps(() => start(1).finish('top'), 'the lists rule out');",
    )
}

#[test]
fn a_full_buffer_stops_the_unwind_and_is_not_overrun() -> Result<()> {
    run(
        &[asyncified(CHAIN, "")?],
        "const needed = start(0).unwind('main', 4).length;
         equal(needed, 4 * 6);
         for (let size = 0; size < needed; size += 4) {
           const host = start(0, {size});
           traps(() => host.unwind('main', 4), 'too small');
           equal(host.wasm.done.value, 0);
           ok(host.bytes().subarray(FIRST + size).every(byte => byte == 0));
         }
         equal(start(0, {size: needed}).finish('main', 4), 152);",
    )
}

#[test]
fn a_buffer_can_be_rewound_many_times_but_only_into_its_own_function() -> Result<()> {
    run(
        &[asyncified(CHAIN, "")?],
        "const host = start(0), frames = host.unwind('main', 4);
         for (const _ of [1, 2]) {
           equal(host.rewind('main', frames.length), 152);
           deepEqual(host.frames(frames.length), frames);
         }
         traps(() => host.rewind('other', frames.length), 'another function');",
    )
}

#[test]
fn a_reference_is_restored_once() -> Result<()> {
    let text = r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (memory (export "memory") 1)
      (func (export "keep") (param externref) (result externref) (drop (call $wait (i32.const 0))) local.get 0))"#;
    run(
        &[asyncified(text, "")?],
        "const host = start(0), object = {}, {length} = host.unwind('keep', object);
         equal(host.rewind('keep', length), object);
         throws(() => host.rewind('keep', length), WebAssembly.RuntimeError);",
    )
}

#[test]
fn the_host_sees_exceptions_as_before() -> Result<()> {
    let module = |code: &str| {
        let text = format!(
            r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (import "env" "call" (func $call))
                 (memory (export "memory") 1) (tag $tag (export "tag") (param i64))
                 (func (export "clean") (param $waits i32) {code}))"#
        );
        asyncified(
            &text.replace(
                "WAIT",
                "(if (local.get $waits) (then (drop (call $wait (i32.const 0)))))",
            ),
            "imports@env.wait",
        )
    };
    run(
        &[
            module("try call $call catch_all WAIT rethrow 0 end")?,
            module(
                "block (result exnref) try_table (catch_all_ref 0) call $call end return end WAIT throw_ref",
            )?,
        ],
        "const error = new Error(), foreign = {call() { throw error; }};
         for (const [at, waits] of [[0, 0], [1, 0], [1, 1]])
           throws(() => start(at, foreign).finish('clean', waits), thrown => thrown === error);
         traps(() => start(0, foreign).finish('clean', 1), 'cannot keep an exception');
         const host = start(0, {call() { throw new WebAssembly.Exception(host.wasm.tag, [7n]); }});
         throws(() => host.finish('clean', 1), thrown => thrown.getArg(host.wasm.tag, 0) === 7n);",
    )
}

#[test]
fn tail_calls_use_no_stack_and_can_reach_the_host() -> Result<()> {
    let text = r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (memory (export "memory") 1)
      (table (export "table") 2 funcref) (elem (i32.const 0) $loop $wait)
      (func $loop (export "loop") (param $left i32) (result i32)
        (if (i32.eq (local.get $left) (i32.const 10)) (then (drop (call $wait (i32.const 0)))))
        (return_call_indirect (param i32) (result i32)
          (i32.sub (local.get $left) (i32.const 1)) (i32.eq (local.get $left) (i32.const 5)))))"#;
    run(
        &[asyncified(text, "")?, asyncified(text, "ignore-indirect")?],
        "[0, 1].forEach(at => equal(start(at).finish('loop', 3e6), 40));",
    )
}

#[test]
fn modules_share_the_state() -> Result<()> {
    let side = r#"(module (import "env" "memory" (memory 1)) (import "env" "main" (func $main (param i32) (result i32)))
      (global $own (export "own") i32 (i32.const 1000))
      (func (export "side") (param i32) (result i32)
        (i32.add (call $main (i32.const 4)) (i32.add (local.get 0) (global.get $own)))))"#;
    run(
        &[asyncified(CHAIN, "export-globals")?, asyncified(side, "import-globals")?],
        "const host = start(0), {side, own} = instantiate(1, host.wasm);
         host.wasm = {...host.wasm, side};
         deepEqual([host.finish('side', 20000), own.value], [21152, 1000]);",
    )
}

#[test]
fn a_second_memory_can_hold_the_buffers() -> Result<()> {
    let text = wasmprinter::print_bytes(asyncified(
        CHAIN,
        "in-secondary-memory secondary-memory-size@3",
    )?)?;
    let exported =
        text.replace(r#"(export "memory" (memory 0))"#, r#"(export "memory" (memory 1))"#);
    run(
        &[wat::parse_str(exported)?],
        "const host = start(0); deepEqual([host.finish('main', 4), host.bytes().length], [152, 3 << 16]);",
    )
}

#[test]
fn a_function_may_have_more_sites_than_one_number_counts() -> Result<()> {
    let sum = "(i32.add (call $wait (i32.const 1))) ".repeat(2500);
    let text = format!(
        r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (memory (export "memory") 1)
             (func (export "sum") (result i32) i32.const 0 {sum}))"#
    );
    run(&[asyncified(&text, "")?], "equal(start(0).finish('sum'), 25000);")
}

#[test]
fn the_report_follows_calls_to_their_source() -> Result<()> {
    let (_, report) = rewrite(CHAIN, "removelist@absent,x*")?;
    assert_eq!(
        report.why("middle"),
        ["`middle` calls `leaf` calls `wait`, which is an import that may unwind"]
    );
    assert!(report.why("count")[0].contains("not instrumented"));
    let sources = Vec::from_iter(
        report.costs().into_iter().map(|(_, functions, source)| (functions, source)),
    );
    assert_eq!(sources[0], (3, "`wait`, which is an import that may unwind".into()));
    assert_eq!(sources[1], (1, "`main`, which makes an indirect call that may unwind".into()));
    assert_eq!(report.warnings.len(), 2);
    Ok(())
}

#[test]
fn an_uncaught_exception_traps_on_each_way_to_the_host() -> Result<()> {
    let text = r#"(module (import "env" "call" (func $call)) (tag $tag)
      (table (export "table") funcref (elem $throw $back))
      (func $throw (export "throw") throw $tag)
      (func $back call $call)
      (func (export "catch") (param i32) (result i32)
        block try_table (catch $tag 0) (call_indirect (local.get 0)) end (return (i32.const 0)) end i32.const 1))"#;
    let starts = "(module (tag $tag) (func $start throw $tag) (start $start))";
    run(
        &[finished::lower(&wat::parse_str(text)?)?, finished::lower(&wat::parse_str(starts)?)?],
        "let call = () => {};
         const wasm = instantiate(0, {call: () => call()}), isTrap = WebAssembly.RuntimeError;
         for (const way of [wasm.throw, wasm.table.get(0)]) {
           throws(way, isTrap);
           deepEqual([wasm.catch(0), wasm.catch(1)], [1, 0]);
         }
         call = wasm.table.get(0);
         throws(() => wasm.catch(1), isTrap);
         throws(() => instantiate(1, {}), isTrap);",
    )
}

#[test]
fn lowering_refuses_a_call_that_may_hide_the_host() -> Result<()> {
    let changes = "(table.set (i32.const 1) (ref.func $throws)) (call_indirect (i32.const 1))";
    for call in [changes, "(call_ref $plain (ref.func $throws))"] {
        let text = |export: &str| {
            wat::parse_str(format!(
                r#"(module (type $plain (func)) (tag) (table {export} 2 funcref) (elem (i32.const 0) $throws)
                     (func $throws throw 0) (func (export "main") {call}))"#
            ))
        };
        finished::lower(&text("")?)?;
        let error = finished::lower(&text(r#"(export "table")"#)?).expect_err(call);
        assert!(format!("{error:#}").contains("through the host unseen"));
    }
    Ok(())
}

#[test]
fn no_handler_catches_a_throw_of_null() -> Result<()> {
    let text = r#"(module (tag) (func $throw (param exnref) (throw_ref (local.get 0)))
      (func (export "catch") (param $is_null i32)
        (block (result exnref) (try_table (catch_all_ref 0) throw 0) unreachable)
        (select (result exnref) (ref.null exn) (i32.eqz (local.get $is_null)))
        (try_table (param exnref) (catch_all 0) call $throw)))"#;
    let original = wat::parse_str(text)?;
    run(
        &[finished::lower(&original)?, original],
        "for (const wasm of [instantiate(0, {}), instantiate(1, {})])
           wasm.catch(0), throws(() => wasm.catch(1), WebAssembly.RuntimeError);",
    )
}

#[test]
fn exceptions_nest_until_there_is_no_room() -> Result<()> {
    let text = r#"(module (tag $link (param i32 exnref))
      (func (export "sum") (param $count i32) (result i32) (local $list exnref) (local $sum i32)
        loop
          (block (result exnref) (try_table (catch_all_ref 0) (throw $link (local.get $count) (local.get $list))) unreachable)
          local.set $list
          (br_if 0 (local.tee $count (i32.sub (local.get $count) (i32.const 1))))
        end
        loop
          (block (result i32 exnref) (try_table (catch $link 0) (throw_ref (local.get $list))) unreachable)
          local.set $list
          (local.set $sum (i32.add (local.get $sum)))
          (br_if 0 (i32.eqz (ref.is_null (local.get $list))))
        end
        local.get $sum))"#;
    run(
        &[finished::lower(&wat::parse_str(text)?)?],
        "const {sum} = instantiate(0, {}); equal(sum(32), 528); throws(() => sum(33), WebAssembly.RuntimeError);",
    )
}

#[test]
fn a_call_of_the_hosts_function_or_a_trap_leaves_nothing_behind() -> Result<()> {
    let text = r#"(module (import "env" "table" (table 3 funcref)) (elem (i32.const 0) $throw) (tag $tag)
      (func $throw (export "throw") (result i32) throw $tag)
      (func $strict (export "strict") (result (ref func)) throw $tag)
      (func (export "call") (param i32) (result i32) (call_indirect (result i32) (local.get 0)))
      (func $seldom (param i32) (if (local.get 0) (then throw $tag)))
      (func (export "safe") (result i32)
        block try_table (catch $tag 0) (call $seldom (i32.const 0)) end (return (i32.const 1)) end i32.const -1))"#;
    let other = wat::parse_str(r#"(module (func (export "five") (result i32) i32.const 5))"#)?;
    run(
        &[finished::lower(&wat::parse_str(text)?)?, other],
        "const table = new WebAssembly.Table({initial: 3, element: 'anyfunc'}), wasm = instantiate(0, {table});
         table.set(1, instantiate(1, {}).five);
         const isTrap = WebAssembly.RuntimeError;
         const firsts = [() => equal(wasm.call(1), 5), () => throws(() => wasm.call(2), isTrap), () => throws(wasm.strict, isTrap)];
         for (const first of firsts) {
           for (const way of [wasm.throw, table.get(0)])
             first(), throws(way, isTrap);
           first(), equal(wasm.safe(), 1);
         }",
    )
}

#[test]
fn a_cast_of_an_exception_does_what_the_engines_does() -> Result<()> {
    let mut text = r#"(module (tag (param i32))
      (func $make (param i32) (result exnref)
        (block (result exnref)
          (try_table (catch_all_ref 0) (if (local.get 0) (then (throw 0 (local.get 0))))) ref.null exn))
      (func $payload (param exnref) (result i32)
        (if (ref.is_null (local.get 0)) (then (return (i32.const -1))))
        (try_table (catch 0 0) (throw_ref (local.get 0))) unreachable)"#
        .to_owned();
    for ty in ["exnref", "(ref exn)", "nullexnref", "(ref noexn)"] {
        let branch = |op: &str| {
            format!(
                "(block (param exnref) (result exnref) {op} 0 exnref {ty} call $payload i32.const 100 i32.add return) call $payload"
            )
        };
        let (test, cast) = (format!("ref.test {ty}"), format!("ref.cast {ty} call $payload"));
        for code in [test, cast, branch("br_on_cast"), branch("br_on_cast_fail")] {
            text += &format!(
                r#"(func (export "{code}") (param i32) (result i32) (call $make (local.get 0)) {code})"#
            );
        }
    }
    let input = wat::parse_str(text + ")")?;
    run(
        &[finished::lower(&input)?, input],
        "const outcome = action => { try { return action(); } catch (error) { return error.name; } };
         const [lowered, native] = [0, 1].map(at => Object.entries(instantiate(at)).map(
           ([name, call]) => [name, outcome(() => call(0)), outcome(() => call(7))]));
         equal(native.length, 16), deepEqual(lowered, native);",
    )
}

#[test]
fn one_call_is_not_taken_for_another_at_the_same_slot() -> Result<()> {
    let text = r#"(module (import "env" "look" (func $look)) (tag)
      (table $private funcref (elem $returns $throws)) (table $shared (export "table") 2 funcref)
      (elem (table $shared) (i32.const 0) func $throws $throws) (elem (table $shared) (i32.const 1) func $returns)
      (func $returns) (func $throws throw 0)
      (func (export "other_table") (call_indirect $private (i32.const 0)) call $look)
      (func (export "other_type") (call_indirect $shared (param i32) (i32.const 0) (i32.const 0)))
      (func (export "call") (param i32) (call_indirect $shared (local.get 0)))
      (func (export "overwritten") (call_indirect $shared (i32.const 1)) call $look))"#;
    run(
        &[finished::lower(&wat::parse_str(text)?)?],
        "const isTrap = WebAssembly.RuntimeError, look = () => throws(thrower, isTrap);
         const wasm = instantiate(0, {look}), thrower = wasm.table.get(0);
         wasm.other_table(), wasm.overwritten();
         throws(wasm.other_type, isTrap), look();
         wasm.table.set(0, wasm.table.get(1)), wasm.call(0), look();",
    )
}

#[test]
fn a_function_of_the_hosts_may_come_by_a_global_or_in_a_struct() -> Result<()> {
    let host = r#"(module (type $wait (func (param i32) (result i32))) (type $box (struct (field (ref $wait))))
      (import "env" "wait" (func $wait (type $wait))) (elem declare func $wait)
      (global (export "function") funcref (ref.func $wait))
      (global (export "box") externref (extern.convert_any (struct.new $box (ref.func $wait)))))"#;
    let caller = |imports: &str, call: &str| {
        let text = format!(
            r#"(module (type $wait (func (param i32) (result i32))) {imports} (memory (export "memory") 1)
                 (global $done (export "done") (mut i32) (i32.const 0))
                 (func (export "main") (result i32) i32.const 4 {call}
                   (global.set $done (i32.add (global.get $done) (i32.const 1)))))"#
        );
        asyncified(&text, "")
    };
    let by_global = caller(
        r#"(import "env" "function" (global funcref)) (table 1 funcref) (elem (i32.const 0) funcref (global.get 0))"#,
        "(call_indirect (type $wait) (i32.const 0))",
    )?;
    let in_struct = caller(
        r#"(type $box (struct (field (ref $wait)))) (import "env" "box" (global externref))"#,
        "(call_ref $wait (struct.get $box 0 (ref.cast (ref $box) (any.convert_extern (global.get 0)))))",
    )?;
    run(
        &[wat::parse_str(host)?, by_global, in_struct],
        "for (const at of [1, 2]) {
           const host = start(at, instantiate(0, {wait: value => host.wait(value)}));
           deepEqual([host.finish('main'), host.wasm.done.value], [40, 1]);
         }",
    )
}

#[test]
fn a_tail_call_to_a_slot_that_the_host_has_replaced_is_not_rewound_wrongly() -> Result<()> {
    let text = r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (memory (export "memory") 1)
      (table (export "table") funcref (elem $own))
      (func $own (param i32) (result i32) (i32.add (call $wait (local.get 0)) (i32.const 1)))
      (func (export "main") (result i32) (return_call_indirect (param i32) (result i32) (i32.const 4) (i32.const 0))))"#;
    let other = r#"(module (func (export "wait") (import "env" "wait") (param i32) (result i32)))"#;
    run(
        &[asyncified(text, "")?, wat::parse_str(other)?],
        "const host = start(0);
         equal(host.finish('main'), 41);
         host.wasm.table.set(0, instantiate(1, {wait: host.wait}).wait);
         throws(() => host.finish('main'), WebAssembly.RuntimeError);",
    )
}

#[test]
fn a_rewind_adds_one_frame_of_the_engines_for_each_call() -> Result<()> {
    let module = |others: usize| {
        let text = format!(
            r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (import "env" "look" (func $look))
                 (memory (export "memory") 1) {}
                 (func $down (export "down") (param i32) (result i32)
                   (if (i32.eqz (local.get 0)) (then (call $wait (i32.const 1)) call $look return))
                   (i32.add (call $down (i32.sub (local.get 0) (i32.const 1))) (i32.const 1))))"#,
            "(func (drop (call $wait (call $wait (i32.const 0)))))".repeat(others)
        );
        asyncified(&text, "imports@env.wait")
    };
    run(
        &[module(2000)?, module(9000)?],
        "Error.stackTraceLimit = Infinity;
         for (const [at, each] of [[0, 2], [1, 3]]) {
           let depth;
           equal(start(at, {look() { depth = new Error().stack.split('wasm-function').length; }}).finish('down', 100), 110);
           ok(depth <= 100 * each + 5, `${depth}`);
         }",
    )
}

#[test]
fn a_name_that_two_functions_have_means_the_first() -> Result<()> {
    let text = CHAIN.replace("(func $middle", r#"(func $middle (@name "leaf")"#);
    run(
        &[asyncified(&text, "onlylist@main,leaf,leaf_3")?],
        "equal(start(0).finish('main', 4), 152);",
    )
}

#[test]
fn a_removed_function_may_drive_the_scheduler() -> Result<()> {
    let text = r#"(module
      (import "asyncify" "start_unwind" (func $start_unwind (param i32))) (import "asyncify" "stop_unwind" (func $stop_unwind))
      (import "asyncify" "start_rewind" (func $start_rewind (param i32))) (import "asyncify" "stop_rewind" (func $stop_rewind))
      (import "asyncify" "get_state" (func $state (result i32)))
      (memory 1) (data (i32.const 16) "\18\00\00\00\00\01")
      (func $sleep (if (call $state) (then call $stop_rewind) (else (call $start_unwind (i32.const 16)))))
      (func $work (param i32) (result i32) call $sleep local.get 0)
      (func $turn call $stop_unwind (call $start_rewind (i32.const 16)))
      (func $main (export "main") (result i32) (drop (call $work (i32.const 8))) call $turn (call $work (i32.const 0))))"#;
    run(&[asyncified(text, "removelist@main")?], "equal(instantiate(0, {}).main(), 8);")
}

#[test]
fn a_local_that_only_a_handler_reads_is_saved() -> Result<()> {
    let text = r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (memory (export "memory") 1) (tag $tag)
      (func $fail (drop (call $wait (i32.const 0))) throw $tag)
      (func (export "recover") (param i32) (result i32)
        block try_table (catch_all 0) call $fail end (return (i32.const -1)) end local.get 0))"#;
    run(&[asyncified(text, "")?], "equal(start(0).finish('recover', 7), 7);")
}

#[test]
fn a_virtual_call_saves_its_arguments_once() -> Result<()> {
    let text = r#"(module (import "env" "wait" (func $wait (param i32) (result i32))) (memory (export "memory") 1)
      (table (export "table") funcref (elem $method))
      (func $method (export "method") (param $this i32) (param $left i32) (result i32)
        (if (i32.eqz (local.get $left)) (then (return (call $wait (i32.const 1)))))
        (local.set $left (i32.sub (local.get $left) (i32.const 1)))
        (call_indirect (param i32 i32) (result i32) (local.get $this) (local.get $left) (i32.load (local.get $this)))
        (i32.add (i32.add (local.get $this) (local.get $left)))))"#;
    run(
        &[asyncified(text, "")?],
        "ok(start(0).unwind('method', 2000, 50).length <= 51 * 4 * 4 + 8);
         equal(start(0).finish('method', 2000, 50), 10 + 50 * 2000 + 49 * 25);",
    )
}
