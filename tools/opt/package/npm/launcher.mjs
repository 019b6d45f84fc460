#!/usr/bin/env node
// Runs the program for this machine if the package has one, and otherwise the
// build for WASI.
import {spawnSync} from "node:child_process";
import {existsSync} from "node:fs";
import {fileURLToPath} from "node:url";

const suffix = process.platform === "win32" ? ".exe" : "";
const native = fileURLToPath(
    new URL(`${process.platform}-${process.arch}/wasmlower-opt${suffix}`,
            import.meta.url));

if (existsSync(native)) {
  const {status, signal, error} =
      spawnSync(native, process.argv.slice(2), {stdio : "inherit"});
  if (error)
    throw error;
  if (signal)
    process.kill(process.pid, signal);
  process.exitCode = status;
} else {
  // Node.js would call WASI experimental at each run.
  process.removeAllListeners("warning");
  const {run} = await import("./wasi.mjs");
  process.exitCode = run(fileURLToPath(import.meta.url));
}
