// Runs NAME.before.wasm and NAME.after.wasm for each argument, and fails unless
// they do the same. Prints how often each of the latter resumed and unwound.
import {deepStrictEqual} from "node:assert";
import {readFileSync} from "node:fs";
import {basename} from "node:path";
import {crc32} from "node:zlib";

import {rewindAll, unwindOnce, withAddresses} from "./rewind.mjs";
import {schedule} from "./schedule.mjs";

const FUEL = 300, ROUNDS = 3;

const describe = value => typeof value === "function" ? "a function"
                          : value?.serial             ? `object ${value.serial}`
                          : value && typeof value === "object" ? "a reference"
                                                               : value;

// An import's name spells its results, as in `i32,f64`.
function importsFor(trace, exports) {
  let serial = 0;
  const values = {
    i32 : () => serial++ % 5,
    i64 : () => BigInt(serial++) << 30n,
    f32 : () => serial++ / 4,
    f64 : () => serial++ / 3,
    externref : () => ({serial : ++serial}),
  };
  const answer = (name, value) => {
    const results = name.match(/\w+/g)?.map(value) ?? [];
    return results.length > 1 ? results : results[0];
  };
  const make = name => (...parameters) => unwindOnce(exports(), () => {
    trace.push([ name, ...parameters.map(describe) ]);
    return answer(name, type => values[type]());
  }, answer(name, type => type === "i64" ? 77n : 77));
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

function ending(error, isLowered) {
  if (error instanceof WebAssembly.Exception)
    return isLowered ? "unreachable" : "an exception";
  if (!(error instanceof WebAssembly.RuntimeError))
    throw error;
  return error.message;
}

// A lowered exception traps where its reference did, but in other words.
const BAD_REFERENCE =
    [ "rethrowing null value", "dereferencing a null pointer", "illegal cast" ];
const reword = event => BAD_REFERENCE.includes(event) ? "unreachable" : event;

// Once exceptions are lowered, one that reaches the host is a trap.
function run(file, isLowered) {
  const trace = [], counts = [ 0, 0 ];
  const module = new WebAssembly.Module(readFileSync(file));
  let wasm;
  try {
    const imports = importsFor(trace, () => wasm);
    wasm = new WebAssembly.Instance(module, imports).exports;
    wasm = wasm.asyncify_get_state ? withAddresses(wasm) : wasm;
  } catch (error) {
    ending(error);
    return {trace, counts};
  }
  const drivers = Object.keys(wasm).filter(name => name.startsWith("$run "));
  const shown = WebAssembly.Module.exports(module)
                    .filter(({kind}) => kind != "function" && kind != "tag")
                    .map(({name}) => name)
                    .filter(name => name[0] != "$" || name == "$hash");
  for (let turn = 0; turn < ROUNDS * drivers.length; turn++) {
    wasm.$fuel && (wasm.$fuel.value = FUEL);
    const events = turn < drivers.length ? 1 : 2 + turn * turn % 19;
    wasm.$countdown && (wasm.$countdown.value = wasm.$resume ? 0 : events);
    const count = (...given) => (counts[0]++, wasm.$resume(...given));
    const counting = wasm.$resume ? {...wasm, $resume : count} : wasm;
    try {
      const driver = wasm[drivers[turn % drivers.length]];
      if (wasm.asyncify_get_state)
        rewindAll(wasm, driver, () => counts[0]++);
      else
        schedule(counting, driver);
      counts[1] += wasm.$flag.value;
      trace.push(wasm.$flag.value ? "unreachable" : "returned");
    } catch (error) {
      trace.push(ending(error, isLowered));
    }
    wasm.$flag.value = 0;
    trace.push(shown.map(name => stateOf(wasm[name])));
  }
  return {trace, counts};
}

console.log(JSON.stringify(process.argv.slice(2).map(name => {
  const isLowered = basename(name).startsWith("lower");
  const after = run(`${name}.after.wasm`);
  const seen = ({trace}) => isLowered ? trace.map(reword) : trace;
  try {
    deepStrictEqual(seen(after), seen(run(`${name}.before.wasm`, isLowered)));
  } catch (difference) {
    console.error(name, difference.message.slice(0, 2000));
    process.exit(1);
  }
  return after.counts;
})));
