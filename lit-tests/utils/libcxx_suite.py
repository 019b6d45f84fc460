"""Runs libc++'s own tests of what throws and of what calls libc, with our libraries."""

import os
import re
import shutil
import sys
import threading
from functools import cache, partial
from pathlib import Path

from lit.BooleanExpression import BooleanExpression

import suite
from toolchain import call

HERE = Path(__file__).parent
SUBJECTS = ["language.support/support.exception", "diagnostics", "strings", "containers", "re"]
SUBJECTS += ["input.output", "thread/futures"]
WITH_LOWERED_THREADS = ["thread", "atomics"]
# Each test is compiled for the first of these that it supports, which is the quickest.
STANDARDS = ["17", "20", "23", "26", "14", "11"]
FEATURES = {"stdlib=libc++", "clang", "clang-22", "target=wasm32-unknown-wasip1", "no-tzdb"}
FEATURES |= {"libcpp-hardening-mode=none", "gcc-style-warnings", "has-fconstexpr-steps"}
FEATURES |= {"can-create-symlinks"}
# By default wasi-libc has a small stack, and does not print or parse a `long double`.
LINKING = ["-Wl,-z,stack-size=4194304", "-lc-printscan-long-double"]
COMMON_HEADERS = ["algorithm", "deque", "functional", "iostream", "list", "map", "memory", "set"]
COMMON_HEADERS += ["sstream", "string", "unordered_map", "unordered_set", "vector"]
PRECOMPILING = threading.Lock()


def directives(name, text):
    """Each one's condition, and its values."""
    found = re.findall(rf"^// *{name}(?:\((.*)\))?:(.*)", text, re.M)
    return [(condition or "true", values.strip()) for condition, values in found]


def features_of(standard):
    reached = {f"std-at-least-c++{n}" for n in STANDARDS if n <= standard}
    return {*FEATURES, f"c++{standard}", *reached}


def is_supported(text, features):
    def values(*names):
        lists = [values for name in names for _, values in directives(name, text)]
        terms = [term for values in lists for term in values.split(",") if term.strip()]
        return [term == "*" or BooleanExpression.evaluate(term, features) for term in terms]

    return all(values("REQUIRES")) and not any(values("UNSUPPORTED", "XFAIL"))


def clang(has_threads, lowers_threads):
    config = Path(os.environ["PORTABLE_CONFIG"])
    config = config.with_stem("portable-fibers") if lowers_threads else config
    target = "wasm32-wasip1-threads" if has_threads else "wasm32-wasip1"
    command = [Path(os.environ["LLVM_BIN"]) / "clang++", f"--target={target}", "-w"]
    return [*command, f"--config={config}", *["-pthread"] * has_threads]


@cache
def precompiled(command, directory):
    """Parsing these headers would take half of the suite's time."""
    header = directory / f"{abs(hash(command))}.h"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS))
    call([*command, "-c", "-xc++-header", header, "-o", header.with_suffix(".pch")])
    return ["-include-pch", header.with_suffix(".pch")]


def run(path, text, standard, support, posix, lowers_threads, directory):
    has_threads = lowers_threads or "no-threads" in text
    command = [*clang(has_threads, lowers_threads), f"-std=c++{standard}", f"-I{support}"]
    command += ["-O2" if re.search(r"\btry\b|TEST_THROW", text) else "-O0"]
    additional = [
        flag
        for condition, flags in directives("ADDITIONAL_COMPILE_FLAGS", text)
        if BooleanExpression.evaluate(condition, features_of(standard))
        for flag in flags.split()
    ]
    additional += ["-D_LIBCPP_ENABLE_EXPERIMENTAL"] * ("libcpp-has-no-experimental" in text)
    if not additional and not re.search(r"# *(define|undef) _", text):
        with PRECOMPILING:
            additional = precompiled(tuple(command), posix[0].parent)
    command += [*additional, "-include", HERE / "libcxx/posix.h", *LINKING]
    # Each thread has as much stack as the main one.
    command += ["-Wl,-z,stack-size=262144"] * lowers_threads
    program = directory / "program.wasm"
    call([*command, path, posix[has_threads], "-o", program], timeout=600)

    work = directory / "work"
    shutil.rmtree(work, ignore_errors=True)
    (work / "tmp").mkdir(parents=True)
    for _, names in directives("FILE_DEPENDENCIES", text):
        for name in names.split(","):
            shutil.copy(path.parent / name.strip(), work)
    engine = [os.environ["WASMI"], "run"]
    if has_threads and not lowers_threads:
        engine = [sys.executable, HERE / "engine.py"]
    call([*engine, "--dir", ".", program], cwd=work, timeout=600, input="")
    # They would fill gigabytes.
    shutil.rmtree(directory)


def main():
    options = suite.parse_arguments(__doc__, threads="run those of threads, which are lowered")
    root = Path(os.environ["LLVM_SOURCE"]) / "libcxx/test"
    options.directory.mkdir(parents=True, exist_ok=True)
    posix = [options.directory / name for name in ("posix.a", "posix-threads.a")]
    for has_threads, archive in enumerate(posix):
        member = archive.with_suffix(".o")
        call(
            [
                *clang(has_threads, False),
                "-std=c++20",
                "-c",
                HERE / "libcxx/posix.cpp",
                "-o",
                member,
            ]
        )
        call(["llvm-ar", "rc", archive, member])

    tests = []
    for subject in WITH_LOWERED_THREADS if options.threads else SUBJECTS:
        for path in sorted((root / "std" / subject).rglob("*.pass.cpp")):
            text = path.read_text(errors="replace")
            standard = next((s for s in STANDARDS if is_supported(text, features_of(s))), None)
            if standard and not path.name.endswith((".compile.pass.cpp", ".link.pass.cpp")):
                step = partial(run, path, text, standard, root / "support", posix, options.threads)
                tests.append(suite.Test(str(path.relative_to(root / "std")), step))
    suite.run("libcxx_threads" if options.threads else "libcxx", tests, options)


if __name__ == "__main__":
    main()
