"""The workloads, and the ways to build one."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
DRIVERS = HERE / "workloads"
OUTPUT = HERE.parent / "target/bench"

Word = str | Path


def call(command: list[Word]) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"error: this command failed: {shlex.join(map(str, command))}")
    return done.stdout


def emcc(*arguments: Word) -> None:
    call([os.environ["EMCC"], "-O2", "-Wno-version-check", *arguments])


def with_plugin() -> str:
    return f"-fpass-plugin={os.environ['PLUGIN']}"


def clang(*arguments: Word) -> None:
    """Compiles for this machine."""
    call([os.environ["NATIVE_CLANG"], "-O2", *arguments])


def with_native_plugin() -> str:
    return f"-fpass-plugin={os.environ['NATIVE_PLUGIN']}"


@dataclass(frozen=True)
class Workload:
    name: str
    sources: list[Path]
    # What each mode of the driver does, by its number.
    cases: dict[int, str]
    # The modes in which it unwinds.
    failing_cases: frozenset[int]
    flags: list[str] = field(default_factory=list)
    # The flags with which emcc builds it with no support for unwinding, if it has any.
    floor_flags: list[str] = field(default_factory=list)

    @property
    def is_cxx(self) -> bool:
        return "-fexceptions" in self.flags


def decoder(name: str, *flags: str) -> Workload:
    sources = [DRIVERS / "decoder.c", DRIVERS / "decoder_mix.c"]
    cases = {0: "no errors", 1: "every image fails"}
    return Workload(name, sources, cases, frozenset({1}), list(flags), ["-DFLOOR"])


def lua(name: str, *flags: str) -> Workload:
    directory = Path(os.environ["LUA_DIR"])
    sources = [DRIVERS / "lua.c", *sorted(directory.glob("*.c"))]
    cases = {0: "compute", 1: "pcall", 2: "half of the pcalls fail"}
    return Workload(name, sources, cases, frozenset({2}), [f"-I{directory}", *flags])


def all_workloads() -> list[Workload]:
    wasm = "-sSUPPORT_LONGJMP=wasm"
    # Only this one directory, because the rest of the host's headers are not for Wasm.
    include = OUTPUT / "include"
    include.mkdir(parents=True, exist_ok=True)
    (include / "nlohmann").unlink(missing_ok=True)
    (include / "nlohmann").symlink_to(os.environ["JSON_DIR"])
    json_cases = {0: "valid", 2: "malformed"}
    stl_cases = {0: "containers", 1: "throws", 2: "recursion"}
    return [
        decoder("decoder"),
        decoder("decoder-wasm", wasm),
        lua("lua"),
        lua("lua-wasm", wasm),
        lua("lua-c++", "-xc++", "-fexceptions"),
        Workload(
            "json",
            [DRIVERS / "json.cpp"],
            json_cases,
            frozenset({2}),
            ["-fexceptions", f"-isystem{include}"],
        ),
        Workload("stl", [DRIVERS / "stl.cpp"], stl_cases, frozenset({1}), ["-fexceptions"]),
    ]


def compile_each(workload: Workload, directory: Path, compiler: Callable[..., None]) -> list[Path]:
    """Returns the objects."""
    print(f"Building {workload.name} ({directory.name})", file=sys.stderr)
    directory.mkdir(parents=True, exist_ok=True)
    objects = [directory / f"{source.stem}.o" for source in workload.sources]

    def compile_one(source: Path, output: Path) -> None:
        compiler("-c", source, "-o", output)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(compile_one, workload.sources, objects))
    return objects


def build(workload: Workload, variant: str, flags: list[str]) -> Path:
    """Returns a JavaScript module that exports `bench`."""
    module = OUTPUT / workload.name / variant / "module.mjs"
    objects = compile_each(workload, module.parent, partial(emcc, *workload.flags, *flags))
    link_flags = [flag for flag in workload.flags if flag.startswith(("-s", "-f"))]
    link_flags.append(f"-sDEFAULT_TO_CXX={workload.is_cxx:d}")
    emcc(*link_flags, "-sEXPORTED_FUNCTIONS=_bench", "--no-entry", *objects, "-o", module)
    return module
