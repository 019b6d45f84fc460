// Calls the exports of after_trap.cpp, and says what state each left behind.
import {readFileSync} from "node:fs";

const callees = [ "scribbles", "divides", "traps_at_once" ];
const reenter = callee => exports[callees[callee]]();
const env = {
  known : reenter,
  unknown : reenter,
  forgiving : callee => outcome(callees[callee]),
  call_back : callback => {
    try {
      exports.__indirect_function_table.get(callback)();
    } catch {
      exports.scribbles();
    }
  },
};
// Any function of WASI's calls an export, and then fails.
const wasi_snapshot_preview1 =
    new Proxy({}, {get : () => () => (exports.scribbles(), 8)});
const {exports} = new WebAssembly.Instance(
    new WebAssembly.Module(readFileSync(process.argv[2])),
    {env, wasi_snapshot_preview1});

function outcome(name) {
  try {
    return exports[name]() ? "intact" : "damaged";
  } catch (error) {
    return error instanceof WebAssembly.RuntimeError ? "trapped" : error;
  }
}

exports._initialize();
const clean = exports.state();
const state = () => exports.state() == clean ? "clean" : "stale";
const report = name =>
    console.log(`${name}: ${outcome(name)}, then ${state()}`);

["traps", "aborts", "leaves_uncaught", "divides", "traps_below_import"].forEach(
    report);
exports.wasmlower_recover();
console.log(`recovered: ${state()}`);
["calls_known_import", "calls_unknown_import", "survives_inner_trap",
 "survives_trap_in_callback", "prints", "destroys"]
    .forEach(report);

const top = exports.__stack_pointer.value;
const first = outcome("divides_or_throws");
exports.__stack_pointer.value = top;
console.log(
    `with the stack restored: ${first} ${outcome("divides_or_throws")}`);
exports.wasmlower_recover();

const before = exports.memory.buffer.byteLength;
for (let round = 0; round < 5000; round++)
  outcome("leaves_uncaught");
console.log(`memory grew by ${exports.memory.buffer.byteLength - before}`);
