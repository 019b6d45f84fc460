// What the scripts in contract.rs have. `modules` stands before this.
import {deepEqual, equal, ok, throws} from "node:assert/strict";

const BUFFER = 16, FIRST = 24;

function instantiate(at, env) {
  const module = new WebAssembly.Module(Uint8Array.from(modules[at]));
  return new WebAssembly.Instance(module, {env}).exports;
}

/** The backtrace must have this reason. */
function traps(action, reason) {
  throws(action, error => error instanceof WebAssembly.RuntimeError &&
                          error.stack.includes(reason));
}

/**
 * A host whose import `wait` unwinds, and then returns ten times its argument.
 */
function start(at, {size = 1000, ...imports} = {}) {
  const header = bytes => new Int32Array(host.wasm.memory.buffer, BUFFER).set([
    FIRST + bytes, FIRST + size
  ]);
  const host = {
    wait,
    bytes : () => new Uint8Array(host.wasm.memory.buffer),
    frames : length => host.bytes().slice(FIRST, FIRST + length),
    stop() {
      host.wasm.asyncify_stop_unwind();
      const [top] = new Int32Array(host.wasm.memory.buffer, BUFFER);
      return host.frames(top - FIRST);
    },
    unwind : (name, ...given) => (host.wasm[name](...given), host.stop()),
    rewind(name, length) {
      header(length);
      host.wasm.asyncify_start_rewind(BUFFER);
      return host.wasm[name]();
    },
    finish(name, ...given) {
      let result = host.wasm[name](...given);
      while (host.wasm.asyncify_get_state() == 1)
        result = host.rewind(name, host.stop().length);
      return result;
    },
  };
  function wait(value) {
    if (host.wasm.asyncify_get_state() == 2)
      return host.wasm.asyncify_stop_rewind(), 10 * value;
    header(0);
    host.wasm.asyncify_start_unwind(BUFFER);
  }
  host.wasm = instantiate(at, {wait, ...imports});
  return host;
}
