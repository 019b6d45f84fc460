// Calls the exports of freestanding.c, and says how each ended.
import {readFileSync} from "node:fs";

const print = text => process.stdout.write(text);
const module = new WebAssembly.Module(readFileSync(process.argv[2]));
const env = {
  reenter : () => (exports.stray(), print("the host ran on")),
  write : (text, size) =>
      print(Buffer.from(exports.memory.buffer, text, size).toString()),
};
const {exports} = new WebAssembly.Instance(module, {env});

const imports = WebAssembly.Module.imports(module).map(({name}) => name);
console.log("imports:", ...imports.sort());
const calls = [
  "jumps", "stray", "across_host", "traps", "stray", "traps", "wasmlower_reset",
  "linkers_stray", "jumps"
];
for (const name of calls) {
  print(`${name}: `);
  try {
    console.log(exports[name]());
  } catch (error) {
    console.log(error instanceof WebAssembly.RuntimeError ? "trapped" : error);
  }
}
