// Times builds of one workload against each other: rounds.mjs MODE ROUNDS
// MODULE... Prints, as JSON, the milliseconds per unit of work that each module
// took in each round. Whole processes vary by 10% and more, so the rounds are
// short and share one warm process.
import {pathToFileURL} from "node:url";

const ROUND_MS = 10;
const WARM_UP_ROUNDS = 20;

const [mode, rounds, ...paths] = process.argv.slice(2);
const builds = [];
for (const path of paths) {
  const instance = await (await import(pathToFileURL(path))).default();
  builds.push({path, bench : instance._bench, times : []});
}

function measure(build, size) {
  const start = performance.now();
  const checksum = build.bench(Number(mode), size);
  return {checksum, ms : performance.now() - start};
}

if (Number(rounds) === 0) {
  measure(builds[0], 1);
  process.exit();
}

let size = 1;
for (let round = -WARM_UP_ROUNDS; round < Number(rounds); round++) {
  while (round < 0 && measure(builds[0], size).ms < ROUND_MS)
    size *= 2;
  const checksums = new Set();
  // Each build gets its turn at going first.
  builds.forEach((_, index) => {
    const build = builds.at((index + round) % builds.length);
    const {checksum, ms} = measure(build, size);
    checksums.add(checksum);
    if (round >= 0)
      build.times.push(ms / size);
  });
  if (checksums.size > 1)
    throw new Error(`the builds disagree in mode ${mode}: ${paths}`);
}
console.log(JSON.stringify(builds.map((build) => build.times)));
