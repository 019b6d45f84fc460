// Runs NAME.before.wasm and NAME.after.wasm for each argument, and fails unless
// they do the same. Prints how often each of the latter resumed and unwound.
import {deepStrictEqual} from "node:assert";
import {readFileSync} from "node:fs";
import {crc32} from "node:zlib";

import {schedule} from "./schedule.mjs";

const FUEL = 300, ROUNDS = 3;

const describe = value => typeof value === "function" ? "a function"
                          : value?.serial             ? `object ${value.serial}`
                          : value && typeof value === "object" ? "a reference"
                                                               : value;

// An import's name spells its results, as in `i32,f64`.
function importsFor(trace) {
  let serial = 0;
  const values = {
    i32 : () => serial++ % 5,
    i64 : () => BigInt(serial++) << 30n,
    f32 : () => serial++ / 4,
    f64 : () => serial++ / 3,
    externref : () => ({serial : ++serial}),
  };
  const make = name => (...parameters) => {
    trace.push([ name, ...parameters.map(describe) ]);
    const results = name.match(/\w+/g)?.map(type => values[type]()) ?? [];
    return results.length > 1 ? results : results[0];
  };
  return {host : new Proxy({}, {get : (_, name) => make(name)})};
}

function stateOf(value) {
  if (value instanceof WebAssembly.Memory)
    return crc32(new Uint8Array(value.buffer));
  try {
    return value instanceof WebAssembly.Table ? value.length
                                              : describe(value.value);
  } catch {
    return "of a type that JavaScript lacks";
  }
}

function ending(error) {
  if (error instanceof WebAssembly.Exception)
    return "an exception";
  if (error instanceof WebAssembly.RuntimeError)
    return error.message;
  throw error;
}

function run(file) {
  const trace = [], counts = [ 0, 0 ];
  const module = new WebAssembly.Module(readFileSync(file));
  let wasm;
  try {
    wasm = new WebAssembly.Instance(module, importsFor(trace)).exports;
  } catch (error) {
    ending(error);
    return {trace, counts};
  }
  const drivers = Object.keys(wasm).filter(name => name.startsWith("$run "));
  const shown = Object.keys(wasm).filter(n => n[0] != "$" || n == "$hash");
  for (let turn = 0; turn < ROUNDS * drivers.length; turn++) {
    wasm.$fuel && (wasm.$fuel.value = FUEL);
    const events = turn < drivers.length ? 1 : 2 + turn * turn % 19;
    wasm.$countdown && (wasm.$countdown.value = wasm.$resume ? 0 : events);
    const count = (...given) => (counts[0]++, wasm.$resume(...given));
    const counting = wasm.$resume ? {...wasm, $resume : count} : wasm;
    try {
      schedule(counting, wasm[drivers[turn % drivers.length]]);
      counts[1] += wasm.$flag.value;
      trace.push(wasm.$flag.value ? "unreachable" : "returned");
    } catch (error) {
      trace.push(ending(error));
    }
    wasm.$flag.value = 0;
    trace.push(shown.map(name => stateOf(wasm[name])));
  }
  return {trace, counts};
}

console.log(JSON.stringify(process.argv.slice(2).map(name => {
  const after = run(`${name}.after.wasm`);
  try {
    deepStrictEqual(after.trace, run(`${name}.before.wasm`).trace);
  } catch (difference) {
    console.error(name, difference.message.slice(0, 2000));
    process.exit(1);
  }
  return after.counts;
})));
