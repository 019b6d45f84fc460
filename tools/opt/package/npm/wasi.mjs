// Runs the build for WASI, and answers the requests of src/system/wasi.rs.
import {spawnSync} from "node:child_process";
import {readFileSync, symlinkSync} from "node:fs";
import {tmpdir} from "node:os";
import {delimiter, parse, sep} from "node:path";
import {WASI} from "node:wasi";

// The program sees one tree. On Windows that is the current drive.
const {root} = parse(process.cwd());
const inTree = path =>
    sep === "/" ? path : path.replace(root, "/").replaceAll(sep, "/");

const requests = {
  run : (_, program, ...words) =>
      spawnSync(program, words, {stdio : "inherit"}).status,
  ask(answer, program, question) {
    const {status, stdout} = spawnSync(program, [ question ]);
    return status === 0 ? stdout.copy(answer) : null;
  },
  link : (_, target, link) => (symlinkSync(target, link), 0),
};

/** Returns the exit status. */
export function run(launcher) {
  const variables = {
    ...process.env,
    PATH : (process.env.PATH ?? "").split(delimiter).map(inTree).join(":"),
    PWD : inTree(process.cwd()),
    TMPDIR : inTree(tmpdir()),
    WASMLOWER_OPT_LAUNCHER : inTree(launcher),
  };
  const wasi = new WASI({
    version : "preview1",
    args : process.argv.slice(1).map(inTree),
    env : variables,
    preopens : {"/" : root},
  });
  const bytes = (address, length) =>
      Buffer.from(instance.exports.memory.buffer, address >>> 0, length);
  function request(words, length, answer, room) {
    const [kind, ...rest] =
        bytes(words, length).toString().split("\0").slice(0, -1);
    try {
      return requests[kind](bytes(answer, room), ...rest) ?? -1;
    } catch (error) {
      console.error(error.message);
      return -1;
    }
  }
  const module = new WebAssembly.Module(
      readFileSync(new URL("wasmlower-opt.wasm", import.meta.url)));
  const instance = new WebAssembly.Instance(
      module, {...wasi.getImportObject(), wasmlower : {request}});
  return wasi.start(instance);
}
