"""Puts llvm-stress and csmith output through every pass, and has LLVM verify the result.

Neither tool writes anything that our passes act on, so that is sown into their IR first.
"""

import argparse
import os
import random
import re
import sys
from pathlib import Path

from toolchain import Failure, call

WASM = "wasm32-unknown-emscripten"
NATIVE = "x86_64-unknown-linux-gnu"
# Each pipeline, its target, and what shows that it had work to do.
PIPELINES = [
    ("wasm-lower-em-ehsjlj<js>", WASM, ".guarded"),
    ("wasm-lower-em-ehsjlj<js;plain>", WASM, "__invoke_"),
    ("wasm-lower-em-ehsjlj<wasm>", WASM, "catchswitch"),
    ("fiber-suspend-split<split>", NATIVE, "_resume("),
    ("fiber-suspend-split<reload>", NATIVE, "GOTTPOFF"),
    ("fiber-suspend-split<check>", NATIVE, "warning"),
]
DECLARATIONS = """
@env = external global ptr
declare i32 @setjmp(ptr) returns_twice
@local = thread_local global i32 0
declare void @unknown(ptr) "user_fiber_suspendpoint"
"""
SEEDS = [
    "call i32 @setjmp(ptr @env)",
    "call void @unknown(ptr @env)",
    "call void @unknown(ptr @local)",
    "store volatile i8 1, ptr getelementptr (i8, ptr @local, i32 1)",
]


def from_llvm_stress(seed, directory):
    return call(["llvm-stress", f"-seed={seed}", "-size=300"]).stdout


def from_csmith(seed, directory):
    source = directory / "program.c"
    call(["csmith", "--seed", seed, "--max-funcs", 5, "--output", source], cwd=directory)
    flags = ["-w", "-I/usr/include/csmith", "-Xclang", "-disable-O0-optnone", *["-g"] * (seed % 2)]
    module = call(["clang", *flags, "-S", "-emit-llvm", source, "-o", "-"]).stdout
    module = re.sub(r'(?m)^target .*|"(target|tune)-[a-z]+"="[^"]*"', "", module)
    return call(["opt", "-passes=mem2reg", "-S"], input=module).stdout


def sow(module, rng):
    names = (f"%sown{number}" for number in range(len(module)))

    def before(terminator):
        lines = rng.sample(SEEDS, rng.randint(0, 3))
        named = [f"{next(names)} = {line}" if " i32 @" in line else line for line in lines]
        return "".join(f"  {line}\n" for line in named) + terminator[0]

    return re.sub(r"(?m)^  (br|ret|switch) ", before, module) + DECLARATIONS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True, help="where a failure is kept")
    parser.add_argument("--count", type=int, default=500, help="how many modules from each tool")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)

    path = options.directory / "input.ll"
    changed = {passes: 0 for passes, _, _ in PIPELINES}
    for seed in range(options.count):
        for generate in (from_llvm_stress, from_csmith):
            path.write_text(sow(generate(seed, options.directory), random.Random(seed)))
            for passes, triple, sign in PIPELINES:
                command = ["opt", f"-load-pass-plugin={os.environ['PLUGIN']}", "-verify-each"]
                done = call([*command, f"-mtriple={triple}", f"-passes={passes}", "-S", path])
                changed[passes] += sign in done.stdout + done.stderr
    for passes, count in changed.items():
        print(f"{passes} changed {count} of {2 * options.count} modules")
    sys.exit(0 in changed.values())


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
