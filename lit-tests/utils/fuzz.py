"""Compares generated programs with their native builds, in every mode, optimised and plain."""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import FILES, write_programs
from toolchain import Failure, PortableBuild, Source, WasmBuild, build_native, call, is_available

RUNTIME = Path(__file__).parent / "generated"
BATCH = 50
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


def first_disagreement(program, expected):
    done = subprocess.run(program, capture_output=True, text=True, timeout=60)
    for line, actual in zip(expected, [*done.stdout.splitlines(), ""], strict=False):
        if line != actual:
            return f"seed {line.split()[0]} printed `{actual}`, not `{line}`\n{done.stderr[-1000:]}"
    return None


def check_batch(seeds, options):
    """Returns the failures, and each native run's counts of unwinds."""
    directory = options.directory / str(seeds[0])
    write_programs(seeds, directory)
    flags = (f"-I{RUNTIME}",)
    sources = [Source(RUNTIME / "runtime.cpp", flags, stock=options.stock)]
    sources += [
        Source(directory / f.name, flags, f.exceptions, f.stock or options.stock) for f in FILES
    ]
    native = build_native(sources, directory / "native")
    expected = {words: call([*native, *words]).stdout.splitlines() for words in [(), ("throw",)]}

    failures = []
    for build in builds_for(seeds[0]):
        if not is_available(build.mode) or not re.search(options.only, str(build)):
            continue
        words = ("throw",) if build.mode.endswith("-eh") else ()
        try:
            program = build.build(sources, directory / str(build))
            fault = first_disagreement([*program, *words], expected[words])
        except (Failure, subprocess.TimeoutExpired) as failure:
            fault = str(failure)
        if fault:
            failures.append(f"{directory / str(build)}: {fault}")
    print(f"seeds {seeds[0]} to {seeds[-1]}:", *failures or ["agree"], sep="\n  ", file=sys.stderr)
    if not failures:
        shutil.rmtree(directory)
    lines = [line for lines in expected.values() for line in lines]
    return failures, [list(map(int, line.split()[2:])) for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True, help="where failures are kept")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000, help="how many programs")
    parser.add_argument("--stock", action="store_true", help="test LLVM's pass, not ours")
    parser.add_argument("--only", default="", help="run the builds whose names match this pattern")
    options = parser.parse_args()

    seeds = range(options.first, options.first + options.count)
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda batch: check_batch(batch, options), batches))

    runs = [counts for _, batch in results for counts in batch]
    for kind, counts in zip(KINDS, zip(*runs, strict=True), strict=True):
        print(f"{kind}: {sum(counts)}")
    if failed := sum(len(failures) for failures, _ in results):
        sys.exit(f"{failed} builds disagree with native")
    print(f"{len(seeds)} programs agree with native")


if __name__ == "__main__":
    main()
