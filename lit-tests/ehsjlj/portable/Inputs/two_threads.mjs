// Runs threads.cpp as two instances on one memory.
import {readFileSync} from "node:fs";

const module = new WebAssembly.Module(readFileSync(process.argv[2]));
const memory =
    new WebAssembly.Memory({initial : 16, maximum : 16, shared : true});

function instantiate(name) {
  const report = (current, uncaught, caught) => console.log(
      `${name}: current ${current}, uncaught ${uncaught}, caught ${caught}`);
  const env = {memory, report, run_other};
  const wasi_snapshot_preview1 = new Proxy({}, {get : () => () => 0});
  return new WebAssembly.Instance(module, {env, wasi_snapshot_preview1})
      .exports;
}

function run_other(catches) {
  try {
    (catches ? second.second : second.uncaught)();
  } catch (error) {
    console.log("second:",
                error instanceof WebAssembly.RuntimeError ? "trapped" : error);
  }
}

const [first, second] = [ "first", "second" ].map(instantiate);
second.__stack_pointer.value -= 32768;
second.__wasm_init_tls(second.__stack_pointer.value -= 1024);
first._initialize();
first.first();
