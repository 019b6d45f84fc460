"""Compiles the coroutine and fiber tests, and generated coroutines, for other processors.

The IR must verify after each pass, and the debug information must pass llvm-dwarfdump's checks.
"""

import os
import re
from functools import partial
from pathlib import Path

import suite
from coroutines import write_program
from toolchain import VERIFY, Failure, call

TESTS = Path(__file__).parents[1]
INCLUDES = [TESTS / "coro/run/Inputs", TESTS / "fiber/run/Inputs", TESTS.parent / "include"]
# Each with the size of an address.
TARGETS = {
    "aarch64-linux-gnu": 8,
    "riscv64-linux-gnu": 8,
    "i686-linux-gnu": 4,
    "armv7a-linux-gnueabihf": 4,
}
GENERATED = 20


def compile_for(target, source, flags, directory):
    output = directory / "output.o"
    command = ["clang", f"--target={target}", "-w", "-g", *flags, *(f"-I{i}" for i in INCLUDES)]
    command += [*["-std=c++20"] * (source.suffix == ".cpp"), source]
    call([*command, "-c", "-o", output])
    call(["llvm-dwarfdump", "--verify", "--quiet", output])

    def loads_too_much(text):
        # A record with a poison operand describes nothing.
        sizes = re.findall(r"DW_OP_deref_size,? (\w+)", re.sub(r"poison\).*", "", text))
        return any(int(size, 0) > TARGETS[target] for size in sizes)

    # The backend writes such loads itself for a spill slot, so the IR decides whose it is.
    if loads_too_much(call(["llvm-dwarfdump", output]).stdout) and loads_too_much(
        call([*command, "-S", "-emit-llvm", "-o", "-"]).stdout
    ):
        raise Failure("an expression loads more than an address")


def variants(source):
    """The flags of each build, and those that only ours gets."""
    if "fiber" not in source.parts:
        return [(["-O2", "-fPIC"], []), (["-O1", "-fno-pic"], []), (["-O0"], [])]
    strategy = ["-mllvm", "-wasmlower-fiber=all", "-mllvm"]
    return [
        (["-O2"], [*strategy, "-wasmlower-fiber-strategy=reload"]),
        (["-O2", "-fPIC"], [*strategy, "-wasmlower-fiber-strategy=split"]),
    ]


def main():
    options = suite.parse_arguments(__doc__)
    patterns = ["coro/run/*.cpp", "coro/run/Inputs/cases/*.cpp", "fiber/*/*.c", "fiber/*/*.cpp"]
    sources = {str(p.relative_to(TESTS)): p for each in patterns for p in sorted(TESTS.glob(each))}
    for seed in range(GENERATED):
        sources[f"generated/{seed}"] = write_program(
            seed, options.directory / "generated" / str(seed)
        )

    plugin = [f"-f{kind}={os.environ['PLUGIN']}" for kind in ("plugin", "pass-plugin")]
    tests = [
        suite.Test(
            f"{name} {target} {' '.join(flags)}",
            partial(compile_for, target, source, [*flags, *plugin, *VERIFY, *ours]),
            partial(compile_for, target, source, flags),
        )
        for name, source in sources.items()
        for target in TARGETS
        for flags, ours in variants(source)
    ]
    suite.run("other_targets", tests, options)


if __name__ == "__main__":
    main()
