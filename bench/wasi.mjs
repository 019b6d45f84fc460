// Runs a WASI command on Node.js: MODULE WORD...
import {readFileSync} from "node:fs";
import {WASI} from "node:wasi";

const args = process.argv.slice(2);
const preopens = {
  "/" : "/",
  "." : "."
};
const wasi = new WASI({version : "preview1", args, preopens});
// A module that has not been through Asyncify still imports its interface.
const asyncify = new Proxy({}, {get : () => () => {}});
const module = new WebAssembly.Module(readFileSync(args[0]));
process.exitCode = wasi.start(
    new WebAssembly.Instance(module, {...wasi.getImportObject(), asyncify}));
