"""Runs Emscripten's own programs on exceptions and longjmp, from the installed package.

A program that fails with the plugin is a failure unless it fails without the plugin too.
"""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from toolchain import Failure, Source, WasmBuild, call

PROGRAMS = re.compile(r"test_(asyncify_|sig)?(exceptions|longjmp|setjmp).*\.(c|cpp)")
MODES = {".c": ["js", "wasm"], ".cpp": ["js-eh", "wasm-eh"]}
# These have no file of their name with the right output, or need flags and so have one mode.
OUTPUTS = {"test_exceptions": "test_exceptions_caught"}
TEXTS = {"test_setjmp_noleak": "ok."}
FLAGS = {
    "test_asyncify_longjmp": "-sASYNCIFY",
    "test_exceptions_allowed": "-sEXCEPTION_CATCHING_ALLOWED=_Z12somefunctionv",
    "test_exceptions_allowed_2": "-sEXCEPTION_CATCHING_ALLOWED=main",
    "test_exceptions_allowed_uncaught": "-sEXCEPTION_CATCHING_ALLOWED=_Z4testv",
}


def builds_of(path, levels):
    link_flags = ("-sEXIT_RUNTIME",)
    for level in levels:
        if flag := FLAGS.get(path.stem):
            yield WasmBuild("js", level, flags=(flag, "-fno-inline"), link_flags=link_flags)
        else:
            yield from (WasmBuild(m, level, link_flags=link_flags) for m in MODES[path.suffix])


def fault_of(path, build, directory, stock):
    output = path.with_name(OUTPUTS.get(path.stem, path.stem) + ".out")
    expected = TEXTS.get(path.stem) or output.read_text()
    source = Source(path, (f"-I{path.parent.parent}",), stock=stock)
    try:
        program = build.build([source], directory / f"{path.stem}-{build}")
    except Failure as failure:
        return str(failure)
    # Some end with an error on purpose, so only the output counts.
    actual = subprocess.run(
        program, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout
    return None if expected.strip() in actual else f"printed:\n{actual}"


def verdict(path, build, directory):
    if not (fault := fault_of(path, build, directory / "ours", stock=False)):
        return "pass"
    if fault_of(path, build, directory / "stock", stock=True):
        print(f"{path.name} {build} fails with LLVM's pass too: {fault}", file=sys.stderr)
        return "fail with LLVM's pass too"
    print(f"{path.name} {build}: {fault}", file=sys.stderr)
    return "fail"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    parser.add_argument("--levels", default="0,2")
    options = parser.parse_args()

    config = Path(os.environ["EMCC"]).with_name("em-config")
    suite = Path(call([config, "EMSCRIPTEN_ROOT"]).stdout.strip()) / "test/core"
    paths = sorted(path for path in suite.iterdir() if PROGRAMS.fullmatch(path.name))
    jobs = [(path, build) for path in paths for build in builds_of(path, options.levels.split(","))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda job: verdict(*job, options.directory), jobs))
    for kind in sorted(set(verdicts)):
        print(f"{verdicts.count(kind)} builds of {len(paths)} programs {kind}")
    sys.exit("fail" in verdicts)


if __name__ == "__main__":
    main()
