"""Runs the `sh` blocks of a page, in order, in a copy of the sources.

A `text` block right after one has lines that it must print. A block of `scripts/` commands is left
to .ci/run, which runs those. The others run under scripts/env, for emcc's LLVM where emcc loads
the plugin.
"""

import argparse
import os
import re
import shlex
import sys
from pathlib import Path

import checkout
from toolchain import Failure, call

BLOCK = re.compile(r"^```sh\n(.*?)^```\n(?:```text\n(.*?)^```)?", re.M | re.S)
EMCC_LOADS_PLUGIN = re.compile(r"^em(cc|\+\+) .*\$WASMLOWER.*\.cfg", re.M)


def run(commands, expected, sources, options):
    tree = options.tree
    major = 21 if EMCC_LOADS_PLUGIN.search(commands) else 22
    setup = f'settings=$(scripts/env {major})\neval "$settings"\nPATH=$PATH:${{ZIG%/*}}\n'
    setup = f"export WASMLOWER={shlex.quote(str(tree))}\n" if tree else setup
    script = setup + commands
    if options.without_emcc_runtime:
        script = script.replace("scripts/env 21", "scripts/env 22 | sed s,dist/22,dist/21,")
    done = call(["bash", "-eu", "-c", script], cwd=sources)
    printed = done.stdout + done.stderr
    if missing := [line for line in expected.splitlines() if line not in printed]:
        raise Failure(f"{commands}did not print {missing}, but:\n{printed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--directory", type=Path, required=True, help="where to run them")
    parser.add_argument("--tree", type=Path, help="use this and the PATH, and not scripts/env")
    parser.add_argument(
        "--without-emcc-runtime", action="store_true", help="for emcc's LLVM, need only the plugin"
    )
    options = parser.parse_args()
    sources = options.directory / "a checkout"

    count = 0
    for page in options.pages:
        checkout.copy_to(sources)
        (sources / "target").mkdir()
        # scripts/env looks at CMake's directories to see which kind of build each tree holds.
        built = Path(os.environ["PLUGIN"]).parents[3]
        for directory in [built / "dist", *built.glob("cmake-*")]:
            (sources / "target" / directory.name).symlink_to(directory)
        for commands, expected in BLOCK.findall(page.read_text()):
            if not commands.startswith("scripts/"):
                run(commands, expected, sources, options)
                count += 1
    print(f"{count} blocks ran")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
