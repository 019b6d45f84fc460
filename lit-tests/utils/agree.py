"""Builds a program natively and for Wasm in several ways, and prints the output if all agree."""

import argparse
import difflib
import os
import shlex
import sys
from pathlib import Path

import routes
from toolchain import (
    MODES,
    PORTABLE_MODES,
    Failure,
    Source,
    build_native,
    call,
    wasm_build,
)

# A program that throws needs a mode with exceptions.
DEFAULT_MODES = {
    ".c": ["js", "js-eh", "wasm", "wasm-eh", "portable"],
    ".cpp": ["js-eh", "wasm-eh", "portable-eh"],
}


def parse_arguments():
    def words(text):
        return tuple(shlex.split(text))

    def commas(text):
        return text.split(",")

    def modes(text):
        if unknown := set(commas(text)) - {*MODES, *PORTABLE_MODES}:
            raise argparse.ArgumentTypeError(f"unknown mode {min(unknown)}")
        return commas(text)

    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sources", nargs="*", type=Path)
    add("--directory", type=Path, required=True, help="where to build")
    add("--no-eh", nargs="+", type=Path, default=[], help="sources built without exceptions")
    add("--stock", nargs="+", type=Path, default=[], help="sources left to LLVM's pass")
    add("--modes", type=modes, help=f"some of {', '.join([*MODES, *PORTABLE_MODES])}")
    add("--route", choices=routes.ROUTES, default=os.environ.get("ROUTE"), help="another toolchain")
    add("--levels", type=commas, help="0 and 2, and z too for portable")
    add("--plain", action="store_true", help="also build without our optimisations")
    add("--at-link", action="store_true", help="lower in the linker")
    add("--large", action="store_true", help="verify the IR only after the last pass")
    add("--flags", type=words, default=(), help="for every compile")
    add("--wasm-flags", type=words, default=(), help="for Wasm compiles and links")
    add("--our-flags", type=words, default=(), help="for compiles with the plugin")
    add("--link-flags", type=words, default=(), help="for Wasm links")
    add("--run", type=words, action="append", help="arguments for one run; may be repeated")
    return parser.parse_args()


def main():
    options = parse_arguments()
    sources = [Source(path, options.flags) for path in options.sources]
    sources += [Source(path, options.flags, exceptions=False) for path in options.no_eh]
    sources += [Source(path, options.flags, stock=True) for path in options.stock]

    def output_of(program):
        return "".join(call([*program, *words]).stdout for words in options.run or [()])

    expected = output_of(build_native(sources, options.directory / "native"))
    flags = options.wasm_flags, options.link_flags, options.our_flags
    builds = [
        wasm_build(mode, level, plain, *flags, options.at_link, not options.large)
        for mode in options.modes or DEFAULT_MODES[sources[0].path.suffix]
        for level in options.levels or ("02z" if mode in PORTABLE_MODES else "02")
        for plain in sorted({False, options.plain})
    ]
    failures = []
    if options.route:
        builds = routes.through(options.route, builds)
    for build in builds:
        try:
            actual = output_of(build.build(sources, options.directory / str(build)))
            if actual != expected:
                lines = (expected.splitlines(True), actual.splitlines(True))
                raise Failure("".join(difflib.unified_diff(*lines, "native", str(build))))
        except Failure as failure:
            failures.append(f"{build}: {failure}")
    if failures:
        sys.exit("\n".join(failures))
    print(expected, end="")


if __name__ == "__main__":
    main()
