// Runs a program of emcc's. For each sleep, prints where the program has called
// that: as an offset in the module, and as the line that the source map gives.
import {readFileSync} from "node:fs";
import {createRequire, SourceMap} from "node:module";
import {resolve} from "node:path";

const program = resolve(process.argv[2]);
const map = new SourceMap(
    JSON.parse(readFileSync(program.replace(/js$/, "wasm.map"), "utf8")));
const {log} = console, {setTimeout} = globalThis;

Error.stackTraceLimit = Infinity;
console.log = () => {};
globalThis.setTimeout = (...given) => {
  const frames = new Error().stack.split("\n");
  const own =
      frames.find(line => /wasm-function/.test(line) && !/asyncify/.test(line));
  const offset = Number(own.match(/0x[0-9a-f]+/)[0]);
  const {originalSource, originalLine} = map.findEntry(0, offset);
  log(`${offset} ${originalSource}:${originalLine + 1}`);
  return setTimeout(...given);
};
createRequire(import.meta.url)(program);
