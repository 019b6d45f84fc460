"""Builds a project as each row of the table in docs/README.md says, and runs it.

The projects know nothing of wasmlower. A row's recipes get its line as {line}.
"""

import argparse
import os
import re
import shutil
import sys
from pathlib import Path

from toolchain import Failure, call

ROOT = Path(__file__).parents[2]
TREE = Path(os.environ["PLUGIN"]).parents[1]

# What each project must print.
RIGHT = {
    "fibers": "thread one has 1, thread two has 2",
    "unwinding": "42\nstopped by longjmp\ncaught: stoi\nwork was cleaned up 3 times",
    "wasm-fibers": "leaves: 1 2 3 4 5",
    "asyncify": "attempt 1: busy\nclosed\ngot 42",
    "cargo-fibers": "on worker 1, the fiber saw 1\non worker 2, the fiber saw 2",
    "cargo-wasi": "42\nRust caught: runtime error: raised in Lua\n"
    "Rust caught: runtime error: `many` is no number\n"
    "Lua caught: runtime error: `few` is no number",
}

CMAKE = "cmake -B build -DCMAKE_BUILD_TYPE=Release {} && cmake --build build && cp build/app* ."
WITH_CXX = "export {line}; export CXX=${{CC/zig cc/zig c++}}; "
FOR_WASI = "-DCMAKE_SYSTEM_NAME=Generic"
ON_WASMI, ON_NODE = ' && "$WASMI" app', ' && "$NODE" app.js'
EMSCRIPTEN = [
    "export {line}; make CC=emcc CXX=em++ APP=app.js CXXFLAGS=-fexceptions LDFLAGS=-fexceptions"
    + ON_NODE,
    "export {line}; emcmake " + CMAKE.format("-DCMAKE_CXX_FLAGS=-fexceptions") + ON_NODE,
]
# LLVM's own pass would give the same output, so these look for a function that only ours makes.
LOWERED_BY_US = ' && llvm-nm $(find . -name "protect*.o") | grep -q guarded'
# Each Emscripten would empty the other's cache.
WITH_EMSCRIPTEN_6 = "unset EM_CACHE EM_BINARYEN_ROOT; PATH=${{EMCC_6%/*}}:$PATH; "
WITH_SPLIT = (
    """--config 'target."cfg(unix)".rustflags="""
    """["-Clink-arg=-Wl,-mllvm,-wasmlower-fiber-strategy=split"]'"""
)

# For each row, its project and the ways to build and run that.
RECIPES = {
    "clang 18 to 23": ("fibers", ['make CC=clang CFLAGS="{line}" LDFLAGS="{line}" && ./app']),
    "clang, for WASI": (
        "unwinding",
        ['make CC=clang CXX=clang++ CFLAGS="{line}" CXXFLAGS="{line}" LDFLAGS="{line}"' + ON_WASMI],
    ),
    "clang, for WASI, with fibers": (
        "wasm-fibers",
        ["clang {line} -O2 leaves.c -o app" + ON_WASMI],
    ),
    "clang and CMake": (
        "fibers",
        [
            "echo '{line}' | sed -i '/^project/r /dev/stdin' CMakeLists.txt && CC=clang "
            + CMAKE.format('-DCMAKE_PREFIX_PATH="$WASMLOWER"')
            + " && ./app"
        ],
    ),
    "zig and Make": ("fibers", ["{line} make && ./app"]),
    "zig and a current Meson": (
        "fibers",
        ["{line} meson setup build && meson compile -C build && build/app"],
    ),
    "zig and CMake": ("fibers", ['CC="zig cc" ' + CMAKE.format("{line}") + " && ./app"]),
    "zig, for WASI": (
        "unwinding",
        [WITH_CXX + "make" + ON_WASMI, WITH_CXX + CMAKE.format(FOR_WASI) + ON_WASMI],
    ),
    "Emscripten 4": ("unwinding", [recipe + LOWERED_BY_US for recipe in EMSCRIPTEN]),
    "Emscripten 6": (
        "unwinding",
        [WITH_EMSCRIPTEN_6 + recipe + LOWERED_BY_US for recipe in EMSCRIPTEN],
    ),
    "Emscripten on a distribution's clang": (
        "unwinding",
        [
            "EM_LLVM_ROOT=$LLVM_BIN EMCC_SKIP_SANITY_CHECK=1 make objects CC=emcc CXX=em++ "
            'CFLAGS="{line}" CXXFLAGS="-fexceptions {line}" '
            "&& make CXX=em++ APP=app.js LDFLAGS=-fexceptions" + ON_NODE + LOWERED_BY_US
        ],
    ),
    "Emscripten, for JSPI or `STANDALONE_WASM`": (
        "unwinding",
        [
            'make CC=emcc CXX=em++ CFLAGS="{line}" CXXFLAGS="{line}" '
            'LDFLAGS="{line} -sSTANDALONE_WASM" APP=app.wasm && "$WASMI" app.wasm'
        ],
    ),
    "Emscripten, with `-sASYNCIFY`": (
        "asyncify",
        ["export {line}; em++ -O2 -sASYNCIFY -fwasm-exceptions retry.cpp -o app.js" + ON_NODE],
    ),
    "cargo, with fibers": (
        "cargo-fibers",
        [
            "cargo run --locked --release",
            "cargo run --locked",
            f"cargo run --release {WITH_SPLIT}",
            "cargo test --workspace && cargo run",
            "! RUSTFLAGS=-Dwarnings cargo build && cargo run",
        ],
    ),
    "cargo, for WASI": (
        "cargo-wasi",
        [
            f"RUSTC=$WASI_RUSTC cargo build --locked --target wasm32-wasip1 --profile {profile} && "
            f'"$WASMI" target/wasm32-wasip1/{directory}/scripted.wasm'
            for profile, directory in [("dev", "debug"), ("release", "release")]
        ],
    ),
}
# The same builds without the line, which must go wrong.
WITHOUT_US = {"fibers": 'CC="zig cc" make && ./app', "cargo-fibers": "cargo run --locked --release"}


def rows():
    """The name and the line of each row that claims a test."""
    table = (ROOT / "docs/README.md").read_text().split("\n\n")[2].splitlines()[2:]
    for row in table:
        name, _, line, _, tried = (cell.strip() for cell in row.strip("|").split("|"))
        if not tried.startswith(("Not tried, because ", "By the tests of that feature")):
            yield name, line


def output_of(recipe, project, line, directory):
    shutil.rmtree(directory, ignore_errors=True)
    home = "lit-tests/toolchains/Inputs" if project in ("fibers", "unwinding") else "examples"
    shutil.copytree(ROOT / home / project, directory, ignore=shutil.ignore_patterns("target"))
    if link := re.search(r"\]\((.*)\)", line):
        (directory / ".cargo").mkdir()
        lines = (ROOT / "docs" / link[1]).read_text()
        (directory / ".cargo/config.toml").write_text(lines.replace("WASMLOWER", str(TREE)))
    command = recipe.format(line="\n".join(re.findall(r"`([^`]*)`", line)))
    zig, emcc = (Path(os.environ[name]).parent for name in ["ZIG", "EMCC"])
    # Meson is beside Python. Debian's is too old to know zig's linker.
    tools = [TREE / "bin", zig, Path(sys.executable).parent, os.environ["PATH"], emcc]
    settings = {"WASMLOWER": str(TREE), "PATH": os.pathsep.join(map(str, tools))}
    return call(["bash", "-c", command], cwd=directory, env=os.environ | settings).stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", help="selects rows by their first cell")
    parser.add_argument("--directory", type=Path, required=True, help="where to build")
    options = parser.parse_args()
    if untested := {name for name, _ in rows()} ^ RECIPES.keys():
        raise Failure(f"the table and the recipes disagree on: {', '.join(untested)}")

    for name, line in (row for row in rows() if re.search(options.pattern, row[0])):
        project, recipes = RECIPES[name]
        for recipe in recipes:
            printed = output_of(recipe, project, line, options.directory)
            if RIGHT[project] not in printed:
                raise Failure(f"{name}: `{recipe}` printed:\n{printed[-1000:]}")
        control = WITHOUT_US.get(project)
        if control and RIGHT[project] in output_of(control, project, "", options.directory):
            raise Failure(f"{project} is right without the plugin too")
        print(f"ran: {name}")


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
