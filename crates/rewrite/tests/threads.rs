//! Lowered threads, in what no compiler's output reaches often. lit-tests/threads/ has whole programs.

use anyhow::Result;
use wasmlower_rewrite::threads;
use wasmlower_wasm::Module;

use crate::contract::run;

/// `load` instantiates a module. Its WASI collects the errors in `printed`, and has no clock.
const HOST: &str = r#"
let printed = "";
function load(at, env = {}) {
  const fd_write = (_, list) => {
    const [start, size] = new Int32Array(wasm.memory.buffer, list);
    printed += Buffer.from(wasm.memory.buffer, start, size);
  };
  const wasi_snapshot_preview1 = {fd_write, clock_time_get: () => 58, fd_fdstat_get() {}, fd_fdstat_set_flags() {}, poll_oneoff() {}};
  const module = new WebAssembly.Module(Uint8Array.from(modules[at]));
  const wasm = new WebAssembly.Instance(module, {env, wasi_snapshot_preview1}).exports;
  return wasm;
}
const stops = (action, text) => (printed = "", throws(action, WebAssembly.RuntimeError), ok(printed.includes(text), printed));
"#;

fn lower(text: &str) -> Result<Vec<u8>> {
    let input = wat::parse_str(text)?;
    let mut module = Module::parse(&input)?;
    threads::lower(&mut module, &mut |_, _| {})?;
    Ok(module.finish()?.bytes)
}

/// Each new thread calls the function in the slot that is its argument.
fn with_threads(functions: &str, rest: &str) -> String {
    format!(
        r#"(module
          (import "wasi" "thread-spawn" (func $spawn (param i32) (result i32)))
          (import "env" "host" (func $host (param i32) (result i32)))
          (import "env" "memory" (memory 1 40 shared))
          (table funcref (elem {functions}))
          (func (export "wasi_thread_start") (param i32 i32) (call_indirect (local.get 1)))
          (func $await (export "await") (param $flag i32)
            (drop (memory.atomic.wait32 (local.get $flag) (i32.const 0) (i64.const -1))))
          (func $raise (export "raise") (param $flag i32)
            (i32.atomic.store (local.get $flag) (i32.const 1))
            (drop (memory.atomic.notify (local.get $flag) (i32.const -1))))
          (func (export "spawn") (param i32) (result i32) (call $spawn (local.get 0)))
          {rest})"#
    )
}

#[test]
fn each_atomic_does_what_the_engines_does() -> Result<()> {
    let mut functions = String::new();
    for (ty, bits) in [32, 16, 8]
        .map(|bits| ("i32", bits))
        .into_iter()
        .chain([64, 32, 16, 8].map(|bits| ("i64", bits)))
    {
        let (width, sign) = if ty.ends_with(&bits.to_string()) {
            Default::default()
        } else {
            (bits.to_string(), "_u")
        };
        let (narrow, widen) =
            if ty == "i32" { ("i32.wrap_i64", "i64.extend_i32_u") } else { ("", "") };
        let mut add = |name: String, operands: usize, ending: &str| {
            let operands: String =
                (0..operands).map(|at| format!("local.get {at} {narrow} ")).collect();
            functions += &format!(
                r#"(func (export "{ty}.{name}") (param i64 i64) (result i64)
                     i32.const 8 {operands} {ty}.atomic.{name} offset=16 {ending})"#
            );
        };
        add(format!("load{width}{sign}"), 0, widen);
        add(format!("store{width}"), 1, "i64.const 0");
        for operation in ["add", "sub", "and", "or", "xor", "xchg", "cmpxchg"] {
            add(
                format!("rmw{width}.{operation}{sign}"),
                1 + usize::from(operation == "cmpxchg"),
                widen,
            );
        }
    }
    let text = format!(r#"(module (memory (export "memory") 1 1 shared) {functions})"#);
    let script = r#"
      const both = [load(0), load(1)], names = Object.keys(both[0]).filter(name => name != "memory");
      equal(names.length, 7 * 9);
      const values = [0n, -1n, 0x1122334455667788n, 0x7f22334455667788n, 0x88n, 0xff88n, 0xffff7788n, 0x8000000080008080n];
      for (const name of names) for (const old of values) for (const operand of values)
        deepEqual(...both.map(wasm => {
          const words = new BigInt64Array(wasm.memory.buffer, 0, 5).fill(old);
          return [name, wasm[name](operand, 0x0102030405060708n), ...words];
        }));"#;
    run(&[wat::parse_str(&text)?, lower(&text)?], &[HOST, script].concat())
}

#[test]
fn a_thread_starts_as_a_new_instance_does() -> Result<()> {
    let text = with_threads(
        "$work",
        r#"(global $number (mut i64) (i64.const 5)) (global $vector (mut v128) (v128.const i64x2 0 3))
          (start $begin)
          (func $begin (global.set $number (i64.add (global.get $number) (i64.const 1))))
          (func $sum (export "sum") (result i64) (i64.add (global.get $number) (i64x2.extract_lane 1 (global.get $vector))))
          (func $set (export "set") (param i64) (global.set $number (local.get 0)) (global.set $vector (i64x2.splat (local.get 0))))
          (func $work (i64.store (i32.const 16) (call $sum)) (call $set (i64.const 1000)) (call $raise (i32.const 0)))"#,
    );
    let script = r#"
      const wasm = load(0, {host() {}});
      wasm.set(20n), equal(wasm.spawn(0), 1), wasm.await(0);
      deepEqual([new BigInt64Array(wasm.memory.buffer)[2], wasm.sum()], [9n, 40n]);"#;
    run(&[lower(&text)?], &[HOST, script].concat())
}

#[test]
fn the_program_has_the_memory_to_itself() -> Result<()> {
    let text = with_threads(
        "$work",
        r#"(func $deep (param i32) (result i32)
            (if (result i32) (local.get 0)
              (then (i32.add (call $deep (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))
              (else (call $raise (i32.const 0)) (call $await (i32.const 4)) (i32.const 0))))
          (func $work (i32.store (i32.const 12) (call $deep (i32.const 3000))) (call $raise (i32.const 8)))
          (func (export "size") (result i32) memory.size)
          (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))"#,
    );
    let script = r#"
      const wasm = load(0, {host() {}});
      wasm.spawn(0), wasm.await(0);
      for (let size = 1, step = 1; size + step <= 40; size += step, step = step % 3 + 1) {
        deepEqual([wasm.size(), wasm.grow(step)], [size, size]);
        const added = new Uint8Array(wasm.memory.buffer, size << 16, step << 16);
        ok(added.every(byte => byte == 0)), added.fill(0xff);
      }
      deepEqual([wasm.grow(40 - wasm.size()) > 0, wasm.grow(1), wasm.grow(-1), wasm.size()], [true, -1, -1, 40]);
      wasm.raise(4), wasm.await(8);
      equal(new Int32Array(wasm.memory.buffer)[3], 3000 * 3001 / 2);
      wasm.memory.grow(1), stops(() => wasm.spawn(0) + wasm.spawn(0), "the host has grown the memory");"#;
    run(&[lower(&text)?], &[HOST, script].concat())
}

const CALLS_HOST: &str = r#"
  (func $work (i32.store (i32.const 16) (call $host (i32.const 1))) (call $raise (i32.const 12)))
  (func $trap unreachable)
  (func $nothing (call $raise (i32.const 20)))
  (func $after_wait (result i32) (call $await (i32.const 20)) (call $host (i32.const 0)))
  (func (export "main") (param i32) (result i32) (i32.add (call $after_wait) (local.get 0)))
  (func (export "exchange") (param $raised i32) (param $awaited i32) (result i32)
    (call $raise (local.get $raised)) (call $await (local.get $awaited)) (local.get $awaited))
  (func (export "wait_briefly") (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const 1))))"#;

#[test]
fn the_host_may_call_back_only_on_the_main_thread() -> Result<()> {
    let script = r#"
      let wasm = load(0, {host: is_other => is_other ? 100 : (wasm.spawn(0), 200 + wasm.exchange(8, 12))});
      wasm.spawn(2), equal(wasm.main(7), 200 + 12 + 7), equal(new Int32Array(wasm.memory.buffer)[4], 100);

      wasm = load(0, {host: () => wasm.raise(0)});
      wasm.spawn(0), stops(() => wasm.await(12), "the host may call only the main thread");

      wasm = load(0, {host() { throw "out"; }});
      wasm.spawn(0), throws(() => wasm.await(12)), stops(() => wasm.raise(0), "the host may call only the main thread");"#;
    run(&[lower(&with_threads("$work $trap $nothing", CALLS_HOST))?], &[HOST, script].concat())
}

#[test]
fn after_a_trap_the_next_call_is_right_or_stops() -> Result<()> {
    let script = r#"
      let wasm = load(0, {host() { throw new WebAssembly.RuntimeError(); }});
      wasm.spawn(2), throws(() => wasm.main(7)), equal(wasm.exchange(4, 4), 4);
      wasm.spawn(1), throws(() => wasm.await(0)), stops(() => wasm.raise(0), "or has trapped");

      wasm = load(0, {host() { try { wasm.spawn(1), wasm.await(0); } catch {} }});
      wasm.spawn(2), stops(() => wasm.main(7), "a trap has ended a thread");

      wasm = load(0, {host() {}});
      stops(() => wasm.await(0), "deadlock"), stops(() => wasm.raise(0), "a trap has ended a thread");
      stops(load(0, {host() {}}).wait_briefly, "cannot tell the time");"#;
    run(&[lower(&with_threads("$work $trap $nothing", CALLS_HOST))?], &[HOST, script].concat())
}

#[test]
fn refuses_what_it_cannot_keep_apart() {
    for (text, reason) in [
        (with_threads("", r#"(export "table" (table 0))"#), "--export-table"),
        (
            with_threads("", "(func (table.set (i32.const 0) (ref.null func)))"),
            "reads or writes a table",
        ),
        (with_threads("", "(global (mut externref) (ref.null extern))"), "holds a reference"),
        (with_threads("", "(memory 1)"), "one memory"),
        (with_threads("", "").replace("wasi_thread_start", "_start"), "--export=wasi_thread_start"),
        (
            with_threads("", "")
                .replace("thread-spawn", "own")
                .replace("wasi_thread_start", "other"),
            "does not start its threads through WASI",
        ),
    ] {
        let error = format!("{:#}", lower(&text).expect_err(reason));
        assert!(error.contains(reason), "{error}");
    }
}
