"""What lowered threads cost: for a busy thread, for a hand-over, and for many at once."""

import os
import sys
from functools import partial
from pathlib import Path
from statistics import median

from builds import DRIVERS, HERE, OUTPUT, Word, Workload, call, clang, compile_each
from portable import ENGINES
from run_time import ROUNDS, median_ratio
from table import Table

MEASURED = {"lua", "json", "stl", "png"}
HAND_OVERS, CROWD, PROCESSES = 100_000, 10_000, 5
THREADS = ["--target=wasm32-wasip1-threads", "-pthread"]


def config(name: str) -> str:
    return f"--config={Path(os.environ['PORTABLE_CONFIG']).with_stem(name)}"


def build(workload: Workload, name: str, flags: list[str], entry: Word) -> Path:
    module = OUTPUT / workload.name / f"threads-{name}/module.wasm"
    objects = compile_each(workload, module.parent, partial(clang, "-w", *workload.flags, *flags))
    mode = f"--driver-mode={'g++' if workload.is_cxx else 'gcc'}"
    flags = [*flags, mode, "-w", "-mexec-model=reactor", "-Wl,-s,-z,stack-size=1048576"]
    clang(*flags, *objects, "-xc", entry, "-o", module)
    return module


def show_busy(workloads: list[Workload]) -> None:
    columns = [f"{engine}{who}" for engine in ENGINES for who in ("", ": noise")]
    times = Table(
        "threads: a busy thread's time, over that without threads", ["workload", *columns]
    )
    sizes = Table("threads: size, over that without threads", ["workload", "lowered"])
    for workload in workloads:
        flags = ["--target=wasm32-wasip1", config("portable")]
        plain = build(workload, "none", flags, "-Wl,--export=bench")
        flags = [*THREADS, config("portable-fibers")]
        ours = build(workload, "lowered", flags, DRIVERS / "on_thread.c")
        sizes.add(workload.name, f"{ours.stat().st_size / plain.stat().st_size:.2f}")
        for mode, name in workload.named_cases():
            if mode != workload.failing_case:
                print(f"Timing {name}", file=sys.stderr)
                runs = [run(mode, ROUNDS, [plain, ours, plain]) for run in ENGINES.values()]
                ratios = [median_ratio(own, first) for first, *rest in runs for own in rest]
                times.add(name, *(f"{ratio:.2f}" for ratio in ratios))
    times.show()
    sizes.show()


def show_waits() -> None:
    directory = OUTPUT / "threads"
    directory.mkdir(parents=True, exist_ok=True)
    native, real, lowered = (directory / name for name in ("native", "real.wasm", "lowered.wasm"))
    compile_driver = partial(clang, "--driver-mode=g++", DRIVERS / "threads.cpp", "-pthread")
    compile_driver("-o", native)
    compile_driver(*THREADS, config("portable"), "-o", real)
    call([os.environ["OPT"], real, "--lower-threads", "-o", lowered])

    wasmtime: list[Word] = [sys.executable, HERE.parent / "lit-tests/utils/engine.py"]
    # Real threads hand over fastest when none of them has to wake an idle core.
    pinned: list[Word] = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    runners: dict[str, list[Word]] = {
        "native threads": [*pinned, native],
        "native, on any core": [native],
        "Wasmtime's threads": [*pinned, *wasmtime, real],
        "lowered, on Wasmtime": [*wasmtime, lowered],
        "lowered, on Node.js": [os.environ["NODE"], "--no-warnings", HERE / "wasi.mjs", lowered],
        "lowered, on Wasmi": [os.environ["WASMI"], lowered],
    }

    def nanoseconds(runner: list[Word], mode: str, count: int) -> float:
        done, each = call([*runner, mode, str(count)]).split()
        if int(done) != count:
            sys.exit(f"error: {runner} has counted {done}, and not {count}")
        return float(each)

    rounds = [
        [nanoseconds(runner, "hand-over", HAND_OVERS) for runner in runners.values()]
        for _ in range(PROCESSES)
    ]
    times = dict(zip(runners, map(list, zip(*rounds, strict=True)), strict=True))
    columns = ["a hand-over, ns", "times as fast as native", f"each of {CROWD:,} live threads, µs"]
    table = Table("threads: waiting", ["threads", *columns])
    for name, runner in runners.items():
        # There each thread is an instance, which our harness for that engine is slow to make.
        crowd = "" if real in runner else f"{nanoseconds(runner, 'crowd', CROWD) / 1000:.1f}"
        speed_up = median_ratio(times["native threads"], times[name])
        table.add(name, f"{median(times[name]):.0f}", f"{speed_up:.1f}", crowd)
    table.show()


def show(workloads: list[Workload]) -> None:
    show_busy([workload for workload in workloads if workload.name in MEASURED])
    show_waits()
