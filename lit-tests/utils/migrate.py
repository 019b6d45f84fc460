"""Runs a program whose fiber changes threads, built in many ways under each strategy.

It must also go wrong without the plugin in one of those ways, or the test would prove nothing,
and the check-only mode must then flag it.
"""

import argparse
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

import routes
from toolchain import VERIFY, Failure, call

ROOT = Path(__file__).parents[2]
RUNTIMES = ROOT / "lit-tests/fiber/run/Inputs"
INCLUDES = [f"-I{RUNTIMES}", f"-I{ROOT / 'include'}"]
AARCH64 = ["--target=aarch64-linux-gnu", "-ffreestanding", "-fno-exceptions"]


@dataclass(frozen=True)
class Build:
    flags: str
    runtime: str = "ucontext.c"

    @property
    def is_bare(self):
        return self.runtime == "aarch64.c"

    @property
    def is_shared(self):
        return "-fPIC" in self.flags

    @property
    def suits_zig(self):
        """Its linker has an older LLVM, and its code is always position-independent."""
        flags = self.flags
        return self.runtime == "ucontext.c" and "-flto" not in flags and "-fno-pic" not in flags


BUILDS = [
    Build("-O2"),
    Build("-O2 -fPIC"),
    Build("-O2 -flto"),
    Build("-O2", "aarch64.c"),
    Build("-O0 -g", "aarch64.c"),
    Build("-O0 -g"),
    Build("-O1 -g", "boost.cpp"),
    Build("-O3 -flto=thin"),
    Build("-O3 -fPIC -ftls-model=local-dynamic"),
    Build("-Os -fPIC -ftls-model=initial-exec"),
    Build("-O2 -fno-pic -ftls-model=local-exec"),
]


def runtime_object(build, directory):
    """Built without the plugin, and once for all tests."""
    source = RUNTIMES / build.runtime
    output = directory.parent / f"{source.stem}.o"
    inputs = [source, RUNTIMES / "rt.h"]
    if not output.exists() or any(i.stat().st_mtime > output.stat().st_mtime for i in inputs):
        own = directory / output.name
        call(["clang", "-O1", *AARCH64 * build.is_bare, *INCLUDES, "-c", source, "-o", own])
        own.replace(output)
    return output


def build_and_run(build, flags, options):
    directory, program = options.directory, options.directory / "program"
    target = [*build.flags.split(), *AARCH64 * build.is_bare]
    objects = [directory / f"{source.stem}.o" for source in options.sources]
    compiler, linker = ["clang"], ["clang++", "-fuse-ld=lld"]
    if options.route == "zig":
        tool = "c++" if options.sources[0].suffix == ".cpp" else "cc"
        compiler, linker = routes.zig(tool, "plugin" if flags else None), routes.zig("c++", None)
    for source, output in zip(options.sources, objects, strict=True):
        call([*compiler, "-w", *target, *flags, *INCLUDES, "-c", source, "-o", output])

    link = [*linker, *target, *["-no-pie"] * ("-fno-pic" in target)]
    if build.is_shared:
        call([*link, "-shared", *objects, "-o", directory / "case.so"])
        objects = [directory / "case.so"]
    if not options.own_main:
        objects.append(runtime_object(build, directory))
    libraries = ["-nostdlib", "-static"] if build.is_bare else ["-pthread"]
    libraries += ["-lboost_context"] * (options.route != "zig" and not build.is_bare)
    call([*link, *objects, *libraries, "-o", program])
    return lambda: call([*["qemu-aarch64"] * build.is_bare, program], timeout=60)


def is_flagged(flags, options):
    command = ["clang", "-O2", *flags, *INCLUDES, "-c", options.sources[0]]
    done = call([*command, "-mllvm", "-wasmlower-fiber-check=warn"], cwd=options.directory)
    return "warning: fiber-suspend-split" in done.stderr


def fault_of(run):
    try:
        run()
    except Failure as failure:
        return str(failure)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sources", nargs="+", type=Path)
    add("--directory", type=Path, required=True, help="where to build")
    add("--all", action="store_true", help="treat files that refer to no suspend point too")
    add("--bare", action="store_true", help="it needs no libc, and so also runs on AArch64")
    add("--own-main", action="store_true", help="it brings its own runtime")
    add("--stock-is-right", action="store_true", help="it guards what we must not change")
    add("--only-lto", action="store_true", help="no check of a single file can find its fault")
    add("--our-flags", type=shlex.split, default=[], help="for compiles with the plugin")
    add(
        "--route",
        default=os.environ.get("ROUTE"),
        help="zig, to compile with it through the launcher",
    )
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)

    builds = [build for build in BUILDS if options.bare or not build.is_bare]
    if options.route == "zig":
        builds = [build for build in builds if build.suits_zig]
    ours = [f"-f{kind}={os.environ['PLUGIN']}" for kind in ("plugin", "pass-plugin")]
    ours += VERIFY
    ours += [*options.our_flags, *["-mllvm", "-wasmlower-fiber=all"] * options.all]
    failures = []
    for strategy in ("reload", "split"):
        flags = [*ours, "-mllvm", f"-wasmlower-fiber-strategy={strategy}"]
        for build in builds:
            if fault := fault_of(build_and_run(build, flags, options)):
                failures.append(f"{strategy}, {build}: {fault}")
    stock_faults = (fault_of(build_and_run(build, [], options)) for build in builds)
    # The builds in which a program goes wrong may be among those that a route leaves out.
    if not (options.stock_is_right or options.route or any(stock_faults)):
        failures.append("it is right without the plugin too")
    if not (options.stock_is_right or options.only_lto or is_flagged(ours, options)):
        failures.append("the check does not flag it")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
