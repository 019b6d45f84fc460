"""What `portable` costs beside no support at all, and gains beside native Wasm exceptions."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import on_wasmtime
from builds import DRIVERS, OUTPUT, Word, Workload, all_workloads, call, compile_each, emcc
from run_time import ROUNDS, median_ratio, run_rounds
from table import Table

WORKLOADS = ["decoder", "lua", "lua-c++", "json", "stl"]
# The only encoding of exceptions that Wasmtime has.
EXNREF = ["-sWASM_LEGACY_EXCEPTIONS=0", "-mllvm", "-wasm-use-legacy-eh=false"]
# Whole programs, with their `main`. The linker pads each reference unless it is told not to.
SIZES = {"stripped": "", "compressed": ",--compress-relocations"}
THROWS = 1_000_000

Times = list[list[float]]


def on_node(mode: int, rounds: int, modules: list[Path]) -> Times:
    times: Times = json.loads(run_rounds(mode, rounds, modules))
    return times


ENGINES: dict[str, Callable[[int, int, list[Path]], Times]] = {
    "Wasmtime": on_wasmtime.run_rounds,
    "Node.js": on_node,
}


def build_for_wasi(workload: Workload, variant: str, flags: list[str]) -> Path:
    def clang(*arguments: Word) -> None:
        call([os.environ["NATIVE_CLANG"], "-O2", "-w", *flags, *arguments])

    def compile_one(*arguments: Word) -> None:
        clang(*workload.flags, "-include", DRIVERS / "lua_wasi.h", *arguments)

    module = OUTPUT / workload.name / variant / "module.wasm"
    objects = compile_each(workload, module.parent, compile_one)
    driver = "g++" if workload.is_cxx else "gcc"
    link: list[Word] = [f"--driver-mode={driver}", *objects]
    clang(*link, "-mexec-model=reactor", "-Wl,--export=bench", "-o", module)
    for name, option in SIZES.items():
        clang(*link, f"-Wl,--strip-all{option}", "-o", module.with_stem(name))
    return module


def build_floor(workload: Workload) -> Path:
    prefix = os.environ["FLOOR_PREFIX"]
    flags = ["--target=wasm32-wasi", "-fignore-exceptions", f"-L{prefix}/lib/wasmlower"]
    flags.append(f"-isystem{prefix}/include/wasmlower/portable")
    flags.append(f"-stdlib++-isystem{prefix}/include/wasmlower/c++")
    return build_for_wasi(workload, "wasi-floor", flags)


def build_ours(workload: Workload) -> Path:
    config = os.environ["PORTABLE_CONFIG"]
    return build_for_wasi(workload, "portable", ["--target=wasm32-wasi", f"--config={config}"])


def build_native_exceptions(workload: Workload) -> Path:
    support = ["-fwasm-exceptions" if workload.is_cxx else "-sSUPPORT_LONGJMP=wasm", *EXNREF]
    flags = [flag for flag in workload.flags if flag != "-fexceptions"] + support
    module = OUTPUT / workload.name / "exnref/module.wasm"
    objects = compile_each(workload, module.parent, lambda *words: emcc(*flags, "-w", *words))
    exports = ["-sSTANDALONE_WASM", "-sEXPORTED_FUNCTIONS=_bench", "--no-entry"]
    emcc(*support, f"-sDEFAULT_TO_CXX={workload.is_cxx:d}", *exports, *objects, "-o", module)
    return module


@dataclass(frozen=True)
class Builds:
    workload: Workload
    floor: Path
    ours: Path
    native: Path

    def size_ratio(self, name: str) -> float:
        ours, floor = (module.with_stem(name).stat().st_size for module in (self.ours, self.floor))
        return ours / floor


def show_ratios(title: str, columns: list[str], rows: dict[str, list[float]], means: bool) -> None:
    table = Table(title, ["workload", *columns])
    if means:
        rows = rows | {
            "geometric mean": list(map(geometric_mean, zip(*rows.values(), strict=True)))
        }
    for name, ratios in rows.items():
        table.add(name, *(f"{ratio:.2f}" for ratio in ratios))
    table.show()


def show_times(all_builds: list[Builds]) -> None:
    quiet: dict[str, list[float]] = {}
    unwinding: dict[str, list[float]] = {}
    for builds in all_builds:
        workload = builds.workload
        for mode, case in workload.cases.items():
            name = f"{workload.name}: {case}"
            print(f"Timing {name}", file=sys.stderr)
            for run in ENGINES.values():
                if mode in workload.failing_cases:
                    ours, native = run(mode, ROUNDS, [builds.ours, builds.native])
                    unwinding.setdefault(name, []).append(median_ratio(native, ours))
                else:
                    floor, ours, again = run(
                        mode, ROUNDS, [builds.floor, builds.ours, builds.floor]
                    )
                    ratios = [median_ratio(ours, floor), median_ratio(again, floor)]
                    quiet.setdefault(name, []).extend(ratios)
    columns = [column for engine in ENGINES for column in (engine, "noise")]
    show_ratios("portable, nothing thrown: time over the floor's", columns, quiet, means=True)
    title = "portable, unwinding: times as fast as native Wasm exceptions"
    show_ratios(title, list(ENGINES), unwinding, means=False)


def show() -> None:
    all_builds = [
        Builds(each, build_floor(each), build_ours(each), build_native_exceptions(each))
        for each in all_workloads()
        if each.name in WORKLOADS
    ]
    show_times(all_builds)
    sizes = {b.workload.name: list(map(b.size_ratio, SIZES)) for b in all_builds}
    show_ratios("portable: size over the floor's", list(SIZES), sizes, means=True)

    (stl,) = (builds for builds in all_builds if builds.workload.name == "stl")
    (mode,) = stl.workload.failing_cases
    memory = Table("portable: bytes of linear memory", ["after 1 throw", f"after {THROWS:,}"])
    memory.add(*(f"{on_wasmtime.memory_after(stl.ours, mode, size):,}" for size in (1, THROWS)))
    memory.show()
