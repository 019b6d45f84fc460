"""Runs GCC's runnable tests of exceptions and setjmp under `portable`, beside a native clang."""

import os
import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path

import suite
from toolchain import PortableBuild, Source, build_native, call

DIRECTORIES = ["g++.dg", "g++.old-deja", "gcc.dg", "c-c++-common", "gcc.c-torture/execute"]
SUBJECT = re.compile(r"\bthrow\b|\b_?(sig)?setjmp\b")
# The rest tune GCC's own passes, or choose a processor.
PORTABLE_OPTION = re.compile(r"-(std=|D|fexceptions|f(no-)?(rtti|elide-constructors|check-new))")
# Each of these tests a tool that WASI does not have.
FOR_OTHER_TOOLS = {"asan", "tsan", "ubsan", "hwasan", "gomp", "goacc", "tm", "gcov", "guality"}
REMOVED_FUNCTIONS = [
    "-D_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS",
    "-D_LIBCPP_ENABLE_CXX20_REMOVED_UNCAUGHT_EXCEPTION",
]


def directive(name, text):
    return [shlex.split(words) for words in re.findall(rf'{name}\s+"([^"]*)"', text)]


def is_runnable(path, text):
    is_meant_to_run = re.search(r"dg-do\s+run", text) or "execute" in path.parts
    has_one_outcome = "dg-shouldfail" not in text and not FOR_OTHER_TOOLS & set(path.parts)
    return is_meant_to_run and has_one_outcome and SUBJECT.search(text)


def sources_of(path, text):
    options = [word for words in directive("dg-(?:additional-)?options", text) for word in words]
    if path.suffix == ".c":
        standard = "gnu89"
    elif "coroutines" in path.parts or re.search(r"target.*c\+\+2", text):
        standard = "gnu++20"
    else:
        # Later standards have no exception specifications.
        standard = "gnu++17" if re.search(r"target.*c\+\+1[7z]", text) else "gnu++14"
    flags = (
        f"-std={standard}",
        "-fpermissive",
        *REMOVED_FUNCTIONS,
        *filter(PORTABLE_OPTION.match, options),
    )
    others = [
        path.with_name(n) for names in directive("dg-additional-sources", text) for n in names
    ]
    return [Source(source, flags) for source in [path, *others]]


def run_natively(sources, level, directory):
    optimized = [replace(source, flags=(*source.flags, f"-O{level}")) for source in sources]
    call(build_native(optimized, directory), timeout=60)


def run_portable(sources, level, directory):
    # These tests expect as much stack as Linux gives them.
    build = PortableBuild("portable-eh", level, link_flags=("-Wl,-z,stack-size=8388608",))
    call(build.build(sources, directory), timeout=120)


def main():
    options = suite.parse_arguments(__doc__)
    root = Path(os.environ["GCC_TESTS"])
    tests = []
    for path in sorted(path for name in DIRECTORIES for path in (root / name).rglob("*.[cC]")):
        text = path.read_text(errors="replace")
        if is_runnable(path, text):
            sources = sources_of(path, text)
            for level in "02":
                steps = (partial(run, sources, level) for run in (run_portable, run_natively))
                tests.append(suite.Test(f"{path.relative_to(root)} -O{level}", *steps))
    suite.run("gcc", tests, options)


if __name__ == "__main__":
    main()
