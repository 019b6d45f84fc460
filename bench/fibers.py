"""What fiber-safe thread-locals cost, beside stock clang and a hand-written accessor."""

import os
from pathlib import Path
from statistics import median

from builds import DRIVERS, OUTPUT, Word, call, clang, with_native_plugin
from compile_time import compare_compiles
from run_time import median_ratio
from table import Table

DIRECTORY = OUTPUT / "fibers"


def everywhere() -> list[str]:
    return [with_native_plugin(), "-mllvm", "-wasmlower-fiber=all"]


def time_loop(source: str, is_shared: bool) -> list[list[float]]:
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
            DRIVERS / source,
            "-o",
            parts[-1],
        )
    program = DIRECTORY / "loop"
    clang(DRIVERS / "thread_local_main.c", *parts, "-o", program)
    rounds = [map(float, line.split()) for line in call([program]).splitlines()]
    return [list(times) for times in zip(*rounds, strict=True)]


def code_bytes(output: Path) -> int:
    return int(call(["size", output]).splitlines()[1].split()[0])


def show() -> None:
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    columns = ["loop", "stock ns", "ours/stock", "ours/hand-written", "stock/stock (noise)"]
    table = Table("Loops on a thread-local", columns)
    for name, source, is_shared in [
        ("free list", "free_list.c", False),
        ("free list, in a shared library", "free_list.c", True),
        ("`errno`", "errno.c", False),
    ]:
        stock, ours, by_hand, again = time_loop(source, is_shared)
        ratios = (
            f"{median_ratio(ours, stock):.2f}",
            f"{median_ratio(ours, by_hand):.2f}",
            f"{median_ratio(again, stock):.2f}",
        )
        table.add(name, f"{median(stock):.2f}", *ratios)
    table.show()

    lua = sorted(Path(os.environ["LUA_DIR"]).glob("*.c"))
    compare_compiles("Lua with `all`, and its code", lua, [], everywhere(), code_bytes)
