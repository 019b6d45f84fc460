"""Runs the `sh` blocks of a page, in order, in a copy of the sources.

A `text` block right after one has lines that it must print. A block of `scripts/` commands is left
to .ci/run. $WASMLOWER is the tree for emcc's LLVM where emcc loads it, and else the one under test.
"""

import argparse
import os
import re
import sys
from pathlib import Path

import checkout
from toolchain import Failure, call

BLOCK = re.compile(r"^```sh\n(.*?)^```\n(?:```text\n(.*?)^```)?", re.M | re.S)
EMCC_LOADS_PLUGIN = re.compile(r"^em(cc|\+\+) .*\$WASMLOWER", re.M)


def tools_in(directory):
    """Only these of their directories, whose clang must not hide the one under test."""
    emcc = Path(os.environ["EMCC"])
    directory.mkdir(exist_ok=True)
    for tool in [emcc, emcc.with_name("em++"), Path(os.environ["NODE"]), Path(os.environ["WASMI"])]:
        script = directory / tool.name
        script.write_text(f'#!/bin/sh\nexec "{tool}" "$@"\n')
        script.chmod(0o755)
    return directory


def run(commands, expected, options):
    tree = Path(os.environ["PLUGIN"]).parents[1]
    if EMCC_LOADS_PLUGIN.search(commands):
        tree = options.emscripten_tree
    path = os.pathsep.join([str(tools_in(options.directory / "bin")), os.environ["PATH"]])
    environment = os.environ | {"WASMLOWER": str(tree), "PATH": path}
    done = call(["bash", "-eu", "-c", commands], cwd=options.sources, env=environment)
    printed = done.stdout + done.stderr
    if missing := [line for line in expected.splitlines() if line not in printed]:
        raise Failure(f"{commands}did not print {missing}, but:\n{printed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--directory", type=Path, required=True, help="where to run them")
    parser.add_argument("--emscripten-tree", type=Path, required=True)
    options = parser.parse_args()
    options.sources = options.directory / "a checkout"

    count = 0
    for page in options.pages:
        checkout.copy_to(options.sources)
        for commands, expected in BLOCK.findall(page.read_text()):
            if not commands.startswith("scripts/"):
                run(commands, expected, options)
                count += 1
    print(f"{count} blocks ran")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
