// Times a wait for a promise, in builds of waits.c: DEPTH OURS ASYNCIFY PLAIN
// The last runs on JSPI. Prints, as JSON, each one's nanoseconds in each round.
import {readFileSync} from "node:fs";
import {WASI} from "node:wasi";

const WAITS = 20_000, WARM_UP_ROUNDS = 5, ROUNDS = 15, BUFFER_BYTES = 4096;
const depth = Number(process.argv[2]), answer = async question => question + 1;

function load(path, wait) {
  const wasi = new WASI({version : "preview1"});
  const module = new WebAssembly.Module(readFileSync(path));
  const imports = {...wasi.getImportObject(), env : {wait}};
  const instance = new WebAssembly.Instance(module, imports);
  wasi.initialize(instance);
  return instance.exports;
}

function ours(path) {
  let call, promise;
  const wasm = load(path, question => {
    call = wasm.wasmlower_suspend(), promise = answer(question);
  });
  return async () => {
    for (wasm.bench(depth, WAITS); wasm.wasmlower_is_suspended();)
      wasm.wasmlower_resume_i32(call, await promise);
    return wasm.wasmlower_result_i32();
  };
}

function asyncify(path) {
  let promise = null, value;
  const wasm = load(path, question => {
    if (promise) {
      promise = null, wasm.asyncify_stop_rewind();
      return value;
    }
    promise = answer(question), wasm.asyncify_start_unwind(buffer);
  });
  const buffer = wasm.buffer();
  new Uint32Array(wasm.memory.buffer, buffer).set([
    buffer + 8, buffer + BUFFER_BYTES
  ]);
  return async () => {
    for (;;) {
      const result = wasm.bench(depth, WAITS);
      if (!promise)
        return result;
      wasm.asyncify_stop_unwind();
      value = await promise;
      wasm.asyncify_start_rewind(buffer);
    }
  };
}

function jspi(path) {
  const {bench} = load(path, new WebAssembly.Suspending(answer));
  const promising = WebAssembly.promising(bench);
  return () => promising(depth, WAITS);
}

const builds =
    [ ours, asyncify, jspi ].map((host, at) => host(process.argv[3 + at]));
const times = builds.map(() => []), checksums = new Set();
for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++)
  for (const [at, run] of builds.entries()) {
    const start = performance.now();
    checksums.add(await run());
    if (round >= 0)
      times[at].push((performance.now() - start) * 1e6 / WAITS);
  }
if (checksums.size > 1)
  throw new Error("the builds disagree");
console.log(JSON.stringify(times));
