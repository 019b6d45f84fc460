"""Runs the tests that execute programs again, with each program built by another toolchain."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
UNWINDING = "ehsjlj/run/(eh|sj|mix)_"
# zig has libc++. These need libstdc++, for the system's Boost and for a declaration in cxxabi.h.
FIBERS = "fiber/run/(?!boost_inline_switch|eh_globals)"

# The route, the variable that names its emcc, and its tests.
TOOLCHAINS = {
    "zig": ("zig", "EMCC", f"{UNWINDING}|{FIBERS}"),
    "emscripten-4": ("emcc-launcher", "EMCC", UNWINDING),
    "emscripten-6": ("emcc-launcher", "EMCC_6", UNWINDING),
    "emcc-config": ("emcc-config", "EMCC", UNWINDING),
}


def passes(name, directory, lit_arguments):
    route, emcc, tests = TOOLCHAINS[name]
    command = [Path(sys.executable).with_name("lit"), "-sv", TESTS, f"--filter={tests}"]
    command += [f"-Dplugin={os.environ['PLUGIN']}", f"-Dllvm={Path(os.environ['LLVM_BIN']).parent}"]
    command += [f"-Doutput={directory / name}", *lit_arguments]
    print(f"With {name}:", flush=True)
    settings = {"ROUTE": route, "EMCC": os.environ[emcc]}
    return subprocess.run(command, env=os.environ | settings).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to lit.")
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    parser.add_argument("--only", choices=TOOLCHAINS, action="append", help="may be repeated")
    options, lit_arguments = parser.parse_known_args()
    names = options.only or TOOLCHAINS
    if failed := [name for name in names if not passes(name, options.directory, lit_arguments)]:
        sys.exit(f"tests failed with {', '.join(failed)}")


if __name__ == "__main__":
    main()
