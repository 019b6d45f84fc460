"""How fast and how large the workloads are under Emscripten, beside LLVM's own lowering."""

import json
import os
import sys
from pathlib import Path
from statistics import median

from builds import HERE, Word, Workload, build, build_floor, call, with_plugin
from table import Table
from turns import Times

ROUNDS = 15


def run_rounds(mode: int, rounds: int, modules: list[Path]) -> str:
    node: list[Word] = [os.environ["NODE"], "--no-warnings", HERE / "rounds.mjs"]
    return call([*node, str(mode), str(rounds), *modules])


def on_node(mode: int, rounds: int, modules: list[Path]) -> Times:
    times: Times = json.loads(run_rounds(mode, rounds, modules))
    return times


def median_ratio(times: list[float], others: list[float]) -> float:
    return median(time / other for time, other in zip(times, others, strict=True))


def size_of(module: Path) -> int:
    return module.stat().st_size + module.with_suffix(".wasm").stat().st_size


class Report:
    def __init__(self, title: str) -> None:
        columns = ["stock µs", "ours µs", "speed-up", "stock/floor", "ours/floor", "noise"]
        self.times = Table(f"{title}: run time", ["workload", *columns])
        columns = ["stock", "ours", "ours/stock"]
        self.sizes = Table(f"{title}: size of Wasm and JavaScript", ["workload", *columns])

    def add(self, workload: Workload) -> Path:
        """Returns our build of the workload."""
        stock, ours = build(workload, "stock", []), build(workload, "ours", [with_plugin()])
        self.add_times(workload, stock, ours, build_floor(workload, "floor", []))
        self.add_sizes(workload.name, stock, ours)
        return ours

    def add_smallest(self, workload: Workload) -> None:
        stock = build(workload, "stock-Oz", ["-Oz"])
        self.add_sizes(
            f"{workload.name}, -Oz", stock, build(workload, "ours-Oz", ["-Oz", with_plugin()])
        )

    def add_link_time(self, workload: Workload) -> None:
        stock = build(workload, "stock-lto", ["-flto"])
        ours = build(workload, "ours-lto", [f"@{os.environ['EMSCRIPTEN_LTO_CONFIG']}"])
        self.add_times(workload, stock, ours, build_floor(workload, "floor-lto", ["-flto"]))
        self.add_sizes(workload.name, stock, ours)

    def add_times(self, workload: Workload, stock: Path, ours: Path, floor: Path) -> None:
        for mode, name in workload.named_cases():
            print(f"Timing {name}", file=sys.stderr)
            modules = [stock, ours, stock] + ([] if mode == workload.failing_case else [floor])
            theirs, mine, again, *bare = on_node(mode, ROUNDS, modules)
            costs = [median_ratio(times, floor) for floor in bare for times in (theirs, mine)]
            self.times.add(
                name,
                *(f"{median(times) * 1000:.1f}" for times in (theirs, mine)),
                f"{median_ratio(theirs, mine):.2f}",
                *([f"{cost:.2f}" for cost in costs] or ["", ""]),
                f"{median_ratio(theirs, again):.2f}",
            )

    def add_sizes(self, name: str, stock: Path, ours: Path) -> None:
        before, after = size_of(stock), size_of(ours)
        self.sizes.add(name, f"{before:,}", f"{after:,}", f"{after / before:.3f}")

    def show(self) -> None:
        self.times.show()
        self.sizes.show()
