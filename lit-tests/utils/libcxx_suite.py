"""Runs libc++'s own tests of what throws and of what calls libc, with our libraries."""

import os
import re
import shutil
import sys
from functools import partial
from pathlib import Path

import suite
from lit.BooleanExpression import BooleanExpression
from toolchain import call

HERE = Path(__file__).parent
SUBJECTS = ["language.support/support.exception", "diagnostics", "strings", "containers", "re"]
SUBJECTS += ["input.output", "thread/futures"]
# Each test is compiled for the first of these that it supports, which is the quickest.
STANDARDS = ["17", "20", "23", "26", "14", "11"]
FEATURES = {"stdlib=libc++", "clang", "clang-22", "target=wasm32-unknown-wasip1", "no-tzdb"}
FEATURES |= {"libcpp-hardening-mode=none", "gcc-style-warnings", "has-fconstexpr-steps"}
MEMORY = ["-Wl,-z,stack-size=4194304"]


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
        return [BooleanExpression.evaluate(term, features) for term in terms if term != "*"]

    return all(values("REQUIRES")) and not any(values("UNSUPPORTED", "XFAIL"))


def clang(has_threads):
    target = "wasm32-wasip1-threads" if has_threads else "wasm32-wasip1"
    command = [Path(os.environ["LLVM_BIN"]) / "clang++", f"--target={target}", "-w"]
    return [*command, f"--config={os.environ['PORTABLE_CONFIG']}", *["-pthread"] * has_threads]


def run(path, text, standard, support, posix, directory):
    has_threads = "no-threads" in text
    command = [*clang(has_threads), f"-std=c++{standard}", f"-I{support}", *MEMORY]
    command += ["-O2" if re.search(r"\btry\b|TEST_THROW", text) else "-O0"]
    command += ["-include", HERE / "libcxx/posix.h", "-D_LIBCPP_DISABLE_DEPRECATION_WARNINGS"]
    for condition, flags in directives("ADDITIONAL_COMPILE_FLAGS", text):
        if BooleanExpression.evaluate(condition, features_of(standard)):
            command += flags.split()
    program = directory / "program.wasm"
    call([*command, path, posix[has_threads], "-o", program], timeout=600)

    work = directory / "work"
    shutil.rmtree(work, ignore_errors=True)
    (work / "tmp").mkdir(parents=True)
    for _, names in directives("FILE_DEPENDENCIES", text):
        for name in names.split(","):
            shutil.copy(path.parent / name.strip(), work)
    engine = [sys.executable, HERE / "engine.py"] if has_threads else [os.environ["WASMI"], "run"]
    call([*engine, "--dir", ".", program], cwd=work, timeout=600, input="")
    # They would fill gigabytes.
    shutil.rmtree(directory)


def main():
    options = suite.parse_arguments(__doc__)
    root = Path(os.environ["LLVM_SOURCE"]) / "libcxx/test"
    options.directory.mkdir(parents=True, exist_ok=True)
    posix = [options.directory / name for name in ("posix.a", "posix-threads.a")]
    for has_threads, archive in enumerate(posix):
        member = archive.with_suffix(".o")
        call([*clang(has_threads), "-std=c++20", "-c", HERE / "libcxx/posix.cpp", "-o", member])
        call(["llvm-ar", "rc", archive, member])

    tests = []
    for subject in SUBJECTS:
        for path in sorted((root / "std" / subject).rglob("*.pass.cpp")):
            text = path.read_text(errors="replace")
            standard = next((s for s in STANDARDS if is_supported(text, features_of(s))), None)
            if standard and not path.name.endswith((".compile.pass.cpp", ".link.pass.cpp")):
                step = partial(run, path, text, standard, root / "support", posix)
                tests.append(suite.Test(str(path.relative_to(root / "std")), step))
    suite.run("libcxx", tests, options)


if __name__ == "__main__":
    main()
