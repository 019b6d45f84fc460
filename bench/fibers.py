"""What fiber-safe thread-locals cost, beside stock clang and a hand-written accessor."""

import os
import resource
from pathlib import Path
from statistics import median

from builds import DRIVERS, OUTPUT, Word, call, clang, with_native_plugin
from run_time import ratio
from table import Table

DIRECTORY = OUTPUT / "fibers"
COMPILE_ROUNDS = 5


def everywhere() -> list[str]:
    return [with_native_plugin(), "-mllvm", "-wasmlower-fiber=all"]


def time_free_list(is_shared: bool) -> list[list[float]]:
    """Returns the rounds of each variant."""
    variants = {"stock": [], "ours": everywhere(), "hand_written": ["-DHAND_WRITTEN"]}
    parts: list[Word] = []
    for name, flags in (variants | {"stock_again": []}).items():
        parts.append(DIRECTORY / f"{name}.{'so' if is_shared else 'o'}")
        kind = ["-fPIC", "-shared"] if is_shared else ["-c"]
        clang(
            *flags,
            *kind,
            "-falign-functions=64",
            f"-DRUN={name}",
            DRIVERS / "free_list.c",
            "-o",
            parts[-1],
        )
    program = DIRECTORY / "free_list"
    clang(DRIVERS / "free_list_main.c", *parts, "-o", program)
    rounds = [map(float, line.split()) for line in call([program]).splitlines()]
    return [list(times) for times in zip(*rounds, strict=True)]


def compile_source(source: Path, flags: list[str]) -> tuple[float, int]:
    """Returns the processor's seconds and the bytes of code."""
    output = DIRECTORY / "lua.o"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    clang(*flags, "-c", source, "-o", output)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, int(call(["size", output]).splitlines()[1].split()[0])


def show() -> None:
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    columns = ["build", "stock ns", "ours/stock", "ours/hand-written", "stock/stock (noise)"]
    table = Table("An allocator's fast path", columns)
    for name, is_shared in [("executable", False), ("shared library", True)]:
        stock, ours, by_hand, again = time_free_list(is_shared)
        ratios = (ratio(ours, stock), ratio(ours, by_hand), ratio(again, stock))
        table.add(name, f"{median(stock):.2f}", *ratios)
    table.show()

    # For each file and variant, the best of several interleaved rounds.
    best = []
    for source in sorted(Path(os.environ["LUA_DIR"]).glob("*.c")):
        variants: list[list[str]] = [[], everywhere()]
        rounds = [[compile_source(source, f) for f in variants] for _ in range(COMPILE_ROUNDS)]
        best.append([min(samples) for samples in zip(*rounds, strict=True)])
    table = Table("Lua with `all`", ["", "stock", "ours", "ours/stock"])
    for index, (name, form) in enumerate([("compile seconds", ".2f"), ("bytes of code", ",")]):
        before, after = (sum(pair[variant][index] for pair in best) for variant in (0, 1))
        table.add(name, format(before, form), format(after, form), f"{after / before:.3f}")
    table.show()
