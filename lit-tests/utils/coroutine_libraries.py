"""Compares gdb's values at -O2 with those at -O0, in the tests of Asio and of QCoro.

A probe is added after each statement that suspends or checks. There are two builds at -O0, which
fill uninitialised memory differently, and a value counts only if they agree on it.
"""

import json
import os
import re
from collections import Counter
from functools import cache, partial
from pathlib import Path
from threading import Lock

import suite
from probes import HERE, SUPPORT, by_hit
from toolchain import Failure, call

ASIO_TESTS = ["awaitable_operators", "co_composed"]
ASIO_TESTS += [f"coro/{name}" for name in ("cancel", "exception", "executor")]
ASIO_TESTS += [f"coro/{name}" for name in ("simple_test", "stack_test", "use_coro")]
QCORO_TESTS = ["qcorotask", "qcorogenerator", "qcoroasyncgenerator", "qcorolazytask"]
QCORO_TESTS += ["qcorosignal", "qcorowaitfor", "qfuture", "qtimer"]
# A whole statement that only a coroutine can have, after the end of another.
SUSPENDING = re.compile(
    r"(?<=[;{}])(\s*\n[ \t]*(?!co_return|else|for|while|if|case|//)"
    r"[^\n{}]*\b(co_await|co_yield|QCORO_VERIFY|QCORO_COMPARE)\b[^\n]*;)(?=\n)"
)
totals, lock = Counter(), Lock()


def with_probes(path, directory):
    probed = directory / path.name
    text = SUSPENDING.sub(r"\1 probe_at(__LINE__);", path.read_text())
    probed.write_text("void probe_at(int) noexcept; " + text)
    return probed


def observe(source, flags, environment, directory):
    program = directory / "program"
    call(["clang++", "-std=c++20", "-w", "-g", source, *flags, "-pthread", "-o", program])
    script = HERE / "debuggers/locals_in_gdb.py"
    command = ["gdb", "-nx", "-batch", "-x", script, program]
    output = call(command, env=os.environ | environment, timeout=600).stdout
    return by_hit(map(json.loads, re.findall(r"^PROBE (.*)", output, re.M)))


def compare(prepare, directory):
    source, flags = prepare(directory)
    one, other = (
        observe(
            source,
            [*flags, f"-ftrivial-auto-var-init={fill}"],
            {"MALLOC_PERTURB_": byte},
            directory,
        )
        for fill, byte in [("zero", "255"), ("pattern", "85")]
    )
    seen = observe(
        source,
        [*flags, "-O2", f"-fpass-plugin={os.environ['PLUGIN']}", "-fverify-intermediate-code"],
        {},
        directory,
    )
    verdicts = {
        (*stop, name, value, seen[stop].get(name)): {None: "missing", value: "right"}.get(
            seen[stop].get(name), "wrong"
        )
        for stop in one.keys() & other.keys() & seen.keys()
        for name, value in one[stop].items()
        if value is not None and other[stop].get(name) == value
    }
    with lock:
        totals.update(verdicts.values())
    if not seen:
        raise Failure("no probe ran")
    if wrong := sorted(key for key, verdict in verdicts.items() if verdict == "wrong"):
        raise Failure(f"{source}: wrong by line, hit, name, value and shown: {wrong[:20]}")


@cache
def support(directory):
    call(
        [
            "clang++",
            "-std=c++20",
            "-g",
            "-c",
            SUPPORT / "support.cpp",
            "-o",
            directory / "support.o",
        ]
    )
    return directory / "support.o"


def asio_test(name, shared, directory):
    root = Path(os.environ["ASIO_SOURCE"])
    path = root / f"src/tests/unit/experimental/{name}.cpp"
    return with_probes(path, directory), [
        f"-I{root}/include",
        f"-iquote{path.parent}",
        support(shared),
    ]


def build_qcoro(directory, *own_flags):
    """Returns the flags for a test. Only its own file is measured, so the rest is not optimised."""
    root = Path(os.environ["QCORO_SOURCE"])
    directory.mkdir(parents=True, exist_ok=True)
    for name in ("config.h", "qcorocore_export.h"):
        (directory / name).write_text("#define QCOROCORE_EXPORT\n")
    parts = ["", "qcoro", "qcoro/core", "qcoro/test", "tests/testlibs"]
    flags = ["-fPIC", f"-I{directory}", *(f"-I{root / part}" for part in parts)]
    flags += qt_flags()
    files = [root / f"qcoro/core/{name}" for name in ("qcorotimer", "qcorothread")]
    files += [root / f"tests/testlibs/{name}" for name in ("testobject", "testloop")]
    text = ""
    for file in files:
        text += f'#include "{file}.cpp"\n' + moc(file.with_suffix(".h"))
        (directory / f"{file.name}.moc").write_text(moc(file.with_suffix(".cpp")))
    library = directory / "qcoro.o"
    call(
        ["clang++", "-std=c++20", "-w", *flags, *own_flags, "-c", "-xc++", "-", "-o", library],
        input=text,
    )
    return [*flags, library, "-lQt5Test", "-lQt5Core"]


@cache
def qt_flags():
    flags = call(["pkg-config", "--cflags", "Qt5Test", "Qt5Concurrent"]).stdout.split()
    return ["-DQT_NO_KEYWORDS", *flags]


def moc(path):
    macros = Path(os.environ["QCORO_SOURCE"]) / "tests/testlibs"
    return call(["/usr/lib/qt5/bin/moc", *qt_flags(), f"-I{macros}", path]).stdout


def qcoro_test(name, flags, shared, directory):
    source = with_probes(Path(os.environ["QCORO_SOURCE"]) / f"tests/{name}.cpp", directory)
    source.with_suffix(".moc").write_text(moc(source))
    return source, [*flags, support(shared)]


def main():
    options = suite.parse_arguments(__doc__)
    shared = options.directory / "shared"
    qcoro = build_qcoro(shared)
    support(shared)
    prepared = {f"asio/{name}": partial(asio_test, name, shared) for name in ASIO_TESTS}
    prepared |= {f"qcoro/{name}": partial(qcoro_test, name, qcoro, shared) for name in QCORO_TESTS}
    tests = [suite.Test(name, partial(compare, prepare)) for name, prepare in prepared.items()]
    try:
        suite.run("coroutine_libraries", tests, options)
    finally:
        print(*(f"{kind}={totals[kind]}" for kind in ("right", "missing", "wrong")))


if __name__ == "__main__":
    main()
