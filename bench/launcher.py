"""What wasmlower-cc adds to the time of a build."""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from builds import FLOOR_HEADERS, OUTPUT, Word, Workload, call
from table import Table

ROUNDS = 3
LEVELS = ["-O2", "-O0"]
DIRECTORY = OUTPUT / "launcher"
# Many small files of C, and one large file of C++.
MEASURED = {"lua", "json"}


@dataclass(frozen=True)
class Compiler:
    name: str
    alone: list[Word]
    launched: list[Word]


def compilers(is_cxx: bool) -> list[Compiler]:
    launcher = Path(os.environ["NATIVE_PLUGIN"]).parents[1] / "bin/wasmlower-cc"
    # zig would otherwise add a sanitizer at -O0.
    zig: list[Word] = [os.environ["ZIG"], "c++" if is_cxx else "cc", "-fno-sanitize=undefined"]
    for_wasi: list[Word] = [*zig, "-target", "wasm32-wasi"]
    clang, emcc = os.environ["NATIVE_CLANG"], os.environ["EMCC"]
    wrapped = ["env", f"EM_COMPILER_WRAPPER={launcher}", "WASMLOWER_USE=emscripten", emcc]
    return [
        Compiler("zig, `fibers`", zig, [launcher, "--use=fibers", *zig]),
        Compiler(
            "zig, `portable`",
            [*for_wasi, f"-I{FLOOR_HEADERS}"],
            [launcher, "--use=portable", *for_wasi],
        ),
        Compiler("emcc, `emscripten`", [emcc], [*wrapped]),
        Compiler("clang, `fibers`", [clang], [launcher, "--use=fibers", clang]),
    ]


def seconds_to_compile(command: list[Word], workload: Workload) -> float:
    """By the wall clock, with one command for each file and every core busy, as under `make -j`."""
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    DIRECTORY.mkdir(parents=True)
    # zig would answer from its cache after the first round.
    os.environ["ZIG_LOCAL_CACHE_DIR"] = str(DIRECTORY / "cache")

    def compile_one(source: Path) -> None:
        call([*command, *workload.flags, "-w", "-c", source, "-o", DIRECTORY / f"{source.stem}.o"])

    start = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, workload.sources))
    return time.perf_counter() - start


def ratio(compiler: Compiler, level: str, workload: Workload) -> str:
    commands = compiler.alone, compiler.launched
    rounds = [[seconds_to_compile([*c, level], workload) for c in commands] for _ in range(ROUNDS)]
    alone, launched = map(min, zip(*rounds, strict=True))
    return f"{launched / alone:.2f}"


def show(workloads: list[Workload]) -> None:
    for workload in (workload for workload in workloads if workload.name in MEASURED):
        title = f"Compiling {workload.name} through wasmlower-cc, over the compiler's time alone"
        table = Table(title, ["compiler", *LEVELS])
        for compiler in compilers(workload.is_cxx):
            print(f"Compiling {workload.name} with {compiler.name}", file=sys.stderr)
            table.add(compiler.name, *(ratio(compiler, level, workload) for level in LEVELS))
        table.show()
