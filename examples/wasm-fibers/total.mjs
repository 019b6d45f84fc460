// Runs total.c under Node.js, where each price is a promise.
import {readFileSync} from "node:fs";
import {setTimeout} from "node:timers/promises";
import {WASI} from "node:wasi";

let waiting;
const shop = {
  price(item) {
    waiting = {
      call : wasm.wasmlower_suspend(),
      promise : setTimeout(10, 100 * item)
    };
  },
};
const wasi = new WASI({version : "preview1"});
const {instance} = await WebAssembly.instantiate(
    readFileSync(process.argv[2]), {shop, ...wasi.getImportObject()});
const wasm = instance.exports;
wasi.initialize(instance);

async function total(items) {
  wasm.total(items);
  while (wasm.wasmlower_is_suspended()) {
    const {call, promise} = waiting;
    wasm.wasmlower_resume_i32(call, await promise);
  }
  return wasm.wasmlower_result_i32();
}

// The two calls overlap.
console.log("totals:", ...await Promise.all([ total(3), total(2) ]));
