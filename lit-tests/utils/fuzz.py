"""Compares generated programs with their native builds.

The first programs are built in every mode, optimised and plain. The rest are built in one way each.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from generator import FILES, write_programs
from toolchain import Failure, PortableBuild, Source, WasmBuild, build_native, call

RUNTIME = Path(__file__).parent / "generated"
# How many programs share their files, where they are built in every way and where in one.
THOROUGH_BATCH, BATCH = 50, 250
# With no plugin at all, LLVM 21 and 22 miscompile stock.cpp for these seeds, at -Oz with
# -fwasm-exceptions. That file never goes through the plugin, so their batches build it at -O0.
MISCOMPILED_BY_LLVM = {10760}
# As in runtime.h.
KINDS = [
    "longjmp",
    "longjmp past a setjmp",
    "longjmp past a try",
    "longjmp past noexcept",
    "longjmp into a handler",
    "longjmp into a destructor",
    "throw",
    "rethrow",
    "throw past a setjmp",
    "throw past a destructor",
    "switch",
    "switch in a handler",
    "switch during an unwind",
    "longjmp to another fiber",
    "wait for a thread",
    "wait for a thread during an unwind",
]


def builds_for(seed):
    rng = random.Random(seed)
    encoding = rng.choice(["wasm", "exnref"])
    for mode in ["js", "js-eh", encoding, f"{encoding}-eh"]:
        flags = ("-DWITHOUT_THROW",) if mode == encoding else ()
        yield WasmBuild(mode, rng.choice("01223s"), flags=flags + rng.choice([(), (), ("-g",)]))
        yield WasmBuild(mode, rng.choice("002"), plain=True, flags=flags)
    yield WasmBuild(rng.choice(["js-eh", "js-eh", "wasm-eh"]), rng.choice("2z"), at_link=True)
    yield PortableBuild("portable-eh", rng.choice("02z"), at_link=True)
    for level in "02z":
        yield PortableBuild("portable-eh", level, flags=rng.choice([(), (), ("-g",)]))
    yield PortableBuild("portable", rng.choice("13s"), our_flags=rng.choice([(), ("-flto",)]))
    yield PortableBuild("portable-eh", "2", plain=rng.random() < 0.5, our_flags=("-flto",))


def builds_with_fibers(has_threads):
    flags = ("--target=wasm32-wasip1-threads", "-pthread") * has_threads
    for level in "02z":
        yield PortableBuild("portable-fibers", level, flags=flags)
        yield PortableBuild("portable-fibers", level, flags=flags, at_link=True)


def chosen_builds(seed, options):
    offered = builds_with_fibers(options.threads) if options.switches else builds_for(seed)
    builds = [b for b in offered if re.search(options.only, str(b))]
    if options.shared_table:
        exports = ("-Wl,--export-table,--export=__stack_pointer",)
        builds = [replace(b, link_flags=exports) for b in builds if isinstance(b, PortableBuild)]
    if seed < options.first + options.thorough:
        return builds
    # Outlining has the most to get wrong, so it gets half of the programs.
    rng = random.Random(seed)
    outlining = [b for b in builds if b.mode == "js-eh" and not b.plain and not b.at_link]
    choices = [replace(b, level=rng.choice("1223s")) for b in outlining]
    return rng.sample(choices if choices and rng.random() < 0.5 else builds, min(1, len(builds)))


def first_disagreement(program, expected):
    done = subprocess.run(program, capture_output=True, text=True, timeout=300)
    for line, actual in zip(expected, [*done.stdout.splitlines(), ""], strict=False):
        if line != actual:
            return f"seed {line.split()[0]} printed `{actual}`, not `{line}`\n{done.stderr[-1000:]}"
    return None


def check_batch(seeds, options):
    """Returns the failures, and each native run's counts of unwinds."""
    directory = options.directory / str(seeds[0])
    write_programs(seeds, directory, options.switches)
    flags = (f"-I{RUNTIME}", *["-DWITH_FIBERS"] * options.switches)
    flags += ("-DWITH_THREADS",) * options.threads
    sources = [Source(RUNTIME / "runtime.cpp", flags, stock=options.stock)]
    stock_flags = () if options.stock or MISCOMPILED_BY_LLVM.isdisjoint(seeds) else ("-O0",)
    for file in FILES:
        own = flags + stock_flags * file.stock
        sources.append(
            Source(directory / file.name, own, file.exceptions, file.stock or options.stock)
        )
    native = build_native(sources, directory / "native")
    expected = {words: call([*native, *words]).stdout.splitlines() for words in [(), ("throw",)]}

    failures = []
    builds = chosen_builds(seeds[0], options)
    if not builds:
        failures.append(f"no build's name matches `{options.only}`")
    for build in builds:
        words = ("throw",) if build.has_exceptions else ()
        try:
            program = build.build(sources, directory / str(build))
            fault = first_disagreement([*program, *words], expected[words])
        except (Failure, subprocess.TimeoutExpired) as failure:
            fault = str(failure)
        if fault:
            failures.append(f"{directory / str(build)}: {fault}")
    print(
        f"seeds {seeds[0]} to {seeds[-1]}:",
        *failures or [f"agree in {', '.join(map(str, builds))}"],
        sep="\n  ",
        file=sys.stderr,
    )
    if not failures:
        shutil.rmtree(directory)
    lines = [line for lines in expected.values() for line in lines]
    return failures, [list(map(int, line.split()[2:])) for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True, help="where failures are kept")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20000, help="how many programs")
    parser.add_argument("--thorough", type=int, default=500, help="how many to build in every way")
    parser.add_argument("--stock", action="store_true", help="test LLVM's pass, not ours")
    parser.add_argument("--switches", action="store_true", help="switch fibers too")
    parser.add_argument("--threads", action="store_true", help="do that in several threads")
    parser.add_argument("--shared-table", action="store_true", help="link for a host that uses it")
    parser.add_argument("--only", default="", help="run the builds whose names match this pattern")
    options = parser.parse_args()
    options.switches |= options.threads

    seeds = range(options.first, options.first + options.count)
    if not any(chosen_builds(seed, options) for seed in seeds):
        parser.error(f"there is nothing to run: no build's name matches `{options.only}`")
    shares = [(seeds[: options.thorough], THOROUGH_BATCH), (seeds[options.thorough :], BATCH)]
    batches = [part[at : at + size] for part, size in shares for at in range(0, len(part), size)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda batch: check_batch(batch, options), batches))

    runs = [counts for _, batch in results for counts in batch]
    for kind, counts in zip(KINDS, zip(*runs, strict=True), strict=True):
        if (options.threads or "thread" not in kind) and (
            options.switches or not re.search("switch|fiber", kind)
        ):
            print(f"{kind}: {sum(counts)}")
    if failed := sum(len(failures) for failures, _ in results):
        sys.exit(f"{failed} builds disagree with native")
    print(f"{len(seeds)} programs agree with native")


if __name__ == "__main__":
    main()
