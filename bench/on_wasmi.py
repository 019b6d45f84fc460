"""Times builds of one workload against each other on Wasmi, and counts the fuel that they use."""

import os
import re
from functools import partial
from pathlib import Path

from on_wasmtime import FUEL, FUELLED_SIZE
from turns import Times, take_turns
from usage import Usage, usage_of

RUN_SECONDS = 0.1
# Some processes are slower by half, and none is faster, so only the least of so many runs counts.
ATTEMPTS = 5


def run(module: Path, mode: int, size: int, *options: str) -> Usage:
    command = module.with_stem("stripped")
    return usage_of([os.environ["WASMI"], "run", *options, command, str(mode), str(size)])


def run_rounds(mode: int, rounds: int, modules: list[Path]) -> Times:
    """A run is a process, so the time of a run of one unit is taken off."""
    starts = [min(run(path, mode, 1) for _ in range(ATTEMPTS)).cpu_seconds for path in modules]
    size = 2
    while run(modules[0], mode, size).cpu_seconds - starts[0] < RUN_SECONDS:
        size *= 2

    def turn(module: Path, start: float) -> tuple[str, float]:
        usage = run(module, mode, size)
        return usage.printed, 1000 * (usage.cpu_seconds - start) / (size - 1)

    builds = [[partial(turn, *pair)] for pair in zip(modules, starts, strict=True)]
    times = take_turns(f"mode {mode} of {modules}", builds, rounds)
    return [[min(own[at : at + ATTEMPTS]) for at in range(0, rounds, ATTEMPTS)] for own in times]


def fuel(module: Path, mode: int) -> int:
    """That of some units of work, without the start of the program."""

    def used(size: int) -> int:
        options = ["--compilation-mode=eager", f"--fuel={FUEL}", "--verbose"]
        printed = run(module, mode, size, *options).printed
        return int(re.findall(r"fuel consumed: (\d+)", printed)[0])

    return used(2 * FUELLED_SIZE) - used(FUELLED_SIZE)
