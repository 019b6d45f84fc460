"""Runs Boost.Coroutine2, Boost.Fiber and Lua on `portable-fibers`, beside native builds."""

import os
from functools import partial
from pathlib import Path

import suite
from toolchain import Failure, PortableBuild, Source, build_native, call

HERE = Path(__file__).parent


def programs():
    boost, lua = Path(os.environ["BOOST_SOURCE"]), Path(os.environ["LUA_DIR"])
    # Boost does not know WASI, and so neither that it has mutexes.
    flags = ("-DBOOST_USE_UCONTEXT", "-DBOOST_HAS_PTHREADS", "-DBOOST_HAS_THREADS", "-std=c++17")
    flags += (f"-I{boost}", *(f"-I{path}" for path in sorted(boost.glob("libs/*/include"))))
    yield "boost", [Source(path, flags) for path in sorted(HERE.glob("boost/*.cpp"))]

    flags = (f"-I{lua}", "-include", HERE.parents[1] / "bench/workloads/lua_wasi.h")
    driver = HERE.parent / "stack_switching/Inputs/lua_turns.c"
    yield "lua", [Source(path, flags) for path in [driver, *sorted(lua.glob("*.c"))]]


def compare(sources, expected, build, directory):
    if (actual := call(build.build(sources, directory)).stdout) != expected:
        raise Failure(f"it printed\n{actual}and not\n{expected}")


def main():
    options = suite.parse_arguments(__doc__)
    tests = []
    for name, sources in programs():
        expected = call(build_native(sources, options.directory / name)).stdout
        for build in (
            PortableBuild("portable-fibers", level, at_link=at_link)
            for level in "02z"
            for at_link in (False, True)
        ):
            tests.append(suite.Test(f"{name} {build}", partial(compare, sources, expected, build)))
    suite.run("fiber_libraries", tests, options)


if __name__ == "__main__":
    main()
