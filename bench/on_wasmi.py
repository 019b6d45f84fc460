"""Times builds of one workload against each other on Wasmi, and counts the fuel that they use."""

import os
import re
import resource
import sys
from pathlib import Path

from builds import call

RUN_SECONDS = 0.1
# Fuel stands for executed instructions, so a short run gives it exactly.
FUEL, FUELLED_SIZE = 1 << 62, 8


def run(module: Path, mode: int, size: int, *options: str) -> tuple[str, float]:
    """Returns what the workload's command printed, and its CPU seconds."""
    command = module.with_stem("stripped")
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    printed = call([os.environ["WASMI"], "run", *options, command, str(mode), str(size)])
    return printed, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def run_rounds(mode: int, rounds: int, modules: list[Path]) -> list[list[float]]:
    """Returns the milliseconds per unit of work that each module took in each round.

    A run is a process, so the time of a run of one unit is taken off.
    """
    starts = [min(run(module, mode, 1)[1] for _ in range(3)) for module in modules]
    size = 2
    while run(modules[0], mode, size)[1] - starts[0] < RUN_SECONDS:
        size *= 2
    times: list[list[float]] = [[] for _ in modules]
    builds = list(enumerate(modules))
    for number in range(rounds):
        first, checksums = number % len(builds), set[str]()
        for build, module in builds[first:] + builds[:first]:
            checksum, seconds = run(module, mode, size)
            checksums.add(checksum)
            times[build].append(1000 * (seconds - starts[build]) / (size - 1))
        if len(checksums) > 1:
            sys.exit(f"error: the builds disagree in mode {mode}: {modules}")
    return times


def fuel(module: Path, mode: int) -> int:
    """That of some units of work, without the start of the program."""

    def used(size: int) -> int:
        printed, _ = run(
            module, mode, size, "--compilation-mode=eager", f"--fuel={FUEL}", "--verbose"
        )
        return int(re.findall(r"fuel consumed: (\d+)", printed)[0])

    return used(2 * FUELLED_SIZE) - used(FUELLED_SIZE)
