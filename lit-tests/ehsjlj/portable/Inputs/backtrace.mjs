// Runs a WASI command, and prints the backtrace if it traps.
import {readFileSync} from "node:fs";
import {WASI} from "node:wasi";

Error.stackTraceLimit = Infinity;
const wasi = new WASI({version : "preview1", args : process.argv.slice(2)});
const module = new WebAssembly.Module(readFileSync(process.argv[2]));
try {
  wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));
} catch (error) {
  console.error(error.stack);
}
