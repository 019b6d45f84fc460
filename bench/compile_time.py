"""What the plugin costs a compile."""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from builds import OUTPUT, Word, Workload, call, emcc, with_native_plugin, with_plugin
from table import Table
from usage import usage_of

ROUNDS = 5
RACES = 8
# The workloads that are compiled natively too, where no pass has anything to do.
IDLE = {"lua", "json"}


def compare_compiles(
    title: str, sources: list[Path], flags: list[str], ours: list[str], size: Callable[[Path], int]
) -> None:
    """Shows native compiles with and without `ours`: the best of several interleaved rounds."""

    def measure(source: Path, extra: list[str]) -> tuple[float, int]:
        output = OUTPUT / "measured.o"
        command: list[Word] = [os.environ["NATIVE_CLANG"], "-O2", *flags, *extra, "-c", source]
        return usage_of([*command, "-o", output]).cpu_seconds, size(output)

    best = []
    for source in sources:
        rounds = [(measure(source, []), measure(source, ours)) for _ in range(ROUNDS)]
        best.append([min(samples) for samples in zip(*rounds, strict=True)])
    table = Table(title, ["", "stock", "ours", "ours/stock"])
    for index, (name, form) in enumerate([("compile seconds", ".2f"), ("bytes", ",")]):
        before, after = (sum(pair[variant][index] for pair in best) for variant in (0, 1))
        table.add(name, format(before, form), format(after, form), f"{after / before:.3f}")
    table.show()


def race(command: list[Word], extra: str) -> list[str]:
    """Returns our best time over stock's, and stock's in one half of the rounds over the other's.

    They run at once, so that whatever disturbs one disturbs the other, and take turns to start.
    """
    commands = {"stock": command, "ours": [*command, extra]}
    times: dict[str, list[float]] = {name: [] for name in commands}

    def run(name: str) -> None:
        times[name].append(usage_of(commands[name], OUTPUT / "race" / name).cpu_seconds)

    with ThreadPoolExecutor(len(commands)) as pool:
        for turn in range(RACES):
            list(pool.map(run, sorted(commands, reverse=turn % 2 == 1)))
    stock, ours = times["stock"], times["ours"]
    return [f"{min(ours) / min(stock):.3f}", f"{min(stock[::2]) / min(stock[1::2]):.3f}"]


def compare_workloads(workloads: list[Workload]) -> None:
    columns = ["workload", "emcc", "noise", "native", "noise"]
    table = Table("Compile time with the plugin, over that without", columns)
    for workload in workloads:
        print(f"Compiling {workload.name}", file=sys.stderr)
        rest: list[Word] = ["-O2", "-w", *workload.flags, "-c", *workload.sources]
        for_wasm = race([os.environ["EMCC"], "-Wno-version-check", *rest], with_plugin())
        native = ["", ""]
        if workload.name in IDLE:
            native = race([os.environ["NATIVE_CLANG"], *rest], with_native_plugin())
        table.add(workload.name, *for_wasm, *native)
    table.show()


def write_function(setjmps: int, calls: int) -> Path:
    """Each setjmp is followed by its share of the calls, and its handler reads an earlier value."""
    lines = ["#include <setjmp.h>", "extern jmp_buf env[];", "int step(int, int);"]
    lines += ["void recover(int, int);", "int run(int v) {"]
    for index in range(setjmps):
        lines.append(f"  const int start{index} = v;")
        lines.append(f"  if (setjmp(env[{index}])) recover({index}, start{index}), v = 0;")
        lines += [f"  v = step(v, {number});" for number in range(calls // setjmps)]
    lines += ["  return v;", "}"]
    OUTPUT.mkdir(parents=True, exist_ok=True)
    source = OUTPUT / f"setjmps-{setjmps}-calls-{calls}.c"
    source.write_text("\n".join(lines))
    return source


def compile_once(source: Path, *flags: str) -> tuple[float, int]:
    """Returns emcc's seconds and the object's bytes."""
    output = source.with_suffix(".o")
    start = time.perf_counter()
    emcc(*flags, "-c", source, "-o", output)
    return time.perf_counter() - start, output.stat().st_size


def compare_many_setjmps() -> None:
    columns = ["setjmps, calls", "stock s", "ours s", "faster", "stock B", "ours B", "smaller"]
    table = Table("Compiling one function with emcc -O2", columns)
    for setjmps, calls in [(1, 400), (40, 400)]:
        print(f"Compiling {setjmps} setjmp(s) and {calls} calls", file=sys.stderr)
        source = write_function(setjmps, calls)
        # Once to bring the compiler into memory.
        compile_once(source, with_plugin())
        our_time, our_size = compile_once(source, with_plugin())
        stock_time, stock_size = compile_once(source)
        times = (f"{stock_time:.2f}", f"{our_time:.2f}", f"{stock_time / our_time:.1f}")
        sizes = (f"{stock_size:,}", f"{our_size:,}", f"{stock_size / our_size:.1f}")
        table.add(f"{setjmps}, {calls}", *times, *sizes)
    table.show()


def run_opt(passes: str, module: Path) -> tuple[float, float]:
    """Returns opt's CPU seconds and peak megabytes, the least of five runs."""
    command: list[Word] = [Path(os.environ["LLVM_BIN"]) / "opt", module, f"-passes={passes}"]
    command += [f"-load-pass-plugin={os.environ['PLUGIN']}", "-disable-output", "-disable-verify"]
    least = min(usage_of(command) for _ in range(5))
    return least.cpu_seconds, least.peak_megabytes


def show_growth() -> None:
    columns = ["pass", "setjmps, calls", "s", "MB", "s/(reading the IR)"]
    table = Table("Our pass under opt, beyond reading the IR", columns)
    for setjmps, calls in [(100, 4000), (1000, 40000)]:
        source = write_function(setjmps, calls)
        module = source.with_suffix(".bc")
        emcc("-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source, "-o", module)
        call([Path(os.environ["LLVM_BIN"]) / "opt", "-passes=mem2reg", module, "-o", module])
        base_time, base_memory = run_opt("no-op-module", module)
        for parameters in ["js", "js;plain", "wasm"]:
            seconds, memory = run_opt(f"wasm-lower-em-ehsjlj<{parameters}>", module)
            extra = seconds - base_time
            figures = (f"{extra:.3f}", f"{memory - base_memory:.0f}", f"{extra / base_time:.1f}")
            table.add(parameters, f"{setjmps}, {calls}", *figures)
    table.show()


HUGE_STATEMENTS = {
    "calls": "v = step(v, {0});",
    "try blocks": "try {{ v = step(v, {0}); }} catch (int error) {{ step(error, {0}); }}",
    "objects": "Object object{0}(v);",
}


def compile_huge(kind: str, count: int, *flags: str) -> tuple[float, float]:
    """Returns the CPU seconds and the peak megabytes for one function, the least of three runs."""
    lines = ["int step(int, int);", "struct Object { Object(int); ~Object(); int v; };"]
    lines += ["int run(int v) {", *map(HUGE_STATEMENTS[kind].format, range(count)), "return v; }"]
    OUTPUT.mkdir(parents=True, exist_ok=True)
    source = OUTPUT / "huge.cpp"
    source.write_text("\n".join(lines))
    command: list[Word] = [os.environ["NATIVE_CLANG"], "--target=wasm32-wasip1", "-O2", *flags]
    least = min(usage_of([*command, "-c", source]) for _ in range(3))
    return least.cpu_seconds, least.peak_megabytes


def show_huge_functions() -> None:
    ours = f"--config={os.environ['PORTABLE_CONFIG']}"
    columns = ["function", "s", "MB", "over a tenth as many", "over no support"]
    table = Table("Compiling one huge function for portable", columns)
    for kind, count in [("calls", 8000), ("try blocks", 2000), ("objects", 2000)]:
        seconds, memory = compile_huge(kind, count, ours)
        tenth, _ = compile_huge(kind, count // 10, ours)
        floor, _ = compile_huge(kind, count, "-fignore-exceptions")
        figures = (
            f"{seconds:.2f}",
            f"{memory:.0f}",
            f"{seconds / tenth:.1f}",
            f"{seconds / floor:.1f}",
        )
        table.add(f"{count:,} {kind}", *figures)
    table.show()
