// Unwinds and rewinds builds of one workload at each allocation: MODULE...
// Prints, as JSON, each one's mean bytes of frames and nanoseconds for both.
import {pathToFileURL} from "node:url";

const BUFFER_BYTES = 1 << 16, ROUNDS = 9;
// Some programs allocate so seldom that their own time would drown the
// switches.
const REPEATS = 40;

async function load(path) {
  const host = await (await import(pathToFileURL(path))).default();
  const buffer = host._malloc(8 + BUFFER_BYTES), first = buffer + 8;
  let isRewinding = false, isUnwinding = false, count = 0;
  function wait() {
    if (isRewinding) {
      isRewinding = false;
      host.wasmExports.asyncify_stop_rewind();
      if (++count % REPEATS === 0)
        return;
    }
    host.HEAP32.set([ first, first + BUFFER_BYTES ], buffer / 4);
    isUnwinding = true;
    host.wasmExports.asyncify_start_unwind(buffer);
  }
  return waits => {
    host.mayWait = waits ? wait : () => {};
    let switches = 0, bytes = 0, start = performance.now();
    let checksum = host._bench(0, 1);
    for (; isUnwinding; switches++) {
      host.wasmExports.asyncify_stop_unwind();
      bytes += host.HEAP32[buffer / 4] - first;
      [isUnwinding, isRewinding] = [ false, true ];
      host.wasmExports.asyncify_start_rewind(buffer);
      checksum = host._bench();
    }
    return {ms : performance.now() - start, switches, bytes, checksum};
  };
}

const builds = await Promise.all(process.argv.slice(2).map(load));
const rounds = Array.from({length : ROUNDS},
                          () => builds.map(run => [run(false), run(true)]));
if (new Set(rounds.flat(2).map(run => run.checksum)).size > 1)
  throw new Error("the builds disagree");
console.log(JSON.stringify(builds.map((_, build) => {
  const best = kind => Math.min(...rounds.map(all => all[build][kind].ms));
  const {switches, bytes} = rounds.at(-1)[build][1];
  return [ bytes / switches, (best(1) - best(0)) * 1e6 / switches ];
})));
