"""An Emscripten port that builds a program with `portable`, and with a libc++ that throws.

    em++ --use-port=portable.py -O2 app.cpp

Each compile goes through wasmlower-cc, so emcc's clang need not load the plugin, and the link goes
through wasmlower-ld. The first link adds the runtime and a lowered libc++ to Emscripten's cache.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from tools import building, config  # type: ignore[import-not-found]

TREE = Path(__file__).resolve().parents[2]
LAUNCHER = TREE / "bin/wasmlower-cc"
SOURCES = TREE / "share/wasmlower/emscripten"
EMSCRIPTEN = Path(config.__file__).parents[1]
EMSCRIPTENS_LINKER = building.WASM_LD

# A library has the runtime, so the objects need not carry it.
WITHOUT_RUNTIME = ["-mllvm", "-wasmlower-unwind-runtime="]
# The parts of libc++abi that throw. The rest is either the runtime's, or Emscripten's as it is.
ABI_MEMBERS = ["cxa_aux_runtime.o", "stdlib_new_delete.o"]
# The names of the functions that wasmlower-ld puts between the program and JavaScript.
WRAPPERS = "wasmlower.host.*"

config.COMPILER_WRAPPER = str(LAUNCHER)
os.environ["WASMLOWER_USE"] = f"{os.environ.get('WASMLOWER_USE', '')},portable"
is_linking = False


def run(tool: str, *arguments: str | Path, directory: str, **variables: str) -> None:
    """Runs one of Emscripten's commands, without the user's flags, and with a cache apart."""
    ours = {"EM_COMPILER_WRAPPER": str(LAUNCHER), "WASMLOWER_USE": "portable", "EMCC_CFLAGS": ""}
    apart = {"EM_CACHE": f"{directory}/cache", "EM_CACHE_IS_LOCKED": "", "EM_FROZEN_CACHE": "0"}
    settings = os.environ | ours | apart | variables
    environment = {name: text for name, text in settings.items() if text}
    command = [sys.executable, EMSCRIPTEN / f"{tool}.py", *arguments]
    subprocess.run(command, cwd=directory, env=environment, check=True)


def build_runtime(flags: list[str], library: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        run_there = partial(run, directory=directory)
        flags = ["-O2", "-w", "-c", *flags, "-mllvm", "-wasmlower-unwind-check=false"]
        run_there("emcc", *flags, SOURCES / "core.c", SOURCES / "exceptions.cpp")
        run_there("emcc", *flags, *WITHOUT_RUNTIME, SOURCES / "describe.cpp")
        run_there("emar", "rcs", "built.a", "core.o", "exceptions.o", "describe.o")
        shutil.move(Path(directory, "built.a"), library)


def build_libcxx(variation: str, library: str) -> None:
    """Has Emscripten build its own, but lowered."""
    with tempfile.TemporaryDirectory() as directory:
        run_there = partial(run, directory=directory)
        names = [f"libc++{variation}", f"libc++abi{variation}"]
        run_there("embuilder", "build", *names, WASMLOWER_FOR_PORT="1")
        whole, abi = (next(Path(directory).rglob(f"{name}.a")) for name in names)
        run_there("emar", "x", abi, *ABI_MEMBERS)
        run_there("emar", "qs", whole, *ABI_MEMBERS)
        shutil.move(whole, library)


@cache
def version() -> str:
    inputs = [Path(__file__), TREE / "lib/libwasmlower.so"]
    inputs += sorted([*TREE.glob("lib/wasmlower/emscripten/*.bc"), *SOURCES.iterdir()])
    contents = b"".join(path.read_bytes() for path in inputs)
    return hashlib.sha256(contents).hexdigest()[:12]


def libraries(settings: Any) -> dict[str, Callable[[str], None]]:
    """The file name of each that a link needs, and what builds it."""
    variation, flags = "", []
    if settings.PTHREADS:
        variation, flags = "-mt", ["-pthread"]
    elif settings.WASM_WORKERS:
        variation, flags = "-ww", ["-sWASM_WORKERS"]
    # wasmlower-ld knows the runtime by the start of its name.
    needed: dict[str, Callable[[str], None]] = {}
    needed[f"libwasmlower-portable.{version()}{variation}.a"] = partial(build_runtime, flags)
    if settings.LINK_AS_CXX:
        needed[f"libc++-wasmlower-{version()}{variation}.a"] = partial(build_libcxx, variation)
    return needed


def process_args(ports: Any) -> list[str]:
    return WITHOUT_RUNTIME


def linker_setup(ports: Any, settings: Any) -> None:
    global is_linking
    is_linking = True
    for setting in ["MEMORY64", "MAIN_MODULE", "SIDE_MODULE"]:
        if getattr(settings, setting):
            sys.exit(f"error: `portable` needs a static link for wasm32; leave out -s{setting}")
    if settings.LTO:
        sys.exit("error: under emcc, `portable` cannot be combined with -flto; leave that out")
    for name in ["ASYNCIFY_ONLY", "ASYNCIFY_ADD"]:
        if getattr(settings, name):
            getattr(settings, name).append(WRAPPERS)
    settings.JS_LIBRARIES.append(str(SOURCES / "library.js"))
    # emcc has no setting for its linker. Should it ignore this, wasm-ld rejects the options below.
    building.WASM_LD = str(TREE / "bin/wasmlower-ld")


def get(ports: Any, settings: Any, shared: Any) -> list[str]:
    """emcc calls this when it compiles too."""
    if not is_linking:
        return []
    built = [shared.cache.get_lib(name, build) for name, build in libraries(settings).items()]
    # emcc reverses this list.
    return [*reversed(built), "--wasmlower-emscripten", f"--wasmlower-linker={EMSCRIPTENS_LINKER}"]


def clear(ports: Any, settings: Any, shared: Any) -> None:
    for name in libraries(settings):
        shared.cache.erase_lib(name)


def show() -> str:
    return "portable (--use-port=portable.py; exceptions and setjmp without JavaScript)"
