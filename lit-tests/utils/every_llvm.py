"""Builds the tree and the SDK for each LLVM, and runs a program for each of its targets."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from toolchain import call

ROOT = Path(__file__).parents[2]
SDK = ROOT / "target/sdk"
TARGETS = ["wasm32-wasip1", "wasm32-wasip2", "wasm32-wasip1-threads"]

# Its catch is lost where the linker compiles bitcode without the plugin.
UNLOWERED = 'extern "C" void each(void (*visit)()) { try { visit(); } catch (...) {} }'


def run(module, *arguments):
    engine = Path(__file__).with_name("engine.py")
    return call([sys.executable, engine, module, *arguments]).stdout


def try_targets(directory):
    module = directory / "app.wasm"
    for target in TARGETS:
        source = ROOT / "examples/portable/calculator.cpp"
        call([SDK / "bin" / f"{target}-clang++", "-O2", source, "-o", module])
        if "syntax error: expected a closing bracket" not in run(module, "2 * (3 + 4"):
            sys.exit(f"the calculator for {target} has not caught its exception")


def try_preprocessor():
    if call([SDK / "bin/clang-cpp", "-P"], input="__wasi__").stdout.strip() != "1":
        sys.exit("clang-cpp has not read its standard input")


def try_unlowered_bitcode(directory):
    """The exception must end in that file's catch, or stop the program."""
    source, bitcode, module = (directory / name for name in ("each.cpp", "each.bc", "app.wasm"))
    source.write_text(UNLOWERED)
    compiler = SDK / "bin/clang++"
    off = ["-Xclang", "-mllvm", "-Xclang", "-wasmlower-unwind=off"]
    call([compiler, *off, "-O2", "-flto=thin", "-c", source, "-o", bitcode])
    call([compiler, "-O2", ROOT / "lit-tests/link/Inputs/main.cpp", bitcode, "-o", module])
    done = subprocess.run([os.environ["WASMI"], module, "throw"], capture_output=True, text=True)
    if done.stdout or (done.returncode and "cannot pass through `each`" not in done.stderr):
        sys.exit(f"an exception has passed a catch in bitcode that missed the config: {done}")


def main():
    supported = call([ROOT / "scripts/find-llvm", "--list"]).stdout.split()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True)
    parser.add_argument("majors", nargs="*", default=supported, help="the versions, or else all")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)

    for major in options.majors:
        # It runs scripts/build.
        call([ROOT / "scripts/sdk", major])
        try_targets(options.directory)
        try_preprocessor()
        try_unlowered_bitcode(options.directory)
        print(f"LLVM {major}: the SDK builds, and its programs run", flush=True)


if __name__ == "__main__":
    main()
