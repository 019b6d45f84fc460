// Instantiates the reactor that the command line names.
import {readFileSync} from "node:fs";
import {WASI} from "node:wasi";

export function load(imports) {
  const wasi = new WASI({version : "preview1"});
  const instance = new WebAssembly.Instance(
      new WebAssembly.Module(readFileSync(process.argv[2])),
      {...imports, ...wasi.getImportObject()});
  wasi.initialize(instance);
  return instance.exports;
}

// Makes a function of type (i32) -> i32 fit for a table, by a module that
// exports its one import.
export function asWasm(f) {
  const bytes = [
    0, 97, 115, 109, 1,   0, 0,   0, 1, 6, 1, 96, 1, 127, 1, 127,
    2, 7,  1,   1,   101, 1, 102, 0, 0, 7, 5, 1,  1, 102, 0, 0
  ];
  const module = new WebAssembly.Module(new Uint8Array(bytes));
  return new WebAssembly.Instance(module, {e : {f}}).exports.f;
}

export function outcome(call) {
  try {
    return call();
  } catch (error) {
    return error instanceof WebAssembly.RuntimeError ? "trapped" : `${error}`;
  }
}
