"""Builds other people's projects with the SDK, unpatched, and runs their own tests."""

import os
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import suite
from toolchain import call

SDK = Path(os.environ["WASI_SDK_PATH"])
JOBS = f"-j{os.cpu_count()}"


def emulator(directory):
    engine = Path(__file__).with_name("engine.py")
    return [sys.executable, str(engine), "--dir=.", "--dir=..", f"--dir={directory}"]


def with_autoconf(source, build, *options):
    for name in ("config.sub", "config.guess"):
        shutil.copy(SDK / "share/misc" / name, next(source.rglob(name)))
    tools = {"CC": "clang", "CXX": "clang++", "AR": "ar", "RANLIB": "ranlib", "NM": "nm"}
    settings = [f"{variable}={SDK / 'bin' / tool}" for variable, tool in tools.items()]
    call([source / "configure", "--host=wasm32-wasip1", *settings, *options], cwd=build)
    call(["make", JOBS], cwd=build)
    runner = shlex.join(emulator(build.parent))
    return call(["make", JOBS, "check", f"LOG_COMPILER={runner}"], cwd=build)


def build_with_cmake(source, build, *options):
    command = ["cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", *options]
    command += ["--toolchain", SDK / "share/cmake/wasi-sdk-p1.cmake"]
    call([*command, "-DCMAKE_CROSSCOMPILING_EMULATOR=" + ";".join(emulator(build.parent))])
    call(["cmake", "--build", build, JOBS])


def with_cmake(source, build, *options):
    build_with_cmake(source, build, *options)
    return call(["ctest", "--test-dir", build, JOBS, "--no-tests=error", "--output-on-failure"])


def with_cpputest(source, build, *options):
    """It tells CTest of its tests only by running them as a native program."""
    build_with_cmake(source, build, *options)
    # This one expects the numbers that glibc's rand() gives.
    tests = ["tests/CppUTest/CppUTestTests", "-xn", "firstTestisNotTheFirstTestWithSeed1234"]
    return call([*emulator(build.parent), *tests], cwd=build)


def with_meson(source, build, *options):
    meson = [sys.executable, "-m", "mesonbuild.mesonmain"]
    runner = build / "runner.ini"
    runner.write_text(f"[binaries]\nexe_wrapper = {emulator(build.parent)}\n")
    files = [f"--cross-file={file}" for file in (SDK / "share/meson/wasm32-wasip1.ini", runner)]
    call([*meson, "setup", *files, *options, build, source])
    call([*meson, "compile", "-C", build])
    # Meson's wrapper does not reach a program that one of the project's scripts starts.
    for program in build.glob("*testrunner"):
        module = program.rename(program.with_suffix(".wasm"))
        command = [os.environ["WASMI"], "run", f"--dir={build.parent}", str(module)]
        program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        program.chmod(0o755)
    return call([*meson, "test", "-C", build, "--no-rebuild", "--print-errorlogs", "-t", "10"])


# wasi-libc's <signal.h> is an error without its emulation. The extensions need floating-point
# flags, which Wasm lacks.
FOR_CPPUTEST = [
    "-DCMAKE_CXX_FLAGS=-D_WASI_EMULATED_SIGNAL",
    "-DEXTENSIONS=OFF",
    "-DTESTS_BUILD_DISCOVER=OFF",
    "-DCMAKE_EXE_LINKER_FLAGS=-lwasi-emulated-signal",
]
PROJECTS = {
    # A test framework that reports each failure by an exception.
    "cppunit": [with_autoconf, "--disable-shared", "--disable-doxygen"],
    # One that leaves a test by an exception in C++, and by longjmp in C.
    "cpputest": [with_cpputest, *FOR_CPPUTEST],
    "jsoncpp": [with_meson],
    # It reports errors by longjmp.
    "libjpeg-turbo": [with_cmake, "-DENABLE_SHARED=OFF", "-DWITH_SIMD=OFF"],
    "muparser": [with_cmake, "-DBUILD_SHARED_LIBS=OFF", "-DENABLE_OPENMP=OFF"],
}
# The policy makes a project that asks for an old CMake obey the setting.
IPO = ["-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", "-DCMAKE_POLICY_DEFAULT_CMP0069=NEW"]
PROJECTS |= {f"{name}.ipo": [*PROJECTS[name], *IPO] for name in ("cpputest", "muparser")}


def run(name, directory):
    build_system, *options = PROJECTS[name]
    shutil.rmtree(directory)
    source, build = directory / "source", directory / "build"
    original = Path(os.environ["PROJECT_SOURCES"]) / name.removesuffix(".ipo")
    shutil.copytree(original, source, symlinks=True)
    build.mkdir()
    (directory / "tests.log").write_text(build_system(source, build, *options).stdout)


def main():
    options = suite.parse_arguments(__doc__)
    tests = [suite.Test(name, partial(run, name)) for name in PROJECTS]
    suite.run("sdk_projects", tests, options)


if __name__ == "__main__":
    main()
