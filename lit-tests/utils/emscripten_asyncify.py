"""Runs Emscripten's own tests through wasmlower-opt, on both versions of Emscripten.

These are its tests that mention Asyncify or fibers, and its programs on exceptions, with Wasm's
instructions of both kinds and a sleep in each function.
"""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import suite
from toolchain import MODES, Failure, call

HERE = Path(__file__).parent
SLEEPS = HERE.parent / "opt/Inputs/sleep_everywhere.cpp"
# The variants for JSPI use no Asyncify.
LEFT_OUT = re.compile("jspi|closure|full_js_library|missing_symbols|webgpu|tsgen|sjlj_options")
EXCEPTIONS = re.compile(r"test_exceptions?_(?!allowed|minimal_runtime).*\.cpp")
SECONDS = 1800


def environments(emcc):
    """Returns Emscripten's directory, and the variables for a build with us and for one without."""
    # Emscripten 6 has a config file of its own.
    own = {"EM_BINARYEN_ROOT", "EM_CACHE"} if emcc == os.environ["EMCC_6"] else set()
    stock = {name: value for name, value in os.environ.items() if name not in own}
    root = Path(call([Path(emcc).with_name("em-config"), "EMSCRIPTEN_ROOT"]).stdout.strip())
    stock |= {"PATH": f"{root}:{Path(os.environ['NODE']).parent}:{stock['PATH']}"}
    # The tests take warnings for errors, and neither has quite the Binaryen that it expects.
    stock |= {"EMCC_CFLAGS": "-Wno-version-check"}
    binaryen = call([os.environ["OPT"], "--binaryen-root"], env=stock).stdout.strip()
    return root, stock | {"EM_BINARYEN_ROOT": binaryen}, stock


def own_tests(root, ours, stock):
    runner = [sys.executable, HERE / "emscripten_test.py", root]

    def run(name, variables, directory):
        call([*runner, name], env=variables | {"EMCC_TEMP_DIR": str(directory)}, timeout=SECONDS)

    modes = ["core0", "core3", "wasm64", "other"]
    for name in call([*runner, "--list", "asyncify|fiber", *modes], env=stock).stdout.split():
        if not LEFT_OUT.search(name):
            yield name, partial(run, name, ours), partial(run, name, stock)


def exception_tests(root, ours, stock):
    def run(path, flags, variables, directory):
        program = directory / "program.js"
        command = [root / "em++", path, f"-I{root}/test", "-sEXIT_RUNTIME", "-o", program]
        call([*command, *flags], env=variables)
        # Some end with an error on purpose, so only the output counts.
        done = subprocess.run([os.environ["NODE"], program], capture_output=True, text=True)
        if path.with_suffix(".out").read_text().strip() not in done.stdout + done.stderr:
            raise Failure(f"printed:\n{done.stdout}{done.stderr[:2000]}")
        if "-sASYNCIFY" in flags and not re.search(r"slept [1-9]", done.stderr):
            raise Failure("it has not slept")

    sleeps = ["-sASYNCIFY", "-sASYNCIFY_STACK_SIZE=65536", "-finstrument-functions", SLEEPS]
    for path in sorted((root / "test/core").iterdir()):
        if EXCEPTIONS.fullmatch(path.name) and path.with_suffix(".out").exists():
            for mode, level in [("wasm-eh", "-O0"), ("wasm-eh", "-O2"), ("exnref-eh", "-O1")]:
                flags = [*MODES[mode], level]
                yield (
                    f"{path.stem} {mode} {level}",
                    partial(run, path, flags + sleeps, ours),
                    partial(run, path, flags, stock),
                )


def main():
    options, tests = suite.parse_arguments(__doc__), []
    for version, emcc in [(4, os.environ["EMCC"]), (6, os.environ["EMCC_6"])]:
        setup = environments(emcc)
        for name, ours, peer in [*own_tests(*setup), *exception_tests(*setup)]:
            tests.append(suite.Test(f"{version} {name}", ours, peer))
    suite.run("emscripten_asyncify", tests, options)


if __name__ == "__main__":
    main()
