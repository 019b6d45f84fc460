// Times builds of one workload against each other: rounds.mjs MODE ROUNDS
// MODULE... Prints, as JSON, the milliseconds per unit of work that each module
// took in each round. Whole processes vary by 10% and more, so the rounds are
// short and share one warm process. Two compilations of one module vary by 5%,
// so a round takes the mean of several.
import {readFileSync} from "node:fs";
import {pathToFileURL} from "node:url";
import {WASI} from "node:wasi";

const ROUND_MS = 10;
const WARM_UP_ROUNDS = 15;
const COPIES = 12;

const [mode, rounds, ...paths] = process.argv.slice(2);

// V8 shares code between equal Wasm modules, and optimises JavaScript less once
// it has several instances. So each copy has its own custom section and URL.
async function load(path, serial) {
  const wasm = readFileSync(path.replace(/\.mjs$/, ".wasm"));
  const wasmBinary = Buffer.concat([ wasm, Buffer.of(0, 2, 0, serial) ]);
  if (path.endsWith(".wasm"))
    return loadReactor(wasmBinary);
  const create = (await import(`${pathToFileURL(path)}?${serial}`)).default;
  return (await create({wasmBinary}))._bench;
}

async function loadReactor(binary) {
  const wasi = new WASI({version : "preview1"});
  // Emscripten imports system calls that WASI lacks. No workload makes them.
  const env = new Proxy({}, {get : (_, name) => () => { throw Error(name); }});
  const imports = {...wasi.getImportObject(), env};
  const {instance} = await WebAssembly.instantiate(binary, imports);
  wasi.initialize(instance);
  return instance.exports.bench;
}

function measure(bench, size) {
  const start = performance.now();
  const checksum = bench(Number(mode), size);
  return {checksum, ms : performance.now() - start};
}

if (Number(rounds) === 0) {
  measure(await load(paths[0], 0), 1);
  process.exit();
}

const copies = [];
for (let serial = 0; serial < COPIES * paths.length; serial++) {
  const build = serial % paths.length;
  copies.push({build, bench : await load(paths[build], serial)});
}

const times = paths.map(() => Array(Number(rounds)).fill(0));
let size = 1;
for (let round = -WARM_UP_ROUNDS; round < Number(rounds); round++) {
  const isShort = ({bench}) => measure(bench, size).ms < ROUND_MS;
  while (round < 0 && copies.slice(0, paths.length).every(isShort))
    size *= 2;
  const checksums = new Set();
  // Each build gets its turn at going first.
  copies.forEach((_, index) => {
    const {build, bench} = copies.at((index + round) % copies.length);
    const {checksum, ms} = measure(bench, size);
    checksums.add(checksum);
    if (round >= 0)
      times[build][round] += ms / size / COPIES;
  });
  if (checksums.size > 1)
    throw new Error(`the builds disagree in mode ${mode}: ${paths}`);
}
console.log(JSON.stringify(times));
