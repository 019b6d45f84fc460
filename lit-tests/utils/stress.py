"""Puts llvm-stress and csmith output through every pass, and has LLVM verify the result.

Neither tool writes anything that our passes act on, so that is sown into their IR first.
"""

import argparse
import itertools
import os
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from toolchain import Failure, call

WASM = "wasm32-unknown-emscripten"
NATIVE = "x86_64-unknown-linux-gnu"
CORO = "coro-frame-entry-fixup"


@dataclass(frozen=True)
class Crop:
    """What is sown into a module, and the pipelines that then run on it."""

    triple: str
    declarations: str
    # Some of these go before each branch.
    seeds: list
    # Each with what shows that it had work to do.
    pipelines: dict
    attributes: str = ""
    prologue: str = ""


CROPS = [
    Crop(
        WASM,
        "declare i32 @setjmp(ptr) returns_twice\ndeclare void @unknown()",
        ["call i32 @setjmp(ptr null)", "call void @unknown()", "call void @unknown()"],
        {
            "wasm-lower-em-ehsjlj<js>": ".guarded",
            "wasm-lower-em-ehsjlj<js;plain>": "__invoke_",
            "wasm-lower-em-ehsjlj<wasm>": "catchswitch",
            "wasm-lower-em-ehsjlj<portable>": "_v1_pass_on",
            "wasm-lower-em-ehsjlj<portable;plain;check>": "_v1_check_entry",
        },
    ),
    Crop(
        NATIVE,
        '@local = thread_local global i32 0\ndeclare void @yield(ptr) "user_fiber_suspendpoint"',
        [
            "call void @yield(ptr null)",
            "call void @yield(ptr @local)",
            "store volatile i8 1, ptr getelementptr (i8, ptr @local, i32 1)",
        ],
        {
            "fiber-suspend-split<split>": "_resume(",
            "fiber-suspend-split<reload>": "GOTTPOFF",
            "fiber-suspend-split<check>": "warning",
        },
    ),
    Crop(
        NATIVE,
        "declare token @llvm.coro.id(i32, ptr, ptr, ptr)\n"
        "declare ptr @llvm.coro.begin(token, ptr)\n"
        "declare i8 @llvm.coro.suspend(token, i1)\ndeclare ptr @allocate()",
        ["call i8 @llvm.coro.suspend(token none, i1 false)"],
        {
            f"{CORO},coro-early,cgscc(coro-split),{CORO},coro-cleanup": "DIArgList(ptr",
            "default<O2>": "DIArgList(ptr",
        },
        attributes=" presplitcoroutine",
        prologue="""
  %coro.id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %coro.memory = call ptr @allocate()
  %coro.frame = call ptr @llvm.coro.begin(token %coro.id, ptr %coro.memory)""",
    ),
]


def from_llvm_stress(seed, directory):
    return call(["llvm-stress", f"-seed={seed}", "-size=300"]).stdout


def from_csmith(seed, directory):
    source = directory / "program.c"
    call(["csmith", "--seed", seed, "--max-funcs", 5, "--output", source], cwd=directory)
    flags = ["-w", "-I/usr/include/csmith", "-Xclang", "-disable-O0-optnone", "-g"]
    module = call(["clang", *flags, "-S", "-emit-llvm", source, "-o", "-"]).stdout
    module = re.sub(r'(?m)^target .*|"(target|tune)-[a-z]+"="[^"]*"', "", module)
    return call(["opt", "-passes=mem2reg", "-S"], input=module).stdout


def sow(module, crop, rng):
    numbers = itertools.count()

    def before(terminator):
        lines = [seed for seed in crop.seeds if rng.random() < 0.4]
        names = [f"%sown{next(numbers)} = " * line.startswith("call i") for line in lines]
        return "".join(map("  {}{}\n".format, names, lines)) + terminator[0]

    module = re.sub(r"(?m)^  (br|ret|switch) ", before, module)
    head = r"(?m)^(define .*?)((?: !dbg !\d+)? \{(?:\n\w+:)?)$"
    return re.sub(head, rf"\1{crop.attributes}\2{crop.prologue}", module) + crop.declarations


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True, help="where a failure is kept")
    parser.add_argument("--count", type=int, default=500, help="how many modules from each tool")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)

    path = options.directory / "input.ll"
    command = ["opt", f"-load-pass-plugin={os.environ['PLUGIN']}", "-verify-each", "-S", path]
    changed = Counter()
    for seed, generate in itertools.product(range(options.count), (from_llvm_stress, from_csmith)):
        module = generate(seed, options.directory)
        for crop in CROPS:
            path.write_text(sow(module, crop, random.Random(seed)))
            for passes, sign in crop.pipelines.items():
                done = call([*command, f"-mtriple={crop.triple}", f"-passes={passes}"], timeout=300)
                changed[passes] += sign in done.stdout + done.stderr
    for passes, count in changed.items():
        print(f"{passes} had work in {count} of {2 * options.count} modules")
    sys.exit(0 in changed.values())


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
