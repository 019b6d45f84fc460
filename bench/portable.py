"""What `portable` costs beside no support at all, and gains beside native Wasm exceptions."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import builds as with_emcc
import on_wasmi
import on_wasmtime
import wasi_sdk
from builds import DRIVERS, FLOOR_HEADERS, OUTPUT, Word, Workload, clang, compile_each
from run_time import ROUNDS, median_ratio, on_node
from table import Table
from turns import Times

WITH_INDIRECT_CALLS = {"lua", "muparser"}
# Whole programs, with their `main`. The linker pads each reference unless it is told not to.
SIZES = {"stripped": "", "compressed": ",--compress-relocations"}
THROWS = 1_000_000
ENGINES: dict[str, Callable[[int, int, list[Path]], Times]] = {
    "Wasmtime": on_wasmtime.run_rounds,
    "Node.js": on_node,
}
# Wasmi has no exceptions, and runs only commands.
ALL_ENGINES = ENGINES | {"Wasmi": on_wasmi.run_rounds}
FUELS = {"Wasmtime": on_wasmtime.fuel, "Wasmi": on_wasmi.fuel}

Rows = dict[str, list[float]]


def build_for_wasi(workload: Workload, variant: str, flags: list[str], *extra: Word) -> Path:
    module = OUTPUT / workload.name / variant / "module.wasm"
    objects = compile_each(workload, module.parent, partial(clang, "-w", *workload.flags, *flags))
    link: list[Word] = [
        "-w",
        *flags,
        f"--driver-mode={'g++' if workload.is_cxx else 'gcc'}",
        *objects,
        *extra,
    ]
    clang(*link, "-mexec-model=reactor", "-Wl,--export=bench", "-o", module)
    for name, option in SIZES.items():
        clang(*link, f"-Wl,--strip-all{option}", "-o", module.with_stem(name))
    return module


def build_floor(workload: Workload, is_lto: bool) -> Path:
    prefix = os.environ["FLOOR_PREFIX"]
    flags = [
        "--target=wasm32-wasip1",
        f"--sysroot={prefix}/lib/wasmlower/sysroot",
        "-fignore-exceptions",
    ]
    flags += ["-flto", f"-L{prefix}/lib/wasmlower/lto"] if is_lto else [f"-L{prefix}/lib/wasmlower"]
    flags += [f"-I{FLOOR_HEADERS}", f"-stdlib++-isystem{prefix}/include/wasmlower/c++"]
    # Not bitcode, or else the linker would delete the code that makes each exception.
    throw = OUTPUT / "floor_throw.o"
    clang("-w", *flags, "-fno-lto", "-c", DRIVERS / "floor_throw.cpp", "-o", throw)
    return build_for_wasi(workload, "wasi-floor" + "-lto" * is_lto, flags, throw)


def build_ours(workload: Workload, name: str) -> Path:
    config = Path(os.environ["PORTABLE_CONFIG"]).with_stem(name)
    return build_for_wasi(workload, name, ["--target=wasm32-wasip1", f"--config={config}"])


def build_native_exceptions(workload: Workload) -> Path:
    own = replace(workload, flags=[flag for flag in workload.flags if flag != "-fexceptions"])
    return build_for_wasi(own, "wasi-sdk", wasi_sdk.flags(), *wasi_sdk.link_flags())


@dataclass(frozen=True)
class Builds:
    workload: Workload
    # File by file, and then at link time.
    floors: list[Path]
    ours: list[Path]
    native: Path

    @classmethod
    def of(cls, workload: Workload) -> "Builds":
        floors = [build_floor(workload, is_lto) for is_lto in (False, True)]
        ours = [build_ours(workload, name) for name in ("portable", "portable-lto")]
        return cls(workload, floors, ours, build_native_exceptions(workload))

    def costs(self, mode: int) -> list[float]:
        """On each engine: both forms over their floors, and a floor over itself."""
        costs: list[float] = []
        for run in ALL_ENGINES.values():
            floor, floor_lto, ours, ours_lto, again = run(
                mode, ROUNDS, [*self.floors, *self.ours, self.floors[0]]
            )
            costs += map(median_ratio, [ours, ours_lto, again], [floor, floor_lto, floor])
        return costs

    def fuel(self, mode: int) -> list[float]:
        pairs = list(zip(self.ours, self.floors, strict=True))
        return [
            used(ours, mode) / used(floor, mode) for used in FUELS.values() for ours, floor in pairs
        ]

    def native_costs(self, mode: int) -> list[float]:
        """On each engine that has them: native exceptions over the floor."""
        runs = [run(mode, ROUNDS, [self.native, self.floors[0]]) for run in ENGINES.values()]
        return [median_ratio(*times) for times in runs]

    def gains(self, mode: int) -> list[float]:
        runs = [run(mode, ROUNDS, [self.native, *self.ours]) for run in ENGINES.values()]
        return [median_ratio(native, times) for native, *ours in runs for times in ours]

    def sizes(self) -> list[float]:
        return [
            ours.with_stem(name).stat().st_size / floor.with_stem(name).stat().st_size
            for name in SIZES
            for ours, floor in zip(self.ours, self.floors, strict=True)
        ]


def show_ratios(title: str, groups: list[str], others: list[str], rows: Rows) -> None:
    table = Table(f"portable, {title}", [title, *(c for group in groups for c in [group, *others])])
    for name, ratios in rows.items():
        table.add(name, *(f"{ratio:.2f}" for ratio in ratios))
    table.show()


def with_mean(rows: Rows) -> Rows:
    return rows | {"geometric mean": list(map(geometric_mean, zip(*rows.values(), strict=True)))}


def show_memory(builds: Builds) -> None:
    table = Table("portable, bytes of linear memory", ["after 1 throw", f"after {THROWS:,}"])
    mode = builds.workload.failing_case
    table.add(*(f"{on_wasmtime.memory_after(builds.ours[0], mode, n):,}" for n in (1, THROWS)))
    table.show()


def show_plain_c() -> None:
    """A program that never unwinds, beside the same libc without the plugin."""
    cases = {0: "printf and strtod", 1: "malloc and qsort"}
    workload = Workload("libc", [DRIVERS / "libc.c"], cases, -1, [])
    floors = [build_floor(workload, is_lto) for is_lto in (False, True)]
    ours = [build_ours(workload, name) for name in ("portable", "portable-lto")]
    builds = Builds(workload, floors, ours, native=Path())
    costs = {name: builds.costs(mode) for mode, name in cases.items()}
    show_ratios("plain C: time over the floor's", list(ALL_ENGINES), ["LTO", "noise"], costs)
    show_ratios("plain C: size over the floor's", list(SIZES), ["LTO"], {"libc": builds.sizes()})


def show_under_emcc(workloads: list[Workload]) -> None:
    port = f"--use-port={Path(os.environ['PORTABLE_CONFIG']).with_suffix('.py')}"
    costs: Rows = {}
    gains: Rows = {}
    for workload in workloads:
        own = replace(workload, flags=[flag for flag in workload.flags if flag != "-fexceptions"])
        stock, ours = with_emcc.build(workload, "stock", []), with_emcc.build(own, "port", [port])
        floor = with_emcc.build_floor(workload, "floor", [])
        for mode, name in workload.named_cases():
            print(f"Timing {name}", file=sys.stderr)
            floors = [] if mode == workload.failing_case else [floor, floor]
            theirs, mine, *bare = on_node(mode, ROUNDS, [stock, ours, *floors])
            gains[name] = [median_ratio(theirs, mine)]
            if bare:
                costs[name] = [median_ratio(times, bare[0]) for times in (mine, theirs, bare[1])]
    show_ratios("under emcc: times as fast as stock", ["Node.js"], [], gains)
    show_ratios("under emcc: time over the floor's", ["ours"], ["stock", "noise"], with_mean(costs))


def show_shared_table(workloads: list[Workload]) -> None:
    """What a host pays for exporting the table."""
    flags = ["--target=wasm32-wasip1", f"--config={os.environ['PORTABLE_CONFIG']}"]
    costs: Rows = {}
    for workload in (workload for workload in workloads if workload.name in WITH_INDIRECT_CALLS):
        closed = build_ours(workload, "portable")
        shared = build_for_wasi(workload, "shared-table", flags, "-Wl,--export-table")
        for mode, name in workload.named_cases():
            if mode != workload.failing_case:
                runs = [run(mode, ROUNDS, [shared, closed]) for run in ENGINES.values()]
                costs[name] = [median_ratio(*times) for times in runs]
    show_ratios("time with an exported table, over that without", list(ENGINES), [], costs)


def show(workloads: list[Workload]) -> None:
    all_builds = list(map(Builds.of, workloads))
    costs: Rows = {}
    fuel: Rows = {}
    native: Rows = {}
    gains: Rows = {}
    for builds in all_builds:
        for mode, name in builds.workload.named_cases():
            print(f"Timing {name}", file=sys.stderr)
            if mode == builds.workload.failing_case:
                gains[name] = builds.gains(mode)
            else:
                costs[name], fuel[name] = builds.costs(mode), builds.fuel(mode)
                native[name] = builds.native_costs(mode)
    sizes = {builds.workload.name: builds.sizes() for builds in all_builds}

    engines = list(ENGINES)
    show_ratios(
        "nothing thrown: time over the floor's",
        list(ALL_ENGINES),
        ["LTO", "noise"],
        with_mean(costs),
    )
    show_ratios("nothing thrown: fuel over the floor's", list(FUELS), ["LTO"], with_mean(fuel))
    show_ratios("nothing thrown: native exceptions over the floor", engines, [], with_mean(native))
    show_ratios(
        "unwinding: times as fast as native Wasm exceptions", engines, ["ours with LTO"], gains
    )
    show_ratios("size over the floor's", list(SIZES), ["LTO"], with_mean(sizes))
    for builds in all_builds:
        if builds.workload.name == "stl":
            show_memory(builds)
