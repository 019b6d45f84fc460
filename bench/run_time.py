"""How fast and how large the workloads are, beside LLVM's own lowering."""

import json
import os
from pathlib import Path
from statistics import median

from builds import HERE, Word, Workload, build, call, with_plugin
from table import Table

ROUNDS = 15


def run_rounds(mode: int, rounds: int, modules: list[Path]) -> str:
    node: list[Word] = [os.environ["NODE"], "--no-warnings", HERE / "rounds.mjs"]
    return call([*node, str(mode), str(rounds), *modules])


def median_ratio(times: list[float], others: list[float]) -> float:
    return median(time / other for time, other in zip(times, others, strict=True))


def ratio(times: list[float], others: list[float]) -> str:
    return f"{median_ratio(times, others):.2f}"


def size_of(module: Path) -> int:
    return module.stat().st_size + module.with_suffix(".wasm").stat().st_size


class Report:
    def __init__(self) -> None:
        self.times = Table(
            "Run time",
            ["workload", "stock µs", "ours µs", "speed-up", "ours/floor", "stock/stock (noise)"],
        )
        self.sizes = Table("Size, Wasm and JavaScript", ["workload", "stock", "ours", "ours/stock"])

    def add(self, workload: Workload) -> Path:
        """Returns our build of the workload."""
        stock, ours = build(workload, "stock", []), build(workload, "ours", [with_plugin()])
        floor = [build(workload, "floor", workload.floor_flags)] if workload.floor_flags else []
        for mode, case in workload.cases.items():
            modules = [stock, ours, stock] + ([] if mode in workload.failing_cases else floor)
            theirs, mine, again, *bare = json.loads(run_rounds(mode, ROUNDS, modules))
            self.times.add(
                f"{workload.name}: {case}",
                f"{median(theirs) * 1000:.1f}",
                f"{median(mine) * 1000:.1f}",
                ratio(theirs, mine),
                ratio(mine, bare[0]) if bare else "",
                ratio(theirs, again),
            )
        before, after = size_of(stock), size_of(ours)
        self.sizes.add(workload.name, f"{before:,}", f"{after:,}", f"{after / before:.3f}")
        return ours

    def show(self) -> None:
        self.times.show()
        self.sizes.show()
