"""How many of a coroutine's live variables gdb shows, and what that costs."""

import os
import re
import sys
from pathlib import Path

from builds import DRIVERS, HERE, OUTPUT, call, with_native_plugin
from compile_time import compare_compiles
from table import Table

TESTS = HERE.parent / "lit-tests"
SUPPORT = TESTS / "coro/run/Inputs"
DIRECTORY = OUTPUT / "coroutines"
COPIES = 30


def shares(sources: list[Path], compiler: str, flags: str) -> list[str]:
    """Returns the number of values, and the percentages that are right, missing and wrong."""
    options = [f"--directory={DIRECTORY}", f"--compiler={compiler}", f"--flags={flags}", "--quiet"]
    printed = call([sys.executable, TESTS / "utils/probes.py", *options, *sources])
    counts = [int(count) for count in re.findall(r"=(\d+)", printed)]
    return [str(sum(counts)), *(f"{100 * count / sum(counts):.0f}%" for count in counts)]


def write_many(cases: list[Path]) -> Path:
    """A file of nothing but coroutines: copies of the cases, each in a namespace of its own."""
    parts = [
        f'namespace n{n}_{c.stem} {{\n#include "{c}"\n}}' for n in range(COPIES) for c in cases
    ]
    source = DIRECTORY / "many.cpp"
    source.write_text("\n".join(['#include "support.h"', *parts]))
    return source


def debug_bytes(output: Path) -> int:
    return sum(map(int, re.findall(r"(?m)^\.debug\S*\s+(\d+)", call(["size", "-A", output]))))


def show() -> None:
    clang, ours = os.environ["NATIVE_CLANG"] + "++", f"-O2 '{with_native_plugin()}'"
    builds = {
        "wasmlower": (clang, ours),
        "wasmlower, keep": (clang, f"{ours} -mllvm -wasmlower-coro=keep"),
        "clang": (clang, "-O2"),
        "gcc": ("g++", "-O2"),
    }
    cases = sorted(SUPPORT.glob("cases/*.cpp"))
    table = Table("Live variables in gdb at -O2", ["", "values", "right", "missing", "wrong"])
    for title, sources in [("cases", cases), ("Boost.Asio", [DRIVERS / "asio.cpp"])]:
        for name, (compiler, flags) in builds.items():
            print(f"Debugging {title} ({name})", file=sys.stderr)
            table.add(f"{title}: {name}", *shares(sources, compiler, flags))
    table.show()

    title = "A file full of coroutines, and its debug info"
    common = ["-std=c++20", "-g", "-w", f"-I{SUPPORT}"]
    compare_compiles(title, [write_many(cases)], common, [with_native_plugin()], debug_bytes)
