"""How many of a coroutine's live variables gdb shows, and what that costs."""

import os
import re
import sys
import time
from pathlib import Path

from builds import DRIVERS, HERE, OUTPUT, Word, call, with_native_plugin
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


def show_list() -> None:
    program, core = DIRECTORY / "sleepers", DIRECTORY / "sleepers.core"
    clang = Path(os.environ["NATIVE_CLANG"])
    script = Path(os.environ["NATIVE_PLUGIN"]).parents[1] / "share/wasmlower/coro_frame.py"
    config = f"--config={script.with_name('coroutines.cfg')}"
    call([f"{clang}++", "-std=c++20", "-O2", config, DRIVERS / "sleepers.cpp", "-o", program])
    gdb: list[Word] = ["gdb", "-nx", "-batch", program, "-x", script]
    lldb: list[Word] = [clang.with_name("lldb"), "-x", "-b", program]
    lldb += [
        "-o",
        "settings set target.disable-aslr false",
        "-o",
        f"command script import '{script}'",
    ]
    call([*gdb, "-ex", "run", "-ex", f"gcore {core}"])
    sessions: dict[str, tuple[list[Word], str]] = {
        "gdb, live": ([*gdb, "-ex", "run"], "-ex"),
        "gdb, core dump": ([*gdb, "-c", core], "-ex"),
        "lldb, live": ([*lldb, "-o", "b abort", "-o", "run"], "-o"),
        "lldb, core dump": ([*lldb, "-c", core], "-o"),
    }
    table = Table("coro-list on 100,000 coroutines of Asio", ["", "s", "s of a session with `bt`"])
    for name, (session, option) in sessions.items():
        start = time.perf_counter()
        call([*session, option, "bt"])
        middle = time.perf_counter()
        if "100000 suspended" not in call([*session, option, "coro-list"]):
            sys.exit(f"error: coro-list has missed some coroutines in {name}")
        table.add(name, f"{time.perf_counter() - middle:.1f}", f"{middle - start:.1f}")
    table.show()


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
    show_list()
