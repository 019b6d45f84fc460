"""Runs a WASI module on Wasmtime without exception handling, and on Wasmi. They must agree."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import wasmtime

TRAPPED = 134


def on_wasmtime(options, directory):
    """Returns the exit status, the output and the errors."""
    config = wasmtime.Config()
    config.wasm_exceptions = False
    engine = wasmtime.Engine(config)
    module = wasmtime.Module.from_file(engine, options.module)
    if foreign := [item.name for item in module.imports if item.module != "wasi_snapshot_preview1"]:
        sys.exit(f"the module imports more than WASI: {', '.join(foreign)}")

    output, errors = directory / "output", directory / "errors"
    wasi = wasmtime.WasiConfig()
    wasi.argv = [options.module, *options.arguments]
    wasi.stdout_file, wasi.stderr_file = str(output), str(errors)
    if options.dir:
        wasi.preopen_dir(options.dir, options.dir)
    store, linker = wasmtime.Store(engine), wasmtime.Linker(engine)
    store.set_wasi(wasi)
    linker.define_wasi()
    status = 0
    try:
        exports = linker.instantiate(store, module).exports(store)
        if "_initialize" in exports:
            exports["_initialize"](store)
        exports[options.invoke or "_start"](store)
    except wasmtime.ExitTrap as exit:
        status = exit.code
    except wasmtime.Trap:
        status = TRAPPED
    return status, output.read_bytes(), errors.read_bytes()


def on_wasmi(options):
    command = [os.environ["WASMI"], "run"]
    command += ["--invoke", options.invoke] if options.invoke else []
    command += ["--dir", options.dir] if options.dir else []
    done = subprocess.run([*command, options.module, *options.arguments], capture_output=True)
    return done.returncode, done.stdout, done.stderr


def on_node(options):
    script = Path(__file__).parents[1] / "ehsjlj/portable/Inputs/backtrace.mjs"
    command = [os.environ["NODE"], "--no-warnings", script, options.module, *options.arguments]
    return subprocess.run(command, capture_output=True).stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoke", help="the export to call in place of _start")
    parser.add_argument("--dir", help="a directory that the module may use")
    parser.add_argument("--node", action="store_true", help="compare Node.js's output too")
    parser.add_argument("module")
    parser.add_argument("arguments", nargs="*")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        status, output, errors = on_wasmtime(options, Path(directory))
    other_status, other_output, other_errors = on_wasmi(options)
    # Wasmi describes a trap after the module's own errors.
    same_status = other_status != 0 if status == TRAPPED else other_status == status
    if not (same_status and other_output == output and other_errors.startswith(errors)):
        # Without their text, which a test that expects a failure would match.
        sys.exit(
            f"the engines disagree; Wasmtime ended with {status}, and Wasmi with {other_status}"
        )
    if options.node and on_node(options) != output:
        sys.exit("Node.js disagrees with the other engines")
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    sys.stderr.buffer.write(errors)
    sys.exit(status)


if __name__ == "__main__":
    main()
