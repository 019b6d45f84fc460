"""What async-trace.cfg costs a program that never asks for a trace."""

import os
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from builds import DRIVERS, OUTPUT, call
from table import Table
from turns import take_turns
from usage import usage_of

ROUNDS = 301
# Each with its title, and a count that takes about a twentieth of a second.
PROGRAMS = {
    "tasks": ("Calling and awaiting a task", 3_000_000),
    "echo": ("Asio's echo on loopback", 5_000),
}


def run(program: Path, count: int) -> tuple[object, float]:
    usage = usage_of([program, str(count)])
    return usage.printed, usage.cpu_seconds * 1e9 / count


def show() -> None:
    share = Path(os.environ["NATIVE_PLUGIN"]).parents[1] / "share/wasmlower"
    directory = OUTPUT / "tracing"
    directory.mkdir(parents=True, exist_ok=True)
    columns = ["", "ns without", "time with tracing", "middle half of the rounds"]
    table = Table("The cost of async traces", columns)
    for name, (title, count) in PROGRAMS.items():
        builds = {"plain": "-g", "traced": f"--config={share / 'async-trace.cfg'}"}
        for build, flag in builds.items():
            clang = [f"{os.environ['NATIVE_CLANG']}++", "-std=c++20", "-O2", flag]
            call([*clang, DRIVERS / f"{name}.cpp", "-o", directory / f"{name}-{build}"])
        turns = [[partial(run, directory / f"{name}-{build}", count)] for build in builds]
        plain, traced = take_turns(title, turns, ROUNDS)
        low, middle, high = quantiles(t / p for p, t in zip(plain, traced, strict=True))
        table.add(title, f"{median(plain):.0f}", f"{middle:.3f}", f"{low:.2f} to {high:.2f}")
    table.show()
