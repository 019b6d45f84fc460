"""What the suites of other projects' tests share: running them, and accounting for each failure.

known_failures/NAME.txt lists the tests that may fail with the plugin alone, as `PATTERN: reason`
with the wildcards of a shell.
"""

import argparse
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from subprocess import TimeoutExpired

from toolchain import Failure

KNOWN = Path(__file__).with_name("known_failures")
BUILDING = re.compile(r"exit \S+: .* -[co] ")


@dataclass(frozen=True)
class Test:
    """Each of its two steps takes a directory of its own, and raises Failure if the test fails."""

    name: str
    ours: Callable
    # The same test natively, or with stock LLVM. Without one, every failure must be listed.
    peer: Callable | None = None


def parse_arguments(description, **switches):
    parser = argparse.ArgumentParser(description=description)
    for name, meaning in switches.items():
        parser.add_argument(f"--{name}", action="store_true", help=meaning)
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    parser.add_argument("--only", default="", help="run the tests whose names match this pattern")
    return parser.parse_args()


def known_failures(name):
    path = KNOWN / f"{name}.txt"
    lines = path.read_text().splitlines() if path.exists() else []
    return [line.partition(": ")[0] for line in lines if line and not line.startswith("#")]


def fault_of(step, directory):
    directory.mkdir(parents=True, exist_ok=True)
    try:
        step(directory)
    except (Failure, TimeoutExpired) as failure:
        return str(failure)
    return None


def fails_alike(ours, peers):
    """A peer that does not build is no excuse for a program that goes wrong, nor the reverse."""
    return peers is not None and bool(BUILDING.match(ours)) == bool(BUILDING.match(peers))


def verdict(test, known, directory):
    directory = directory / re.sub(r"[^\w.+-]", "_", test.name)
    fault = fault_of(test.ours, directory / "ours")
    is_listed = any(fnmatchcase(test.name, pattern) for pattern in known)
    if not fault:
        if not is_listed:
            return "pass"
        print(f"{test.name} is listed as a known failure, but passes", file=sys.stderr)
    elif is_listed:
        return "fail for a listed reason"
    elif test.peer and fails_alike(fault, peers := fault_of(test.peer, directory / "peer")):
        print(f"{test.name} fails without the plugin too: {peers.splitlines()[0]}", file=sys.stderr)
        return "fail without the plugin too"
    else:
        print(f"{test.name}: {fault}", file=sys.stderr)
    return "are unaccounted for"


def run(name, tests, options):
    """Ends the process, with success only if all tests are accounted for and most passed."""
    known = known_failures(name)
    tests = [test for test in tests if re.search(options.only, test.name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        counts = Counter(pool.map(lambda test: verdict(test, known, options.directory), tests))
    print(f"Of {len(tests)} tests:", ", ".join(f"{n} {kind}" for kind, n in counts.most_common()))
    # A broken setup fails both sides alike, and must not look like agreement.
    sys.exit("are unaccounted for" in counts or counts["pass"] <= len(tests) / 2)
