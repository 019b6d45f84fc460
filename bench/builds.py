"""The workloads, and the ways to build one."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
DRIVERS = HERE / "workloads"
FLOOR_HEADERS = HERE.parent / "share/wasmlower/floor"
OUTPUT = HERE.parent / "target/bench"

Word = str | Path


def call(command: list[Word]) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"error: this command failed: {shlex.join(map(str, command))}")
    return done.stdout


def emcc(*arguments: Word) -> None:
    call([os.environ["EMCC"], "-O2", "-w", "-Wno-version-check", *arguments])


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
    # The mode in which it unwinds.
    failing_case: int
    flags: list[str]

    def named_cases(self) -> list[tuple[int, str]]:
        return [(mode, f"{self.name}: {case}") for mode, case in self.cases.items()]

    @property
    def is_cxx(self) -> bool:
        return "-xc++" in self.flags or self.sources[0].suffix == ".cpp"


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
    """Returns a JavaScript module that exports `bench`. `flags` are for the link too."""
    module = OUTPUT / workload.name / variant / "module.mjs"
    objects = compile_each(workload, module.parent, partial(emcc, *workload.flags, *flags))
    link_flags = [flag for flag in workload.flags if flag.startswith(("-s", "-f"))] + flags
    link_flags.append(f"-sDEFAULT_TO_CXX={workload.is_cxx:d}")
    emcc(*link_flags, "-sEXPORTED_FUNCTIONS=_bench", "--no-entry", *objects, "-o", module)
    return module


def build_floor(workload: Workload, variant: str, flags: list[str]) -> Path:
    """The same with no support for unwinding."""
    own = ["-fignore-exceptions" if flag == "-fexceptions" else flag for flag in workload.flags]
    return build(replace(workload, flags=own), variant, [f"-I{FLOOR_HEADERS}", *flags])
