"""An Emscripten port that builds a program with `portable`, and with a libc++ that throws.

    em++ --use-port=portable.py -O2 app.cpp

Each compile goes through wasmlower-cc, so emcc's clang need not load the plugin. The first link
builds Emscripten's own sources of libc++ in that way too, into Emscripten's cache.
"""

import hashlib
import os
from pathlib import Path
from typing import Any

from tools import config, system_libs  # type: ignore[import-not-found]

TREE = Path(__file__).resolve().parents[2]
LAUNCHER = TREE / "bin/wasmlower-cc"
# Without an option of ours, the launcher leaves a library for the cache as it is.
LOWERED = [f"--compiler-wrapper={LAUNCHER}", "-mllvm", "-wasmlower-unwind=portable"]
WITHOUT_EXCEPTIONS = {"-fno-exceptions", "-D_LIBCXXABI_NO_EXCEPTIONS"}
# The parts of libc++abi that throw. The rest is either the runtime's, or Emscripten's as it is.
ABI_SOURCES = {"cxa_aux_runtime.cpp", "stdlib_new_delete.cpp"}

config.COMPILER_WRAPPER = str(LAUNCHER)
os.environ["WASMLOWER_USE"] = f"{os.environ.get('WASMLOWER_USE', '')},portable"
is_linking = False


def lowered(library: Any) -> Any:
    """Changes one of Emscripten's libraries, in the variation that this link needs, into ours."""
    library.eh_mode = system_libs.Exceptions.NONE
    name, flags, files = library.get_base_name(), library.get_cflags, library.get_files()
    inputs = [TREE / "lib/libwasmlower.so", *sorted(TREE.glob("lib/wasmlower/emscripten/*.bc"))]
    build = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:12]
    if library.name == "libc++abi":
        files = [file for file in files if Path(file).name in ABI_SOURCES]

    library.force_object_files = True
    library.get_base_name = lambda: name.replace("noexcept", f"wasmlower-{build}")
    library.get_cflags = (
        lambda: [flag for flag in flags() if flag not in WITHOUT_EXCEPTIONS] + LOWERED
    )
    library.get_files = lambda: files
    return library


def libraries() -> list[Any]:
    kinds = system_libs.libcxxabi, system_libs.libcxx
    return [lowered(kind.get_default_variation()) for kind in kinds]


def linker_setup(ports: Any, settings: Any) -> None:
    global is_linking
    is_linking = True


def get(ports: Any, settings: Any, shared: Any) -> list[str]:
    """emcc calls this when it compiles too."""
    return (
        [library.build() for library in libraries()] if is_linking and settings.LINK_AS_CXX else []
    )


def clear(ports: Any, settings: Any, shared: Any) -> None:
    for library in libraries():
        library.erase()


def show() -> str:
    return "portable (--use-port=portable.py; exceptions and setjmp without JavaScript)"
